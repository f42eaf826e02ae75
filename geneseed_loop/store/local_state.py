"""What the engine knows of a loop on this machine alone. None of it enters LOOP.md, and it is a stored format too."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, TypedDict

from geneseed_loop.engine.effects import Effect
from geneseed_loop.engine.state import State

if TYPE_CHECKING:
    from geneseed_loop.protocol import Event
else:
    Event = TypedDict("Event", {})  # noqa: UP013 (the codec only needs to know that this is JSON)


JUNIT = "{junit}"  # in the line of a check, where its report goes


def with_report_variable(line: str) -> str:
    """Through a variable, no character of the report's path reaches the shell as code."""
    return re.sub(r"""(["']?)\{junit\}([\w./-]*)\1""", r'"$LOOP_JUNIT"\2', line)


class Program(NamedTuple):
    """A shell line from the settings or from a person."""

    line: str
    timeout: float


class Sandbox(NamedTuple):
    """The settings that widen the sandbox, with absolute paths."""

    write: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    git_hooks: bool = True


class Journal(NamedTuple):
    """An effect that has begun, and the state that holds once it is complete."""

    state: State
    effect: Effect
    parent: str
    reply: Event
    by_caller: bool = False


class Ahead(NamedTuple):
    """How far a loop has come in the record of work that went ahead."""

    record: str
    loop: str  # the real one's id
    landed: int = 0  # the answers that have been sent to the machine
    sent_at: str = ""  # where the loop stood when the last one was
    onto: str = ""  # the tree that the worktree had then
    verdicts: int = 0
    rehearses: str = ""  # in the copy that writes the record, the real loop's root


class LastScore(TypedDict, total=False):
    """What `score --diff` answers again for as long as the state has this serial."""

    serial: int
    reply: Event


@dataclass(eq=False, repr=False)
class Local:
    """What is stored beside the state."""

    base: str  # the commit that the unit began on
    settings_root: str
    unit_began: int
    checks: dict[str, Program] = field(default_factory=dict)
    context: dict[str, Program] = field(default_factory=dict)
    final_checks: dict[str, Program] = field(default_factory=dict)  # the project's general checks
    prepare: Program | None = None  # until it has first run
    preparation: Program | None = None  # the same, for whenever it is needed again
    prepared_tree: str = ""
    prepare_reads: tuple[str, ...] | None = None  # the files that make it due, where the settings name them
    included: tuple[str, ...] = ()  # patterns of the ignored files that a new checkout is given
    sandbox: Sandbox | None = None  # as the last `loop run` left it; it holds for every command after that
    hidden: tuple[str, ...] = ()  # files that the agent made and that no commit holds
    given: tuple[str, ...] = ()  # such files that a person put in its worktree before the tests were tried
    remade: tuple[str, ...] = ()  # files that the checks have made by themselves in a clean checkout
    approver: str = ""
    remote: str | None = None
    has_python: bool = True
    baselines: dict[str, str] = field(default_factory=dict)  # for each check, the tree that runs are compared with
    just_passed: dict[str, str] = field(default_factory=dict)  # for each check, with which command and on which tree
    feedback: str = ""  # the output of what failed last, for the next node
    answers: dict[str, str] = field(default_factory=dict)  # a checksum of the answer to each recent step
    inbox_taken: int = 0  # how many of the inbox's entries the state holds
    last_score: LastScore = field(default_factory=LastScore)
    loop_file: str = ""  # the checksum of LOOP.md as the engine wrote it
    prose: str = ""
    journal: Journal | None = None
    ahead: Ahead | None = None
    scored_from: str = ""  # where the unit holds a merge by hand: that merge as git alone makes it
    sync_is_due: bool = False
    subfolder: str = ""  # of `settings_root`, where the loop was started in a project that has settings of its own
    proposed_checks: dict[str, str] = field(default_factory=dict)  # they stand in for what the settings lack
    proposed_prepare: str = ""

    @property
    def diff_base(self) -> str:
        return self.scored_from or self.base
