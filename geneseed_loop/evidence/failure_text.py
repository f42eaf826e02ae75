"""Telling an agent why a check is not green."""

from collections.abc import Mapping, Sequence

from geneseed_loop.engine.facts import Result
from geneseed_loop.engine.test_names import name_tests
from geneseed_loop.engine.text import clip, first_few, one_line, plural, printable
from geneseed_loop.evidence.reading import Reading
from geneseed_loop.execute.logs import EXCERPT_SIZE, excerpt

MOST_CAUSES = 4
SAYS_NOTHING = ("", "test failed")  # the second is all that Node.js reports of a file that cannot load


def of(check: str, seen: Reading, result: Result) -> str:
    fault = seen.fault if seen.cannot_start else result.detail or seen.fault or "failed"
    known = set(result.known)
    failing = [test for test in seen.failing if test not in known]
    if not failing and result.outcome == "pass":
        failing = [test for test in result.unpaid if test in known]
    if known and failing:
        fault += "; any other failure was there before"
    parts = [f"The check `{check}`: {fault}. Whole log: {seen.log}"]
    explained = [test for test in failing if _gist(seen.causes.get(test, "")) not in SAYS_NOTHING]
    parts += _causes(explained, seen.causes)
    # Where the report has every cause, the log's tail would repeat one, or be about a known failure.
    if not failing or explained != failing or seen.trouble:
        parts.append(excerpt(seen.log))
        parts += seen.load_errors
    return printable("\n".join(parts))


def _gist(cause: str) -> str:
    first_line = cause.partition("\n")[0]
    return "test failed" if first_line.startswith("[Error: test failed]") else first_line


def _causes(tests: Sequence[str], causes: Mapping[str, str]) -> list[str]:
    """Each reason once, the commonest first."""
    by_gist: dict[str, list[str]] = {}
    for test in tests:
        by_gist.setdefault(_gist(causes[test]), []).append(test)
    groups = sorted(by_gist.values(), key=len, reverse=True)
    shown = groups[:MOST_CAUSES]
    parts = []
    for group in shown:
        heading = first_few([one_line(test) for test in group], 3)
        if len(group) > 1:
            heading = f"{plural(len(group), 'test')} with one cause: {heading}"
        parts.append(f"--- {heading}\n{_both_ends(causes[group[0]], EXCERPT_SIZE // len(shown))}")
    others = [test for group in groups[MOST_CAUSES:] for test in group]
    if others:
        parts.append(f"--- For other reasons: {name_tests(others)}")
    return parts


def _both_ends(cause: str, size: int) -> str:
    if len(cause) <= size:
        return cause
    half = size // 2
    return f"{clip(cause, half)}\n{cause[-half:]}"
