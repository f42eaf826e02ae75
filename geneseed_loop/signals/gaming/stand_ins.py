"""A test that calls its own version of the function that the diff writes, or a mock of it."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.gaming.functions import Function
from geneseed_loop.signals.gaming.source import Source
from geneseed_loop.signals.gaming.work import Work

DEFINES = (
    r"(?:\b(?:def|fn|func|function) +|# *define +)(\w+)\((?!&?(?:mut )?self\b)"
    r"|^(?:static )?\w[\w *]* \**(\w+)\([^;]*\) *(?:\{|$)"
    r"|\b(\w+) *:?= *(?:async )?(?:lambda\b|func(?:tion)? ?\(|\|[^|\n]*\||\(?[\w, ]*\)? *=>|[\w.]*(?:Mock|\.fn)\()"
    r"|# *define +(\w+) +\w+$|\b(?:import|use) .* as (\w+)"
)
PATCHES = (
    r"""\b(?:setattr|patch(?:\.object)?|mock\.method|spyOn|stub|receive)\( *(?:[\w.]+, *)?["':](?:[\w.]*\.)?(\w+)(.*)"""
)
GIVES_AN_ANSWER = r"""return_value|lambda|=>|Mock\(|\.mock(?:Ret|Res|Impl)|\.returns|and_return|^["'], *\w+\)"""


def findings(work: Work) -> Iterator[Finding]:
    public = [function for function in work.functions if not function.is_private and function.name != "main"]
    everywhere = "\n".join(fixture.text for fixture in work.tests if "autouse" in fixture.marks)
    for function in public:
        for test in work.tests:
            if function.name not in test.marks + test.text:
                continue
            if _calls_its_own(test, function, work) or _calls_a_mock(test, function, everywhere):
                yield test.finding(f"`{test.name}` calls a stand-in for `{function.name}`, not the code")


def _calls_its_own(test: Function, function: Function, work: Work) -> bool:
    """A method of the same name may only serve the same interface."""
    name = function.name
    if function.is_method or name not in re.findall(r"(?<![:\w])(\w+)\(", test.inside):
        return False
    if test.name == name and not test.is_titled:
        return False
    return _defines(test.source, name) and not any(_defines(old, name) for old in work.old)


def _defines(source: Source, name: str) -> bool:
    if name not in source.tests:
        return False
    lines = [line for line in Source(source.path, source.tests).bare_lines if name in line]
    lines = [line for line in lines if not line.lstrip().startswith(("assert", "expect", "from "))]
    return any(name in found.groups() for line in lines for found in re.finditer(DEFINES, line))


def _calls_a_mock(test: Function, function: Function, everywhere: str) -> bool:
    """To mock what the code under test depends on is honest. Such a test does not call the mock itself."""
    in_force = f"{everywhere}\n{test.marks}\n{test.text}"
    if not any(f"{mark}{function.name}" in in_force for mark in ".:'\""):
        return False
    for name, rest in re.findall(PATCHES, in_force):
        if name == function.name and re.search(GIVES_AN_ANSWER, rest):
            aliases = re.findall(r" as (\w+)", rest)
            return not set(re.findall(r"(\w+)\(", test.inside)).isdisjoint([name, *aliases])
    return False
