"""A log in the order that a reviewer needs it. The terminal and the Markdown both show these sections."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from geneseed_loop.engine.text import clip, one_line
from geneseed_loop.protocol import Iteration, Log, LogOutcome, Note
from geneseed_loop.review import assurance, spending

LONGEST_ITEM = 1500
LONGEST_ASKED = 6000
LONGEST_EARLIER_NOTE = 600
MOST_INTENTS = 8
STANDINGS: dict[LogOutcome, str] = {
    "done": "The loop ran to its end.",
    "stopped": "Not finished. The loop stopped: {reason}.",
    "awaiting": "Not finished. The loop waits for a person: {reason}.",
    "running": "Not finished. The loop has steps left.",
    "unknown": "Nothing here says whether the loop was finished.",
}


class Item(NamedTuple):
    text: str = ""  # one line
    quote: str = ""  # someone's own words
    command: str = ""  # for this machine alone
    is_task: bool = False
    diff: str | None = None  # the commit or the ref that it is about


class Section(NamedTuple):
    title: str
    items: list[Item]


def standing(log: Log) -> str:
    return STANDINGS[log["outcome"]].format(reason=log["reason"].rstrip("."))


def sections(log: Log) -> list[Section]:
    return _filled(
        Section("Asked", list(_asked(log))),
        Section("Done, in the agent's words", list(_done(log))),
        Section("Set aside, and so not done", list(_set_aside(log))),
        _last_notes(log),
        Section("Evidence: what the engine saw", _lines(assurance.seen(log))),
        _gaps(log),
        Section("To review, riskiest first", list(_to_review(log))),
        Section("Approved unseen", list(_approved_unseen(log))),
        Section("Approved", _lines(_approved(log))),
        Section("Time and cost", _lines(_time_and_cost(log))),
        Section("The agent's earlier notes", list(_earlier_notes(log))),
    )


def caveats(log: Log) -> list[Section]:
    """What no one should miss who reads only the end of a run."""
    proof = []
    if log["outcome"] == "done":
        proof.append(assurance.final_proof(log))
    return _filled(_last_notes(log), Section("Evidence: what the engine saw", _lines(proof)), _gaps(log))


def _filled(*candidates: Section) -> list[Section]:
    return [section for section in candidates if section.items]


def _lines(lines: Iterable[str]) -> list[Item]:
    return [Item(line) for line in lines]


def _asked(log: Log) -> Iterator[Item]:
    yield Item(quote=clip(log["requirement"], LONGEST_ASKED))
    for number, reopened in enumerate(log["rounds"], start=2):
        yield Item(f"Round {number}, from iteration {reopened['iteration']}:", clip(reopened["note"], LONGEST_ASKED))
    of_rounds = tuple(reopened["note"] for reopened in log["rounds"])
    for note in log["notes"]:
        if note["kind"] == "person" and not note["text"].endswith(of_rounds):
            yield Item(f"A person's note in iteration {note['iteration']}:", clip(note["text"], LONGEST_ITEM))


def _done(log: Log) -> Iterator[Item]:
    intents = [entry["intent"] for entry in log["iterations"] if entry["commit"]]
    yield from _lines(intents[:MOST_INTENTS])
    if len(intents) > MOST_INTENTS:
        yield Item(f"and {len(intents) - MOST_INTENTS} more, which the table lists")
    if not intents:
        yield Item("No commit of this loop is in this repository.")


def _set_aside(log: Log) -> Iterator[Item]:
    for aside in log["setAside"]:
        reason = one_line(aside["reason"], 400)
        command = f"get it back: {aside['restore']}"
        yield Item(f"Iteration {aside['iteration']}: {reason}", command=command, diff=aside["ref"])


def _last_notes(log: Log) -> Section:
    items = [Item(_place(note), note["text"]) for note in log["lastNotes"]]
    return Section("The agent's last notes, which the engine has not checked", items)


def _earlier_notes(log: Log) -> Iterator[Item]:
    for note in log["notes"]:
        if note["kind"] != "person":
            yield Item(_place(note), clip(note["text"], LONGEST_EARLIER_NOTE))


def _place(note: Note) -> str:
    return f"At `{note['source']}`, iteration {note['iteration']}:"


def _gaps(log: Log) -> Section:
    return Section("What the engine did not see", _lines(assurance.not_seen(log)))


def _to_review(log: Log) -> Iterator[Item]:
    reasons = {entry["iteration"]: entry.get("why") for entry in log["iterations"]}
    commits = {entry["iteration"]: entry["commit"] for entry in log["iterations"]}
    for item in log["review"]:
        line = f"Iteration {item['iteration']}: {one_line(item['intent'], 400)}"
        if "score" in item:
            why = reasons.get(item["iteration"]) or [f"it scores {item['score']}"]
            line += f". Why: {'; '.join(why)}"
        yield Item(line, is_task=True, diff=commits.get(item["iteration"]))


def _approved_unseen(log: Log) -> Iterator[Item]:
    for entry in log["iterations"]:
        if entry.get("unseen"):
            yield Item(f"Iteration {entry['iteration']}, {approval(entry)}", diff=entry["commit"])


def approval(entry: Iteration) -> str:
    if entry["unseen"]:
        return f"by {entry['approved']}: {_what_was_approved(entry)}, not this diff"
    return f"by {entry['approved']}"


def _what_was_approved(entry: Iteration) -> str:
    if entry["granted"]:
        return f"every {', '.join(entry['granted'])}"
    return "the card"


def _approved(log: Log) -> Iterator[str]:
    for entry in log["iterations"]:
        if entry.get("approved") and not entry["unseen"]:
            yield f"Iteration {entry['iteration']}, {approval(entry)}"


def _time_and_cost(log: Log) -> Iterator[str]:
    total = log["spent"]
    if total:
        yield f"{spending.in_words(total)} (minutes and seconds; the cost is as the agents reported it)"
