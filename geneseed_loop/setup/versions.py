"""Whether an agent is too old for the flags that `loop run` gives it."""

import re
from itertools import takewhile

from geneseed_loop import hosts
from geneseed_loop.engine.text import first_few, unique
from geneseed_loop.execute import job
from geneseed_loop.hosts.common import probe
from geneseed_loop.hosts.common.record import Call, Fault

VERSION = r"\d+\.\d+\.\d+"
LONG_FLAG = r"--[A-Za-z][\w-]*"


def too_old(name: str) -> Fault | None:
    """The tested version is known to work. An older one is asked which flags it has."""
    host = hosts.named(name)
    version = re.search(VERSION, _printed(name, "--version"))
    if version is None or not host.tested_version or _numbers(version[0]) >= _numbers(host.tested_version):
        return None
    subcommand = takewhile(str.isalpha, host.call.flags.split())
    known = re.findall(LONG_FLAG, _printed(name, *subcommand, "--help"))
    lacking = [flag for flag in _flags(host.call) if flag not in known]
    if not lacking:
        return None
    detail = f"version {version[0]} is too old for `loop run`: its help lacks {first_few(lacking)}"
    return Fault(detail, f"Upgrade it to {host.tested_version} or newer.")


def _printed(*argv: str) -> str:
    return probe.output(*job.shell('"$@" 2>&1'), "sh", *argv)


def _numbers(version: str) -> list[int]:
    return [int(number) for number in version.split(".")]


def _flags(call: Call) -> tuple[str, ...]:
    given = " ".join((call.flags, call.write_flags, call.read_flags, call.no_mcp_flags))
    return unique(*re.findall(LONG_FLAG, given))
