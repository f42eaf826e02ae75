"""Reading what an agent printed. Exit codes mislead, so for a known host the output decides."""

import json
import re
from collections.abc import Iterator

from geneseed_loop.hosts.common.failures import unreported
from geneseed_loop.hosts.common.record import Call, Failure, Json, Said
from geneseed_loop.hosts.common.usage import dollars

TRY_LATER = 75  # EX_TEMPFAIL of sysexits.h
FAILURE_BY_STATUS: dict[int, Failure] = {TRY_LATER: "outage", 126: "key", 127: "key"}
MOST_RESCANNED = 50_000_000  # characters
ALWAYS_SEARCHED = 20_000


def spans(text: str) -> Iterator[tuple[Json, int]]:
    """The outermost JSON objects in a text, each with the place where it ends."""
    decoder = json.JSONDecoder()
    openings = re.compile(r'\{\s*"')
    place = 0
    dropped = 0
    rescanned = 0
    while opening := openings.search(text, place):
        try:
            found, place = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            place = opening.start() + 1
            rescanned += len(text)
        else:
            yield found, dropped + place
        # A miss can cost a scan of the whole text, so after a flood of them all but its end is dropped.
        if rescanned > MOST_RESCANNED and len(text) > ALWAYS_SEARCHED:
            cut = len(text) - ALWAYS_SEARCHED
            text = text[cut:]
            dropped += cut
            place = max(0, place - cut)


def objects(text: str) -> list[Json]:
    return [found for found, _ in spans(text)]


def of_type(kind: str, events: list[Json]) -> list[Json]:
    return [event for event in events if event.get("type") == kind]


def from_host(call: Call, out: str, err: str, status: int = 0) -> Said:
    said = _parsed(call, out, err)
    if said.failure:
        return call.by_exit(said, status)
    return said


def _parsed(call: Call, out: str, err: str) -> Said:
    try:
        said = call.parse(out, err)
    except (LookupError, TypeError, AttributeError):
        return unreported(err, call.signs)
    if not isinstance(said.text, str):
        return said._replace(text="it printed no answer", failure="other")
    return said


def from_command(status: int, out: str, err: str) -> Said:
    """What any other agent said, as for --agent-command."""
    cost = _stated_cost(out)
    if status == 0:
        return Said(out, cost=cost)
    text = f"it exited with {status}: {err.strip()}"
    return Said(text, cost=cost, failure=FAILURE_BY_STATUS.get(status, "other"))


def _stated_cost(out: str) -> float | None:
    cost = None
    for found, _ in spans(out):
        cost = found.get("cost")
    return dollars(cost)
