"""What a shipped commit must be. `loop ship` writes that, and `loop audit` derives it again.

A shipped commit has the content of one of the loop's iterations, its source, so it claims only what was run there.
All that the loop did since the last shipped commit is folded into it.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from geneseed_loop.engine import trailers
from geneseed_loop.engine.state import Row, State
from geneseed_loop.engine.text import comma_list, unique
from geneseed_loop.git import history
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.store.loop_commits import state_at, was_blocking

SOURCE = "Loop-Source"
BRANCH = "Loop-Branch"
ITERATIONS = "Loop-Iterations"
# As git reads a trailer's key: in any case, and with space before the colon.
OUR_TRAILER = re.compile(r"loop-[\w-]+\s*:", re.IGNORECASE)


class Outline(NamedTuple):
    """All of a shipped commit but its words."""

    tree: str
    parents: list[str]
    trailers: dict[str, str]
    folded: list[Logged]  # the loop's commits that it stands for, oldest first


def source_of(commit: Logged) -> str:
    return commit.trailers.get(SOURCE, "")


def has_its_sources_files(git: Git, commit: Logged) -> bool:
    source = source_of(commit)
    if not (source.isalnum() and git.has_object(source)):
        return False
    return git.resolve(f"{commit.sha}^{{tree}}") == git.content(source)


class Sources:
    """The iterations that a loop's branch has and its base has not, oldest first."""

    def __init__(self, git: Git, base: str, tip: str) -> None:
        self.git = git
        self.content = cache(git.content)
        self.base = base
        own = history.commits(git.root, f"{base}..{tip}")
        self._start = own[0].parents[:1] if own else []
        self._states: dict[str, State] = {}
        self.iterations: list[Logged] = []
        for commit in own:
            if commit.iteration is None:
                continue
            state = state_at(git, commit.sha)
            if state:
                self._states[commit.sha] = state
                self.iterations.append(commit)
        self._places = {commit.sha: place for place, commit in enumerate(self.iterations)}
        # With those of the loops that it has joined.
        self._everything = set(git("rev-list", f"{base}..{tip}").split())

    def place(self, shipped: Logged) -> int | None:
        """The index in `iterations` of a shipped commit's source."""
        return self._places.get(source_of(shipped))

    def state(self, source: Logged) -> State:
        return self._states[source.sha]

    def row(self, source: Logged) -> Row | None:
        rows = (row for row in self.state(source).history if row.has_commit and row.iteration == source.iteration)
        return next(rows, None)

    def is_as_scored(self, source: Logged) -> bool:
        """Whether it has the very files that its checks ran on. A rebase keeps the trailers, and not the files."""
        row = self.row(source)
        if row is None:
            return False
        return row.ends_on(self.content(source.sha))

    def is_green(self, source: Logged) -> bool:
        """A check also passes while a reproduction may still be red."""
        state = self.state(source)
        verified = comma_list(source.trailers.get(trailers.VERIFIED, ""))
        if not verified or state.debts:
            return False
        if state.main_check and state.main_check not in verified:
            return False
        return self.is_as_scored(source)

    def shipped_in(self, *revisions: str) -> list[Logged]:
        """The commits in their history that name one of the loop's as their source."""
        found = history.every_commit(self.git.root, f"--grep=^{SOURCE}: ", *revisions, "--not", *self._start)
        return [commit for commit in found if source_of(commit) in self._everything]

    def outline(self, source: Logged, previous: str | None) -> Outline:
        parents = self._parents(source, previous)
        shipped = [source_of(commit) for commit in self.shipped_in(*parents)]
        folded = history.every_commit(self.git.root, source.sha, "--not", *parents, *shipped)
        iterations = [commit for commit in folded if commit.iteration is not None]
        return Outline(self.content(source.sha), parents, self._trailers(source, iterations), folded)

    def _parents(self, source: Logged, previous: str | None) -> list[str]:
        """The previous shipped commit, and the source's merge base with the base. An ancestor of another drops out."""
        merged = sorted(self.git("merge-base", "--all", source.sha, self.base).split())
        if previous is None:
            return merged
        independent = self.git("merge-base", "--independent", previous, *merged).split()
        return [parent for parent in unique(previous, *merged) if parent in independent]

    def _trailers(self, source: Logged, iterations: list[Logged]) -> dict[str, str]:
        riskiest = max(iterations, key=_risk)
        summed = {
            SOURCE: source.sha,
            BRANCH: self.state(source).branch,
            ITERATIONS: ",".join(str(commit.iteration) for commit in iterations),
            trailers.DECLARED: _highest(iterations, trailers.DECLARED),
            trailers.ACTUAL: _highest(iterations, trailers.ACTUAL),
            trailers.THRESHOLD: riskiest.trailers.get(trailers.THRESHOLD, ""),
            trailers.DECISION: riskiest.trailers.get(trailers.DECISION, ""),
            trailers.APPROVED: "; ".join(_values(iterations, trailers.APPROVED)),
        }
        for key in (trailers.GATES, trailers.REPRODUCED, trailers.OLD_TESTS):
            names = comma_list(",".join(_values(iterations, key)))
            summed[key] = ",".join(unique(*names))
        if self.is_green(source):
            for key in (trailers.VERIFIED, trailers.KNOWN_FAILURES):
                summed[key] = source.trailers.get(key, "")
        return {key: value for key, value in summed.items() if value}


def _risk(commit: Logged) -> tuple[bool, float]:
    """Under a stricter preset, the lower score may be the one that blocked."""
    return was_blocking(commit), commit.score(trailers.ACTUAL)


def _highest(commits: Sequence[Logged], key: str) -> str:
    return max(commits, key=lambda commit: commit.score(key)).trailers.get(key, "")


def _values(commits: Sequence[Logged], key: str) -> tuple[str, ...]:
    return unique(*(commit.trailers[key] for commit in commits if key in commit.trailers))
