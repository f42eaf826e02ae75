"""Finding a loop again: in its worktree, in the archive, or from its commits alone."""

import os
from contextlib import suppress
from typing import NamedTuple

from geneseed_loop.engine import closing
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.state import State
from geneseed_loop.git import base_branch, history, shared_work
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import PREFIX
from geneseed_loop.store import archive, registry
from geneseed_loop.store.files import LoopFiles
from geneseed_loop.store.loop_commits import ONLY_ITERATIONS, message_of, required_state_at
from geneseed_loop.store.store import Copy, Store, read_copy
from geneseed_loop.store.whole_notes import with_whole_notes


class Trace(NamedTuple):
    state: State
    commits: list[Logged]
    tip: str  # where its work ends; a commit that may be gone
    files: LoopFiles | None = None  # where this machine has them
    is_latest: bool = True  # if not, the state is that of the last commit, and more may have happened


class Tracer:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._git = Git(checkout.root)

    def here(self) -> Trace:
        with suppress(LoopError):
            store = Store(self._checkout)
            if store.load():
                return self._from_copy(store.state, store.files, "HEAD")
        trace = self._from_history("HEAD")
        if trace is None:
            raise LoopError(
                "This branch has no loop commits. `loop list` shows the loops that are open, "
                "and `loop log NAME` reads any other."
            )
        return trace

    def named(self, name: str) -> Trace:
        """By a loop's name, its branch or its id in `loop list`. Of several that have had the name, the newest."""
        return self._by_id(name) or self._by_name(name)

    def _by_id(self, key: str) -> Trace | None:
        for files in archive.newest_first(self._checkout):
            if key != registry.key(self._checkout, os.path.basename(files.folder)):
                continue
            copy = _intact_copy(files)
            if copy:
                return self._from_copy(copy.state, files, self._end_of(copy))
        return None

    def _by_name(self, name: str) -> Trace:
        """From the archive, or else from the history of the branch or the revision that has the name."""
        branch = PREFIX + name.removeprefix(PREFIX)
        tip = self._tip_of(branch)
        known_names = []
        for files in archive.newest_first(self._checkout):
            copy = _intact_copy(files)
            if copy is None:
                continue
            known_names.append(copy.state.slug)
            if copy.state.branch == branch and (not tip or self._ends_at(copy, tip)):
                return self._from_copy(copy.state, files, tip or copy.local.base)

        revision = tip or self._git.resolve(f"{name}^{{commit}}")
        trace = self._from_history(revision) if revision else None
        # A branch with no iteration of its own has those of the loops that its base took in.
        if trace and (not tip or trace.state.branch == branch):
            return trace
        way_out = did_you_mean(name, known_names) if known_names else "fetch its branch, or see `loop list`."
        raise LoopError(f"No loop `{name}` is on record here; {way_out}")

    def before(self, trace: Trace) -> list[Trace]:
        """The loops that were closed on the same branch before this one began, oldest first."""
        found: list[Trace] = []
        earlier = self._just_before(trace)
        while earlier:
            found.insert(0, earlier)
            earlier = self._just_before(earlier)
        return found

    def _just_before(self, trace: Trace) -> Trace | None:
        if trace.state.base_branch:  # it began on a new branch, whose name an older loop may have had
            return None
        start = trace.commits[0].parents[0] if trace.commits else trace.tip
        with suppress(LoopError):
            earlier = self._from_history(start)
            if earlier and earlier.state.branch == trace.state.branch and earlier.state.id != trace.state.id:
                return earlier._replace(tip=start)
        return None

    def built_on(self, trace: Trace) -> list[Trace]:
        """The other loops whose work this one's branch brings to the base, oldest first."""
        bases = base_branch.tips(self._git, trace.state.base_branch)
        if not (bases and trace.commits):
            return []
        search = ("--topo-order", ONLY_ITERATIONS, trace.commits[0].parents[0], "--not", *bases)
        found: list[Trace] = []
        met: set[str] = set()
        for commit in self._git("rev-list", *search).split():
            other = None if commit in met else self._from_history(commit)
            if other is None:
                continue
            met.update(logged.sha for logged in other.commits)
            is_in_the_base = any(shared_work.has_taken_in(self._git, base, commit) for base in bases)
            if other.state.branch != trace.state.branch and not is_in_the_base:
                found.insert(0, other)
        return found

    def _end_of(self, copy: Copy) -> str:
        """Its branch may be gone, or have gone on with another loop."""
        tip = self._tip_of(copy.state.branch)
        if tip and self._ends_at(copy, tip):
            return tip
        return copy.local.base

    def _ends_at(self, copy: Copy, tip: str) -> bool:
        """Whether the newest iteration that `tip` holds is this loop's newest."""
        return self._last_iteration(tip) == self._last_iteration(copy.local.base)

    def _tip_of(self, branch: str) -> str:
        """Here, or else on a remote."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
        return self._git.maybe("for-each-ref", "--count=1", "--format=%(objectname)", *refs)

    def _last_iteration(self, revision: str, *options: str) -> str:
        return self._git.maybe("rev-list", "-1", ONLY_ITERATIONS, *options, revision, "--")

    def _iterations(self, revision: str, *options: str) -> list[Logged]:
        last = self._last_iteration(revision, *options)
        if not last:
            return []
        return history.newest_loop(self._git.root, last)

    def _from_copy(self, state: State, files: LoopFiles, tip: str) -> Trace:
        commits = []
        if state.has_commits:
            # Other loops may have been merged into this one.
            commits = self._iterations(tip, "--first-parent")
        return Trace(with_whole_notes(state, files.notes), commits, tip, files)

    def _from_history(self, revision: str) -> Trace | None:
        commits = self._iterations(revision)
        # A squash may repeat the trailers of a loop, and have nothing else of it.
        if not commits or not self._git.has_loop_file(commits[-1].sha):
            return None
        last = commits[-1].sha
        state = required_state_at(self._git, last)
        closing_commit = self._git("rev-list", "-1", f"--grep=^{closing.CLOSES}: {state.id}$", f"{last}..{revision}")
        tip = closing_commit or last
        if revision == self._tip_of(state.branch) or self._checkout.branch() == state.branch:
            tip = revision
        files = archive.of_loop(self._checkout, state.id)
        copy = _intact_copy(files)
        if copy and _is_sequel(copy.state, state) and (copy.state.status == "closed" or not closing_commit):
            return Trace(with_whole_notes(copy.state, files.notes), commits, tip, files)
        if closing_commit:
            message = message_of(self._git, closing_commit)
            return Trace(closing.closed(state, message), commits, tip)
        return Trace(state, commits, tip, is_latest=state.status == "done")


def _intact_copy(files: LoopFiles) -> Copy | None:
    with suppress(LoopError):
        return read_copy(files)
    return None


def _is_sequel(later: State, committed: State) -> bool:
    """Whether a state follows on a commit's, with no other commit in between."""
    return _trees(later) == _trees(committed) and later.serial >= committed.serial


def _trees(state: State) -> list[str]:
    return [row.trees for row in state.history if row.has_commit]
