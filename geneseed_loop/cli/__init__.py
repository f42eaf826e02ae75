"""The command line: click commands and terminal rendering. The rules live elsewhere."""

import gc
import os
import sys

AGENT_CALLS = ("next", "record", "score")


def main() -> None:
    # An agent makes these calls at every step. They are too short to gain from collecting garbage
    # or from taking the interpreter apart, and each costs milliseconds.
    brief = _is_agent_call(sys.argv[1:])
    if brief:
        gc.disable()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    from geneseed_loop.cli.root import root

    try:
        root(prog_name="loop")
    except SystemExit as ending:
        if not brief or not isinstance(ending.code, int):
            raise
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(ending.code)


def _is_agent_call(words: list[str]) -> bool:
    if words[:1] == ["-C"]:
        words = words[2:]
    return bool(words) and words[0] in AGENT_CALLS


def geneseed() -> None:
    """`geneseed loop ...` is ours. All else goes to the next `geneseed` on PATH, the Node.js tool."""
    if sys.argv[1:2] == ["loop"]:
        del sys.argv[1]
        main()
    # Another copy of this program may be on PATH too, and must not hand the call back.
    passed = os.environ.get("GENESEED_PASSED", "").split(os.pathsep)
    passed.append(os.path.realpath(sys.argv[0]))
    environment = {**os.environ, "GENESEED_PASSED": os.pathsep.join(passed)}
    for folder in os.get_exec_path():
        other = os.path.join(folder, "geneseed")
        is_program = os.path.isfile(other) and os.access(other, os.X_OK)
        if is_program and os.path.realpath(other) not in passed:
            os.execve(other, [other, *sys.argv[1:]], environment)
    print("This package provides only `geneseed loop ...`, and PATH has no other `geneseed`.", file=sys.stderr)
    sys.exit(2)
