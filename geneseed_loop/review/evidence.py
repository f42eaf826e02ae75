"""What a loop's log shows of its tests beyond each row's result, in sentences."""

from collections.abc import Iterator

from geneseed_loop.protocol import Log


def evidence_lines(log: Log) -> Iterator[str]:
    iterations_by_failures: dict[str, list[str]] = {}
    for entry in log["iterations"]:
        known = entry.get("knownFailures")
        if known:
            iterations_by_failures.setdefault(known, []).append(str(entry["iteration"]))
    for known, iterations in iterations_by_failures.items():
        yield f"Known failures in iteration {', '.join(iterations)}: {known}."
    if log["finalProof"]:
        yield log["finalProof"]["text"]
