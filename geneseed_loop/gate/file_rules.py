"""The gate's rules for the files that steer a loop."""

import os
import re
from collections.abc import Iterator

from geneseed_loop.gate.checkouts import loop_at
from geneseed_loop.gate.shell import REDIRECT, UNKNOWN, Invocation, operands
from geneseed_loop.git.names import LOOP_FILE

SETTINGS_FOLDER = ".geneseed"
WRITES_ALL = {
    REDIRECT,
    "rm",
    "unlink",
    "mv",
    "tee",
    "truncate",
    "touch",
    "chmod",
    "mkdir",
    "rmdir",
    "shred",
    "patch",
    "ed",
}
WRITES_LAST = {"cp", "ln", "install", "rsync"}
WRITES_IN_PLACE = {"sed", "perl", "ruby", "awk", "gawk", "yq"}
IN_PLACE_FLAG = r"-[a-zA-Z]*i|--in-?place"
ENGINES_COPY = r"/\.git/(worktrees/[^/]+/)?loop(/|$)"


def objection(invocation: Invocation) -> str | None:
    for path in _written_paths(invocation):
        reason = protection(path)
        if reason:
            return reason
    return None


def protection(path: str) -> str | None:
    """Why a person must see a change to this path."""
    path = os.path.realpath(path)
    checkout = loop_at(path)
    if checkout:
        inside = os.path.relpath(path, checkout.root)
        folded = inside.lower()  # some file systems ignore case
        if folded == LOOP_FILE.lower() or SETTINGS_FOLDER in folded.split("/"):
            return f"{inside} steers the loop, so a person changes it."
    if "/.git/" in path and re.search(ENGINES_COPY, path):
        return "That is the engine's own copy of a loop."
    return None


def _written_paths(invocation: Invocation) -> Iterator[str]:
    for target in _targets(invocation):
        if UNKNOWN in target:
            continue
        from glob import glob

        path = os.path.join(invocation.cwd, target)
        yield path
        for match in glob(target, root_dir=invocation.cwd):
            yield os.path.join(invocation.cwd, match)
        if invocation.program == "rm" and os.path.isdir(path):
            yield os.path.join(path, LOOP_FILE)


def _targets(invocation: Invocation) -> list[str]:
    """The words that name what a program writes."""
    program = invocation.program
    given = operands(invocation.arguments)
    if program in WRITES_LAST and len(given) > 1:
        *sources, last = given
        # The last may be a folder, which then gets a file for each source.
        copies = [f"{last}/{os.path.basename(source)}" for source in sources]
        return [last, *copies]
    if program == "dd":
        return [word.removeprefix("of=") for word in given if word.startswith("of=")]
    if program in WRITES_ALL or _edits_in_place(invocation):
        return given
    return []


def _edits_in_place(invocation: Invocation) -> bool:
    if invocation.program not in WRITES_IN_PLACE:
        return False
    return any(re.match(IN_PLACE_FLAG, word) for word in invocation.arguments)
