"""The message of the closing commit. It holds what came after the last iteration, which no LOOP.md in git does.

Clones read it back, so its headings are a stored format.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from geneseed_loop.engine import notes, trailers
from geneseed_loop.engine.quoting import quote, quotes_in
from geneseed_loop.engine.state import Done, FinalProof, Note, Remark, State
from geneseed_loop.engine.text import comma_list

CLOSES = "Loop-Closes"
FINAL_PROOF = "Loop-Final-Proof"
FINAL_TREE = "Loop-Final-Tree"
UNFINISHED = "Stopped before it was done"
KNOWN = "Known failures"
COUNTED = "Counted in the final proof"
LACKING = "No final proof"
NOTE = r"The agent's note at (\S+), iteration ([0-9]{1,9})"
REMARK = r"(?:To review|Set aside under (\S+)), iteration ([0-9]{1,9})"


def message(state: State) -> str:
    subject = trailers.housekeeping(state, "close")
    written = {CLOSES: state.id}
    proof = state.final_proof
    if proof and not state.unfinished:
        written[FINAL_PROOF] = ",".join(proof.passed) or "none"
        written[FINAL_TREE] = state.unit.start
    return "\n\n".join((subject, *_paragraphs(state), trailers.block(written)))


def _paragraphs(state: State) -> Iterator[str]:
    last = _last_committed(state)
    if state.unfinished:
        yield quote(UNFINISHED, state.unfinished)
    for note in notes.of_agents(state.notes):
        if note.iteration > last:
            yield quote(f"The agent's note at {note.source}, iteration {note.iteration}", note.text)
    for remark in state.remarks:
        if remark.iteration >= last:
            what = f"Set aside under {remark.ref}" if remark.ref else "To review"
            yield quote(f"{what}, iteration {remark.iteration}", remark.text)
    proof = state.final_proof or FinalProof()
    if proof.known:
        yield quote(KNOWN, proof.known)
    if proof.counted:
        yield quote(COUNTED, proof.counted)
    for reason in proof.lacking:
        yield quote(LACKING, reason)


def _last_committed(state: State) -> int:
    return max((row.iteration for row in state.history if row.has_commit), default=-1)


def closed(committed: State, closing_message: str) -> State:
    """The state of the last iteration's commit, with all that the closing commit adds."""
    written = trailers.parse(closing_message)
    quotes = quotes_in(closing_message)
    last = _last_committed(committed)
    earlier_remarks = (remark for remark in committed.remarks if remark.iteration < last)
    state = replace(
        committed,
        at=Done("closed"),
        unfinished=dict(quotes).get(UNFINISHED, ""),
        notes=(*committed.notes, *_notes(quotes)),
        remarks=(*earlier_remarks, *_remarks(quotes)),
        final_proof=None,
    )
    if FINAL_TREE not in written:
        return state
    proof = FinalProof(
        passed=tuple(check for check in comma_list(written.get(FINAL_PROOF, "")) if check != "none"),
        known=dict(quotes).get(KNOWN, ""),
        lacking=tuple(text for heading, text in quotes if heading == LACKING),
        counted=dict(quotes).get(COUNTED, ""),
    )
    unit = replace(state.unit, start=written[FINAL_TREE])
    return replace(state, final_proof=proof, unit=unit, debts=())


def _notes(quotes: list[tuple[str, str]]) -> Iterator[Note]:
    for heading, text in quotes:
        found = re.fullmatch(NOTE, heading)
        if found:
            yield Note(iteration=int(found[2]), source=found[1], kind="finding", text=text)


def _remarks(quotes: list[tuple[str, str]]) -> Iterator[Remark]:
    for heading, text in quotes:
        found = re.fullmatch(REMARK, heading)
        if found:
            yield Remark(iteration=int(found[2]), text=text, ref=found[1])
