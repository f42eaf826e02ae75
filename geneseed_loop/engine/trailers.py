"""The message of a loop commit."""

import zlib
from collections.abc import Mapping

from geneseed_loop.engine import risk
from geneseed_loop.engine.state import SUBJECT, State
from geneseed_loop.engine.text import one_line

AMENDED = "blocking (amended)"
BASE = "Loop-Base"


def of_unit(state: State, score: float, tests: str, tree: str) -> dict[str, str]:
    """The seven trailers that every loop commit has, in their order, then those that apply."""
    unit = state.unit
    optional = {
        "Loop-Gates": ",".join(unit.gates),
        "Loop-Verified": ",".join(check for check, proof in unit.proofs.items() if proof.tree == tree),
        "Loop-Approved": unit.approver,
    }
    return {
        "Loop-Iteration": str(state.iteration),
        "Loop-Bricks": ",".join(unit.bricks),
        "Loop-Risk-Declared": _number(state.declared),
        "Loop-Risk-Actual": _number(score),
        "Loop-Threshold": risk.threshold(state.preset),
        "Loop-Decision": AMENDED if unit.amendments else risk.decision(score, state.preset),
        "Loop-Tests": tests,
        **{key: value for key, value in optional.items() if value},
    }


def seal(trailers: Mapping[str, str]) -> str:
    """A checksum of the trailers that a rebase leaves true."""
    sealed = block({key: value for key, value in trailers.items() if key != BASE})
    return f"{zlib.crc32(sealed.encode(errors='replace')):08x}"


def trees(start: str, end: str) -> str:
    return f"{start[:12]}..{end[:12]}"


def _number(score: float) -> str:
    return repr(score).removesuffix(".0")


def subject(state: State, intent: str) -> str:
    filled = state.subject.replace("{slug}", state.slug).replace("{n}", str(state.iteration))
    return one_line(filled.replace("{intent}", intent), 400)


def housekeeping(state: State, what: str) -> str:
    """The subject of a commit that is no iteration."""
    return f"loop({state.slug}): {what}" if state.subject == SUBJECT else subject(state, what)


def block(trailers: Mapping[str, str]) -> str:
    return "\n".join(f"{key}: {value}" for key, value in trailers.items())


def parse(message: str) -> dict[str, str]:
    """The `Loop-` trailers of a message. The subject, which holds an agent's words, is never read."""
    lines = (line.partition(": ") for line in message.split("\n")[1:] if line.startswith("Loop-"))
    return {key: value.strip() for key, _, value in lines}
