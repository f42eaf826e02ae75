"""What the engine itself saw of a loop's tests, and what it did not, in sentences."""

from collections.abc import Callable, Iterator

from geneseed_loop.engine.text import first_few
from geneseed_loop.protocol import Iteration, Log

MOST_NUMBERS = 20


def seen(log: Log) -> Iterator[str]:
    for entry in log["iterations"]:
        if entry.get("reproduced"):
            yield _reproduction(entry)
    for checks, where in _grouped(log, lambda entry: entry["verified"]).items():
        yield f"Passed in {where}: {checks.replace(',', ', ')}."
    for known, where in _grouped(log, lambda entry: entry["knownFailures"]).items():
        yield f"Known failures in {where}: {known}."
    yield final_proof(log)
    if log["finalProof"] and log["finalProof"]["counted"]:
        yield f"Counted there, in {log['finalProof']['counted']}."


def final_proof(log: Log) -> str:
    proof = log["finalProof"]
    if proof is None:
        return "No final proof is on record."
    if log["changedSinceProof"]:
        return f"{proof['text']} The branch has changed since, so that does not hold for its files as they are now."
    return proof["text"]


def not_seen(log: Log) -> Iterator[str]:
    for gap, where in _grouped(log, _gap).items():
        yield f"In {where}, {gap}."


def _gap(entry: Iteration) -> str | None:
    if entry["claimed"]:
        return f"the tests' `{entry['tests']}` is only the agent's word"
    if not entry["verified"] and not entry["reproduced"]:
        return "the engine saw no check pass"
    return None


def _reproduction(entry: Iteration) -> str:
    red = f"`{entry['reproduced']}` failed in iteration {entry['iteration']}"
    if entry["redTests"]:
        red += f" ({entry['redTests']})"
    if entry["stillRed"]:
        return f"Red, and not yet green: {red}."
    return f"Red, then green: {red}, and passed later."


def _grouped(log: Log, about: Callable[[Iteration], str | None]) -> dict[str, str]:
    """For each thing that is said of commits, the iterations that it is said of."""
    numbers: dict[str, list[str]] = {}
    for entry in log["iterations"]:
        said = entry["commit"] and about(entry)
        if said:
            numbers.setdefault(said, []).append(str(entry["iteration"]))
    return {said: f"iteration {first_few(group, MOST_NUMBERS)}" for said, group in numbers.items()}
