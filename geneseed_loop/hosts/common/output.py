"""Reading what an agent printed. Exit codes mislead, so for a known host the output decides."""

import json
import re
from collections.abc import Iterator

from geneseed_loop.hosts.common.record import Call, Failure, Json, Said

TRY_LATER = 75  # EX_TEMPFAIL of sysexits.h
FAILURE_BY_STATUS: dict[int, Failure] = {TRY_LATER: "outage", 126: "key", 127: "key"}
FAILURE_SIGNS: dict[Failure, str] = {
    "key": r"^(?!.*\b429\b).*(\b40[13]\b|unauthori[sz]ed|api.?key|not logged in|authenticat|auth method)",
    "outage": r"\b(429|5\d\d)\b|rate.?limit|usage limit|overloaded|quota|connect|fetch failed|timed? ?out|network",
}
MOST_MISSES = 200
ALWAYS_SEARCHED = 20_000
ERROR_SIZE = 600


def spans(text: str) -> Iterator[tuple[Json, int]]:
    """The outermost JSON objects in a text, each with the place where it ends."""
    decoder = json.JSONDecoder()
    end = 0
    misses = 0
    for opening in re.finditer(r'\{\s*"', text):
        start = opening.start()
        if start < end:
            continue
        # Each miss costs a scan of the text, so after a flood of them only its end is searched.
        if misses >= MOST_MISSES and start <= len(text) - ALWAYS_SEARCHED:
            continue
        try:
            found, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            misses += 1
        else:
            yield found, end


def objects(text: str) -> list[Json]:
    return [found for found, _ in spans(text)]


def of_type(kind: str, events: list[Json]) -> list[Json]:
    return [event for event in events if event.get("type") == kind]


def total(key: str, usages: list[Json]) -> int:
    return sum(usage[key] for usage in usages)


def failed(message: str, status: object = None) -> Said:
    about = f"{status or ''} {message}"
    text = message.strip() or "it printed no answer"
    for failure, sign in FAILURE_SIGNS.items():
        if re.search(sign, about, re.IGNORECASE | re.DOTALL):
            return Said(text, failure=failure)
    return Said(text, failure="other")


def from_host(call: Call, out: str, err: str) -> Said:
    try:
        return call.parse(out, err)
    except (LookupError, TypeError, AttributeError):
        return failed(err[-ERROR_SIZE:])


def from_command(status: int, out: str, err: str) -> Said:
    """What any other agent said, as for --agent-command."""
    cost = _stated_cost(out)
    if status == 0:
        return Said(out, cost=cost)
    text = f"it exited with {status}: {err[-ERROR_SIZE:].strip()}"
    return Said(text, cost=cost, failure=FAILURE_BY_STATUS.get(status, "other"))


def _stated_cost(out: str) -> float | None:
    found = objects(out)
    if not found:
        return None
    cost = found[-1].get("cost")
    if isinstance(cost, int | float) and cost >= 0:
        return cost
    return None
