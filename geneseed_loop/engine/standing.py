"""Where a loop stands, in a sentence, with the command that takes it on."""

from typing import NamedTuple

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import At, Awaiting, Done, State, Stopped, Verify

DECIDE = "loop decide --verdict ok|no|amend [--note TEXT]"


class Standing(NamedTuple):
    where: str
    command: str

    def __str__(self) -> str:
        return f"{self.where}. Next: `{self.command}`."


def standing(state: State) -> Standing:
    match state.at:
        case At(node):
            return Standing(f"Iteration {state.iteration} is at `{node}`", "loop next")
        case Verify():
            return Standing(f"Iteration {state.iteration} is ready to be scored", "loop score --diff")
        case Awaiting(reason=reason):
            return Standing(f"The loop waits for a person: {reason}", DECIDE)
        case Stopped(reason) if state.past_ceiling:
            return Standing(f"The loop is stopped: {reason}", "loop resume --extend N")
        case Stopped(reason):
            return Standing(f"The loop is stopped: {reason}", "loop resume")
        case Done("done"):
            return Standing("The loop is done", "loop close")
    return Standing("The loop is closed", "loop log")


def out_of_order(state: State) -> LoopError:
    return LoopError(f"That does not fit now. {standing(state)}")


def check_flag(name: str) -> str:
    """The flag that gives a check its command."""
    if name == "test":
        return "--test CMD"
    return f"--check {name}=CMD"
