"""The sandbox of macOS, through the system's own `sandbox-exec`."""

import os
from collections.abc import Callable

from geneseed_loop.execute.sandbox.rights import Rights

NAME = "Seatbelt"
PROGRAM = "/usr/bin/sandbox-exec"
DEVICES = ("/dev/null", "/dev/zero", "/dev/tty", "/dev/ptmx", "/dev/fd", "/dev/dtracehelper")
# Of the rules that match, the last one decides.
OPENING = (
    "(version 1)",
    "(allow default)",
    "(deny signal)",
    "(allow signal (target same-sandbox))",
    "(deny file-write*)",
    '(allow file-write* (regex #"^/dev/ttys[0-9]+$"))',
)


def lack() -> str | None:
    if not os.path.exists(PROGRAM):
        return f"this system has neither Landlock nor {PROGRAM}"
    return None


def confine(argv: tuple[str, ...], rights: Rights) -> tuple[tuple[str, ...], Callable[[], None] | None]:
    """Paths are given as parameters, so that no character of theirs is read as a rule."""
    rules = list(OPENING)
    parameters: list[str] = []

    def parameter(path: str) -> str:
        name = f"PATH{len(parameters)}"
        parameters.append(f"-D{name}={path}")
        return f'(subpath (param "{name}"))'

    for operation, area in (("file-read-data", rights.read), ("file-write*", rights.write)):
        for path, is_allowed in area.longest_last():
            verdict = "allow" if is_allowed else "deny"
            rules.append(f"({verdict} {operation} {parameter(path)})")
    for path, is_allowed in rights.read.longest_last():
        if not is_allowed:
            rules.append(f"(deny network-outbound (remote unix-socket {parameter(path)}))")
    return (PROGRAM, "-p", "\n".join(rules), *parameters, "--", *argv), None
