"""`loop-hook [HOST]`: runs before every tool call of an agent, and when it stops.

Most calls have nothing to do with a loop. They are told apart here, with almost nothing imported.
The words looked for only decide whether to parse: no opinion is ever formed from them.
"""

import os
import sys

from geneseed_loop.git import locate

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

STOP_EVENTS = ("Stop", "AfterAgent")
SHELL_TOOLS = ("Bash", "bash", "run_shell_command")
EDIT_TOOLS = ("edit", "multiedit", "notebookedit", "write", "write_file", "replace", "apply_patch", "patch")
PERSONS = {"decide", "close", "resume", "rewind", "web"}
WORKING = {"next", "record", "score"}
HARMLESS_GIT = {"status", "diff", "log", "show", "grep", "blame", "ls-files", "rev-parse"}
# Only with one of these can a command that starts outside a loop reach one.
REACHING = {
    "cd",
    "pushd",
    "-C",
    "gh",
    "merge",
    "pull",
    "rebase",
    "cherry-pick",
    "reset",
    "branch",
    "--git-dir",
    "GIT_DIR",
}
_BLANKS = str.maketrans(";&|()`<>{}=", " " * 11, "'\"\\")


class _JsonSettings:
    """What the C scanner reads from a decoder. Importing `json` itself takes as long as Python's start."""

    strict, object_hook, object_pairs_hook = True, None, None
    parse_float, parse_int, parse_constant = float, int, float


def claim_file(session: str) -> str:
    """Its lines: the worktree that an agent's session has been working, a step, and the times sent back at it."""
    return f"{locate.state_home()}/sessions/{''.join(filter(str.isalnum, session))[:100] or 'none'}"


def _in_loop(path: str) -> bool:
    checkout = locate.find(path)
    return checkout is not None and checkout.branch().startswith(locate.PREFIX)


def _may_matter(event: "dict[str, Any]", cwd: str) -> bool:
    given = event.get("tool_input") or {}
    if event.get("hook_event_name") in STOP_EVENTS:
        return os.path.exists(claim_file(str(event.get("session_id"))))
    if event["tool_name"] not in SHELL_TOOLS:
        if event["tool_name"].lower() not in EDIT_TOOLS:
            return "loop_" in event["tool_name"]
        path = given.get("file_path") or given.get("filePath") or given.get("path")
        return path is None or _in_loop(os.path.join(cwd, os.path.expanduser(path)))
    line = given["command"].replace("\\\n", "").translate(_BLANKS)
    words, names_loop = line.split(), "loop" in line.lower()
    runs = [word.rpartition("/")[2] for word in words]
    if "loop." in line.lower() or ".geneseed" in line or (names_loop and ".git/" in line):
        return True
    if "loop" in runs or "geneseed_loop" in line:
        root = locate.first_line(claim_file(str(event.get("session_id"))))
        claimed = root and (root in line or (f"{cwd}/".startswith(f"{root}/") and REACHING.isdisjoint(runs)))
        if not PERSONS.isdisjoint(words) or not (claimed or WORKING.isdisjoint(words)):
            return True
    sweeps = "rm" in runs or "mv" in runs or "*" in line
    pairs = zip(runs, [*words[1:], ""], strict=False)
    harmless = HARMLESS_GIT if "-A" in words else HARMLESS_GIT | {"add"}
    uses_git = any(word in ("git", "gh") and after not in harmless for word, after in pairs)
    reaches = uses_git and (not REACHING.isdisjoint(runs) or ("push" in runs and ":" in line))
    return reaches or ((sweeps or uses_git) and (names_loop or _in_loop(cwd)))


def main() -> None:
    from _json import make_scanner

    cwd, event = os.getcwd(), {}
    try:
        event = make_scanner(_JsonSettings)(sys.stdin.buffer.read().decode().strip(), 0)[0]  # type: ignore[arg-type]
        given = event.get("tool_input") or {}
        cwd = os.path.join(event.get("cwd") or cwd, given.get("dir_path") or given.get("workdir") or "")
        if _may_matter(event, cwd):
            from geneseed_loop.gate.hook_answers import respond

            print(respond(event, cwd, sys.argv[1] if sys.argv[1:] else None), end="", flush=True)
    except Exception as error:
        # Exit 2 with a reason denies on every host. At a stop it would mean "go on" instead.
        if _in_loop(cwd) and not (isinstance(event, dict) and event.get("hook_event_name") in STOP_EVENTS):
            print(
                f"The loop's gate failed, so this is refused: {error!r}. Run `loop doctor`.",
                file=sys.stderr,
                flush=True,
            )
            os._exit(2)
    os._exit(0)
