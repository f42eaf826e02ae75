"""`loop ship`. All that can refuse is asked before the loop is closed or a branch moves."""

from collections.abc import Iterator
from typing import NamedTuple

from geneseed_loop import protocol
from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import first_few, one_line, plural
from geneseed_loop.git import base_branch, history
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.review import audit, log
from geneseed_loop.review.markdown import markdown
from geneseed_loop.review.shipped import Sources
from geneseed_loop.session import steering
from geneseed_loop.session.session import Session
from geneseed_loop.shipping import commits
from geneseed_loop.shipping.pull_request import PullRequests
from geneseed_loop.shipping.review_branch import ReviewBranch, remote_of


class Request(NamedTuple):
    branch: str | None
    squash: bool
    pr: bool
    preset: str | None  # for the audit
    skip_hooks: bool  # for the commit that closes the loop


def ship(session: Session, request: Request) -> protocol.Shipped:
    git = session.git
    _require_finished(session.state)
    branch = ReviewBranch(git, session.state, request.branch)
    remote = _Remote(session, branch) if request.pr else None
    earlier: dict[str, str] = {}  # the tips that the branch already has, by where they are
    if remote and remote.tip:
        earlier[f"{remote.name}/{branch.name}"] = remote.tip
    if branch.tip:
        earlier[branch.name] = branch.tip
    base = _base(git, session.state)
    sources = _proven_sources(git, base, request.preset)
    for where, tip in earlier.items():
        branch.require_replaceable(tip, base, where)
    tip = commits.write(sources, list(earlier.values()), request.squash)
    shipped = history.commits(git.root, f"{base}..{tip}")
    if not (shipped and git.changed(git("merge-base", base, tip), tip)):
        raise LoopError("There is nothing to ship: the base branch has all that the loop changed.")
    if tip != branch.tip:
        branch.require_not_checked_out()
    branch.move(tip)
    closed = steering.close(session, request.skip_hooks)
    reply: protocol.Shipped = {
        "branch": branch.name,
        "base": base,
        "commits": [_listed(commit) for commit in shipped],
        "rewritten": not all(git.is_ancestor(old, tip) for old in earlier.values()),
        "warnings": list(_warnings(git, base, shipped, closed)),
    }
    if remote:
        reply["warnings"] += remote.warnings(base, tip)
        reply["pullRequest"] = remote.publish(tip, _title(session.state, reply["commits"]))
    return reply


def _require_finished(state: State) -> None:
    # Closing keeps the final proof, which only a loop that was done has.
    if state.status == "closed" and state.final_proof is None:
        raise LoopError("The loop was closed before it was done. To finish it: `loop resume --note TEXT`.")
    if state.status not in ("done", "closed"):
        raise LoopError(f"Only a loop that is done can be shipped. {standing(state).where}. See `loop status`.")


def _base(git: Git, state: State) -> str:
    base = base_branch.newest_tip(git, state.base_branch, "HEAD")
    if not base:
        name = state.base_branch or "main"
        raise LoopError(f"The base branch `{name}` is not here. Fetch it, or name it: `git branch {name} COMMIT`.")
    return base


def _proven_sources(git: Git, base: str, preset: str | None) -> Sources:
    problems = audit.audit(git.root, f"{base}..HEAD", preset)["problems"]
    if problems:
        named = first_few([f"{problem['commit'][:8]} {problem['message']}" for problem in problems], 3)
        raise LoopError(
            f"The loop fails its audit: {named}. See `loop audit {base[:12]}..HEAD`. "
            "`loop sync` has commits and merges scored that were made by hand."
        )
    sources = Sources(git, base, "HEAD")
    if not sources.iterations:
        raise LoopError("There is nothing to ship: the loop has no commits that the base branch lacks.")
    last = sources.iterations[-1]
    if not sources.is_as_scored(last) or git.changed(last.sha, "HEAD"):
        raise LoopError("No check has run since the merge or the rebase. Run `loop sync`.")
    return sources


def _listed(commit: Logged) -> protocol.ShippedCommit:
    return {
        "commit": commit.sha,
        "subject": one_line(commit.subject),
        "verified": commit.trailers.get(trailers.VERIFIED),
    }


def _warnings(git: Git, base: str, shipped: list[Logged], closed: protocol.Closed) -> Iterator[str]:
    for commit in shipped:
        if trailers.VERIFIED not in commit.trailers:
            yield f"The engine has not seen the tests pass on {commit.sha[:8]}."
    behind = _count(git, f"{shipped[-1].sha}..{base}")
    if behind:
        yield f"The base branch has {plural(behind, 'commit')} that the loop lacks. `loop sync` takes the base in."
    if closed["uncommitted"]:
        yield f"Not shipped, as it was never committed: {first_few(closed['uncommitted'])}"


def _count(git: Git, span: str) -> int:
    return int(git("rev-list", "--count", span))


def _title(state: State, shipped: list[protocol.ShippedCommit]) -> str:
    """A title that was cut from the requirement says less than the subject of an only commit."""
    if state.title.endswith("…") and len(shipped) == 1:
        return shipped[0]["subject"]
    return state.title


class _Remote:
    """Where the pull request's branch is pushed to. Making one fetches that branch and the base."""

    def __init__(self, session: Session, branch: ReviewBranch) -> None:
        self._session = session
        self._branch = branch
        self.name = remote_of(session.git, session.local.remote)
        self._pulls = PullRequests(session.git, self.name, branch.name)
        if branch.name == self._pulls.default_branch:
            raise LoopError(f"`{branch.name}` is the default branch. Give another name with --branch.")
        self._base_name = session.state.base_branch or self._pulls.default_branch
        session.effects.branch.fetch(self.name, branch.name, self._base_name)
        self.tip = branch.tip_on(self.name)

    def warnings(self, base: str, tip: str) -> Iterator[str]:
        git = self._session.git
        theirs = f"{self.name}/{self._base_name}"
        if not git.resolve(f"refs/remotes/{theirs}"):
            return
        unpushed = _count(git, f"refs/remotes/{theirs}..{git('merge-base', base, tip)}")
        if unpushed:
            yield f"The loop is built on {plural(unpushed, 'commit')} that {theirs} lacks. There, its audit fails."

    def publish(self, tip: str, title: str) -> protocol.PullRequest:
        """The loop's own branch goes along, as the audit needs it."""
        session = self._session
        state = session.state
        error = session.effects.branch.push_with(self.name, state.branch, self._branch.ref, tip, replacing=self.tip)
        if error:
            raise LoopError(
                f"{self._branch.name} is written, but the push failed:\n{error}\nMend that, and run this again. "
                f"After a rewind or a rebase, first: `git push --force-with-lease {self.name} {state.branch}`."
            )
        report = markdown(log.log(session.store.checkout))
        return self._pulls.open_or_update(self._base_name, title, report)
