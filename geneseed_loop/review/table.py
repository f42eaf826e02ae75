"""The table of a loop's iterations, cell by cell."""

from typing import NamedTuple

from geneseed_loop.engine.text import one_line
from geneseed_loop.protocol import Iteration


class Cells(NamedTuple):
    iteration: str
    intent: str
    risk: str = ""
    decision: str = ""
    tests: str = ""
    commit: str = ""


HEADINGS = Cells("#", "intent", "risk", "decision", "tests", "commit")


def cells_of(entry: Iteration) -> Cells:
    number = str(entry["iteration"])
    decision = str(entry["decision"])
    if not entry["commit"]:
        return Cells(number, entry["intent"], decision=decision)
    tests = str(entry["tests"])
    if entry["claimed"]:
        tests += " (claimed)"
    elif entry["reproduced"] and tests == "n/a":
        tests = "reproduced"
    return Cells(
        iteration=number,
        intent=one_line(entry["intent"]),
        risk=f"{entry['declared']}→{entry['actual']}",
        decision=one_line(decision),
        tests=one_line(tests),
        commit=entry["commit"][:8],
    )
