"""The record that each file of `rules/` gives as `RULE`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding, Policy
from geneseed_loop.signals.change import Change, Read
from geneseed_loop.signals.scope import Scope
from geneseed_loop.signals.surroundings import Surroundings


class Context(NamedTuple):
    """What a rule may know besides the changes."""

    read: Read
    policy: Policy
    contracts: PathSet
    scope: Scope | None
    surroundings: Surroundings
    edition: int  # a rule that has grown stricter since then holds back


class Watcher:
    """Follows a whole diff for one rule. It sees each file once and keeps little, so memory stays flat."""

    def see(self, change: Change) -> None:
        raise NotImplementedError

    def findings(self) -> Iterable[Finding]:
        raise NotImplementedError


class Rule(NamedTuple):
    name: str
    # An action, whose weight applies, or a number. No card can name a number, so none covers such a rule.
    score: str | float
    # Rules run from the lowest rank up, which orders the findings of one score.
    rank: int = 1000
    edition: int = 1  # the one that brought it
    # A rule looks at each changed file, at each path (a rename has two), or at the whole diff.
    of_change: Callable[[Change], Iterable[Finding]] | None = None
    of_path: Callable[[str, Context], Iterable[Finding]] | None = None
    of_diff: Callable[[Context], Watcher] | None = None
    # Whether its watcher parses code, which for a large diff is worth another core. It then sees no piped rows.
    is_slow: bool = False
