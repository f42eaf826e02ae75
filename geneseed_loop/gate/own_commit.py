"""The one form in which an agent commits for the engine, whole or in its parts. It is matched to the letter."""

import os
import re
import shlex

from geneseed_loop.git.locate import Checkout


def parts_in(line: str, checkout: Checkout) -> list[str]:
    """Which of "add", "commit" and "push" a line is made of. With anything else in it, or out of order, none."""
    remaining = [command.strip(" ") for command in line.split("&&")]
    parts = []
    for part, is_part in (("add", _is_add), ("commit", _is_commit), ("push", _is_push)):
        if remaining and is_part(remaining[0], checkout):
            parts.append(part)
            del remaining[0]
    if remaining or not re.fullmatch(r"[\w./-]+", checkout.branch()):
        return []
    return parts


def why_not_now(parts: list[str], checkout: Checkout) -> str | None:
    from geneseed_loop.gate import loop_state

    loop = loop_state.intact(checkout)
    if loop is None:
        return "LOOP.md is missing or damaged; the last commit of a loop is a person's (`loop close`)."
    if loop.waits():
        return "The loop waits for a person's verdict."
    if parts == ["push"]:
        return None
    work = loop.uncommitted()
    left_out = work.left_out if "add" in parts else work.left_out_and_staged
    if left_out:
        return f"That would commit {left_out[0]}, which is left out. Let `loop score --diff` commit."
    if "commit" in parts and not work.is_scored:
        return "No scored commit is pending. Let `loop score --diff` commit."
    return None


def _words(command: str, splits: int = 0) -> list[str]:
    """Only spaces divide them: a line break would start another command."""
    return re.split(" +", command, maxsplit=splits)


def _is_add(command: str, checkout: Checkout) -> bool:
    return _words(command) == ["git", "add", "-A"]


def _is_commit(command: str, checkout: Checkout) -> bool:
    match _words(command, splits=3):
        case ["git", "commit", "-F", file]:
            return file in _spellings_of_message_file(checkout)
    return False


def _is_push(command: str, checkout: Checkout) -> bool:
    branch = checkout.branch()
    match _words(command):
        case ["git", "push", remote, refspec] | ["git", "push", "-u", remote, refspec]:
            is_name = re.fullmatch(r"\w[\w.-]*", remote) is not None
            return is_name and refspec in (f"HEAD:{branch}", f"HEAD:refs/heads/{branch}")
    return False


def _spellings_of_message_file(checkout: Checkout) -> set[str]:
    path = f"{checkout.folder(checkout.branch())}/message"
    relative = os.path.relpath(path, checkout.root)
    spellings = {shlex.quote(path), shlex.quote(relative)}
    if "'" not in path:
        spellings.add(f"'{path}'")
    if set('"$`\\').isdisjoint(path):
        spellings.add(f'"{path}"')
    return spellings
