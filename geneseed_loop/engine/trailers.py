"""The message of a loop commit."""

import zlib
from collections.abc import Mapping

from geneseed_loop.engine import notes, risk
from geneseed_loop.engine.quoting import defuse, quote
from geneseed_loop.engine.state import SUBJECT, State
from geneseed_loop.engine.text import clip, one_line, plural

ITERATION = "Loop-Iteration"
BRICKS = "Loop-Bricks"
DECLARED = "Loop-Risk-Declared"
ACTUAL = "Loop-Risk-Actual"
THRESHOLD = "Loop-Threshold"
DECISION = "Loop-Decision"
TESTS = "Loop-Tests"
GATES = "Loop-Gates"
VERIFIED = "Loop-Verified"
REPRODUCED = "Loop-Reproduced"
KNOWN_FAILURES = "Loop-Known-Failures"
OLD_TESTS = "Loop-Old-Tests"
APPROVED = "Loop-Approved"
BASE = "Loop-Base"
MERGED = "Loop-Merged"
SHARED = "Loop-Shared"  # on a merge: the commits of the loop whose work the base had already
AMENDED = "blocking (amended)"
LONGEST_SUBJECT = 72
SHORTER_SUBJECTS = ("loop({slug}): {intent}", "loop: {intent}")
LONGEST_ASKED = 300


def of_unit(state: State, score: float, tree: str, old_tests: str = "") -> dict[str, str]:
    """The seven trailers that every loop commit has, in their order, then those that apply."""
    unit = state.unit
    trailers = {
        ITERATION: str(state.iteration),
        BRICKS: ",".join(unit.bricks) or "none",
        DECLARED: _number(state.declared),
        ACTUAL: _number(score),
        THRESHOLD: risk.threshold(state.preset),
        DECISION: _decision(state, score),
        TESTS: _tests(state),
    }
    passes = {check: proof for check, proof in unit.proofs.items() if proof.passed and proof.tree == tree}
    known = (proof.known for proof in passes.values() if proof.known)
    optional = {
        GATES: ",".join(unit.gates),
        VERIFIED: ",".join(passes),
        KNOWN_FAILURES: "; ".join(known),
        REPRODUCED: ",".join(debt.check for debt in unit.debts),
        OLD_TESTS: old_tests,
        APPROVED: unit.approver,
        MERGED: unit.merged,
    }
    return trailers | {key: value for key, value in optional.items() if value}


def _number(score: float) -> str:
    return repr(score).removesuffix(".0")


def _decision(state: State, score: float) -> str:
    if state.unit.amendments:
        return AMENDED
    return risk.decision(score, state.preset)


def _tests(state: State) -> str:
    if state.unit.tests != "pass":
        return state.unit.tests
    check = state.graph.bricks["test"].check
    proof = state.unit.proofs.get(check or "")
    if proof and proof.known_failures:
        return f"pass ({plural(proof.known_failures, 'known failure')})"
    return "pass"


def is_claimed(trailers: Mapping[str, str], state: State) -> bool:
    """Whether the outcome of the `test` node is only the agent's word."""
    outcome = trailers.get(TESTS, "n/a")
    if outcome == "n/a":
        return False
    test_node = state.graph.bricks.get("test")
    check = test_node and test_node.check
    if outcome.startswith("pass"):
        return check not in trailers.get(VERIFIED, "").split(",")
    return check not in state.checks


def seal(trailers: Mapping[str, str]) -> str:
    """A checksum of the trailers that a rebase leaves true."""
    sealed = block({key: value for key, value in trailers.items() if key != BASE})
    checksum = zlib.crc32(sealed.encode(errors="replace"))
    return f"{checksum:08x}"


def trees(start: str, end: str) -> str:
    return f"{start[:12]}..{end[:12]}"


def subject(state: State, intent: str) -> str:
    """Ours gives up its number, and then its name, to fit a line. A project's own is left as it is."""
    intent = defuse(intent)
    if state.subject != SUBJECT:
        return _filled(state.subject, state, intent)
    for form in (SUBJECT, *SHORTER_SUBJECTS):
        filled = _filled(form, state, intent)
        if len(filled) <= LONGEST_SUBJECT:
            return filled
    return clip(filled, LONGEST_SUBJECT)


def _filled(form: str, state: State, intent: str) -> str:
    filled = form.replace("{slug}", state.slug)
    filled = filled.replace("{n}", str(state.iteration))
    # The agent's words go in last, so that braces among them stay as they are.
    filled = filled.replace("{intent}", intent)
    return one_line(filled, 400)


def body(state: State, intent: str) -> str:
    """Why the commit is made: what was asked, and what each node of the unit last said."""
    paragraphs = []
    if defuse(intent) not in subject(state, intent):
        paragraphs.append(quote("Intent", intent))
    asked = state.rounds[-1].note if state.rounds else ""
    paragraphs.append(quote("Asked", one_line(asked or state.requirement, LONGEST_ASKED)))
    newest = {note.source: note.text for note in notes.of_agents(state.notes)}
    for node in state.unit.noted:
        if node in newest:
            paragraphs.append(quote(f"The agent's note at {node}", clip(newest[node], notes.REPORT_SIZE)))
    return "\n\n".join(paragraphs)


def housekeeping(state: State, what: str) -> str:
    """The subject of a commit that is no iteration."""
    if state.subject == SUBJECT:
        return f"loop({state.slug}): {what}"
    return subject(state, what)


def block(trailers: Mapping[str, str]) -> str:
    return "\n".join(f"{key}: {value}" for key, value in trailers.items())


def parse(message: str) -> dict[str, str]:
    """The `Loop-` trailers of a message. The subject, which holds an agent's words, is never read."""
    trailers = {}
    for line in message.split("\n")[1:]:
        if line.startswith("Loop-"):
            key, _, value = line.partition(": ")
            trailers[key] = value.strip()
    return trailers
