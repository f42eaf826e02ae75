"""What the engine knows of a loop on this machine alone. None of it enters LOOP.md."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from geneseed_loop.engine.events import Effect
from geneseed_loop.engine.state import State


class Command(NamedTuple):
    line: str
    timeout: float


class Journal(NamedTuple):
    """An effect that has begun, and the state that holds once it is complete."""

    state: State
    effect: Effect
    parent: str
    reply: dict[str, Any]
    by_caller: bool = False


@dataclass(eq=False, repr=False)
class Local:
    base: str
    settings_root: str
    unit_began: int
    checks: dict[str, Command] = field(default_factory=dict)
    context: dict[str, Command] = field(default_factory=dict)
    prepare: Command | None = None  # until it has run
    remote: str | None = None
    python_path: tuple[str, ...] = ()
    baselines: dict[str, str] = field(default_factory=dict)
    feedback: str = ""
    answers: dict[str, str] = field(default_factory=dict)
    last_score: dict[str, Any] = field(default_factory=dict)
    loop_file: str = ""  # the checksum of LOOP.md as the engine wrote it
    prose: str = ""
    journal: Journal | None = None
