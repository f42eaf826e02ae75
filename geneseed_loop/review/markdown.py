"""A loop's report as Markdown, for a pull request."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.quoting import BREAK, defuse
from geneseed_loop.engine.text import one_line, printable
from geneseed_loop.protocol import Log
from geneseed_loop.review import report
from geneseed_loop.review.table import HEADINGS, cells_of
from geneseed_loop.signals.secret import mask

LEGEND = "Risk is declared→actual, from 0 to 1. A `blocking` iteration waited for a person; `soft` ones did not."
# Code that would be harmless as text too, so nothing rests on where a renderer ends it.
PLAIN_CODE = r"(?<!`)`[\w ./:=,'\"()+-]+`(?!`)"
# An underscore within a word is no markup.
MARKUP = r"[\\`*\[|~$&<]|(?<![^\W_])_|_(?![^\W_])|^[#>=]|^-(?=[- ]*$)"
ENTITIES = {"&": "&amp;", "<": "&lt;"}


def markdown(log: Log) -> str:
    blocks = [block for loop in (*log["earlier"], log) for block in _blocks(loop)]
    return "\n\n".join(blocks)


def _blocks(log: Log) -> Iterator[str]:
    yield f"## {_line(log['title'])}"
    yield _line(report.standing(log))
    for section in report.sections(log):
        yield f"### {section.title}"
        yield "\n".join(map(_item, section.items))
    if log["iterations"]:
        yield "### Iterations"
        yield "\n".join(_table(log))
        yield LEGEND


def _item(item: report.Item) -> str:
    quoted = [f"> {line}".rstrip() for line in _escaped_lines(item.quote)]
    if not item.text:
        return "\n".join((*quoted, ""))
    bullet = "- [ ]" if item.is_task else "-"
    return "\n  ".join((f"{bullet} {_line(item.text)}", *quoted))


def _table(log: Log) -> Iterator[str]:
    yield f"| {' | '.join(HEADINGS)} |"
    yield "|---" * len(HEADINGS) + "|"
    for entry in log["iterations"]:
        cells = map(_line, cells_of(entry))
        yield f"| {' | '.join(cells)} |"


def _line(text: str) -> str:
    return "".join(_escaped_lines(one_line(text, report.LONGEST_ITEM)))


def _escaped_lines(text: str) -> Iterator[str]:
    """A secret is masked first, as an escape in it would keep it from being known."""
    for line in defuse(printable(mask(text))).splitlines():
        escaped = re.sub(f"({PLAIN_CODE})|{MARKUP}", _escape, line.strip())
        yield escaped.replace(BREAK, "&#8203;")


def _escape(found: re.Match[str]) -> str:
    return found[1] or ENTITIES.get(found[0], f"\\{found[0]}")
