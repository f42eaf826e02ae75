"""A loop's log as Markdown, for a pull request."""

from collections.abc import Iterator

from geneseed_loop.engine.text import escape_markdown, one_line
from geneseed_loop.protocol import Log
from geneseed_loop.review.evidence import evidence_lines
from geneseed_loop.review.table import HEADINGS, row_of


def markdown(log: Log) -> str:
    return "\n".join(_lines(log))


def _lines(log: Log) -> Iterator[str]:
    yield f"## {_escape(log['title'])}"
    yield ""
    for line in log["requirement"].splitlines():
        yield f"> {_escape(line)}"
    yield ""
    yield f"| {' | '.join(HEADINGS)} |"
    yield "|---" * len(HEADINGS) + "|"
    for entry in log["iterations"]:
        cells = map(_escape, row_of(entry))
        yield f"| {' | '.join(cells)} |"
    yield ""
    yield "Risk is declared→actual, from 0 to 1. A `blocking` iteration waited for a person; `soft` ones did not."
    yield from _section("Evidence", (f"- {_escape(line)}" for line in evidence_lines(log)))
    yield from _section("To review, riskiest first", _to_review(log))
    yield from _section("Approved", _approved(log))
    yield from _section("Set aside", _set_aside(log))


def _section(title: str, items: Iterator[str]) -> list[str]:
    lines = list(items)
    if not lines:
        return []
    return ["", f"### {title}", "", *lines]


def _to_review(log: Log) -> Iterator[str]:
    for item in log["review"]:
        intent = one_line(item["intent"], 400)
        yield f"- [ ] Iteration {item['iteration']}: {_escape(intent)}"


def _approved(log: Log) -> Iterator[str]:
    for entry in log["iterations"]:
        approver = entry.get("approved")
        if approver:
            yield f"- Iteration {entry['iteration']}, by {_escape(approver)}"


def _set_aside(log: Log) -> Iterator[str]:
    for aside in log["setAside"]:
        reason = one_line(aside["reason"], 400)
        yield f"- Iteration {aside['iteration']}: {_escape(reason)}"


def _escape(text: str) -> str:
    """In a pull request, an `@` would also mention someone."""
    return escape_markdown(text).replace("@", "&#64;")
