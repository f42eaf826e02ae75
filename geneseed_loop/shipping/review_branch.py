"""The branch that a loop is shipped to: its name, and what may be replaced on it."""

import shlex

from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.git import base_branch, history
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.names import PREFIX, REVIEW_PREFIX
from geneseed_loop.review import shipped
from geneseed_loop.store.loop_commits import state_at


def name_of(git: Git, state: State) -> str:
    """The one that was last shipped to, or else the default."""
    default = REVIEW_PREFIX + state.branch.removeprefix(PREFIX)
    return git.maybe("config", "--local", _setting(state)) or default


def _setting(state: State) -> str:
    """Git renames and removes it with the loop's branch."""
    return f"branch.{state.branch}.loopShipsTo"


def remote_of(git: Git, configured: str | None) -> str:
    remote = configured or git.maybe("config", "remote.pushDefault") or "origin"
    if remote not in git("remote").split():
        raise LoopError(f"A pull request needs the remote `{remote}`. Add it: `git remote add {remote} URL`.")
    return remote


class ReviewBranch:
    def __init__(self, git: Git, state: State, name: str | None) -> None:
        self._git = git
        self._state = state
        self.name = name_of(git, state) if name is None else name
        self.ref = f"refs/heads/{self.name}"
        self._require_fit_name()
        self.tip = git.resolve(self.ref)

    def _require_fit_name(self) -> None:
        git = self._git
        name = self.name
        # The command also expands the likes of `@{-1}`.
        is_valid = name and git.maybe("check-ref-format", "--branch", name) == name
        if not is_valid or name.startswith(("refs/", "@")):
            raise LoopError(f"`{one_line(name)}` cannot be the name of a branch. Give another with --branch.")
        if f"{name}/".lower().startswith(PREFIX):
            raise LoopError(f"Branches under `{PREFIX}` are the loops' own. Give another name with --branch.")
        defaults = git("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/*/HEAD").split()
        # Some file systems take `Main` for `main`.
        bases = {base.lower() for base in (self._state.base_branch, *base_branch.USUAL_NAMES, *defaults)}
        if name.lower() in bases or git.maybe("symbolic-ref", "-q", self.ref):
            raise LoopError(f"`{name}` is a base branch, which `ship` never moves. Give another name with --branch.")

    def tip_on(self, remote: str) -> str:
        """As last fetched."""
        return self._git.resolve(f"refs/remotes/{remote}/{self.name}")

    def require_replaceable(self, tip: str, base: str, where: str) -> None:
        """Each commit on it must be one that this loop has shipped, or one whose work the loop has taken in."""
        git = self._git
        commits = history.every_commit(git.root, tip, "--not", base, "HEAD")
        if not commits and not self._is_ours(history.commit_at(git.root, tip)):
            raise LoopError(f"{where} exists, and this loop did not ship it. Give another name with --branch.")
        foreign = [commit for commit in commits if not (self._is_ours(commit) or self._is_taken_in(commit))]
        if not foreign:
            return
        named = first_few([f"{commit.sha[:8]} ({one_line(commit.subject, 60)})" for commit in foreign])
        raise LoopError(
            f"{where} has commits that this loop did not ship, and they are not overwritten: {named}. "
            f"{_how_to_take_in(foreign)} Or ship to another branch with --branch."
        )

    def _is_ours(self, commit: Logged) -> bool:
        if not shipped.has_its_sources_files(self._git, commit):
            return False
        source = shipped.source_of(commit)
        state = state_at(self._git, source)
        # After a rewind or a rebase, only the id says whose it is.
        return self._git.is_ancestor(source, "HEAD") or (state is not None and state.id == self._state.id)

    def _is_taken_in(self, commit: Logged) -> bool:
        git = self._git
        if len(commit.parents) > 1 and base_branch.is_clean_merge(git, commit.sha, trusted=["HEAD"]):
            return True
        mention = f"--grep=(cherry picked from commit {commit.sha})"
        return bool(git("rev-list", "-1", "--fixed-strings", mention, f"{commit.sha}..HEAD"))

    def require_not_checked_out(self) -> None:
        for worktree in self._git("worktree", "list", "--porcelain", "-z").split("\0\0"):
            path, *attributes = worktree.split("\0")
            if f"branch {self.ref}" in attributes:
                folder = path.removeprefix("worktree ")
                raise LoopError(f"{self.name} is checked out in {folder}. Switch to another branch there first.")

    def move(self, commit: str) -> None:
        """This fails if someone has moved it since it was looked at."""
        self._git("update-ref", "--no-deref", "-m", "loop: ship", self.ref, commit, self.tip)
        if self.name != name_of(self._git, self._state):
            self._git("config", "--local", _setting(self._state), self.name)


def _how_to_take_in(commits: list[Logged]) -> str:
    steps = []
    picks = [commit.sha[:12] for commit in commits if len(commit.parents) == 1]
    if len(picks) < len(commits):
        steps.append("`loop sync` for a merge of the base")
    if picks:
        steps.append(f"`{shlex.join(['git', 'cherry-pick', '-x', *picks])}`, then `loop resume --note TEXT`")
    return f"To bring them into the loop, run here {', and '.join(steps)}; finish it, and ship again."
