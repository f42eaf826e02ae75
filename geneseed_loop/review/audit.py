"""Deriving every loop commit again from git alone."""

from collections.abc import Sequence

from geneseed_loop import protocol
from geneseed_loop.catalog.origins import PROJECT
from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import comma_list, first_few
from geneseed_loop.evidence.foreign_commits import secrets_in_commits
from geneseed_loop.git import base_branch, history, merging
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.names import OTHER_BRANCHES
from geneseed_loop.review import ranges, shipped_audit
from geneseed_loop.review.audit_report import AuditReport
from geneseed_loop.review.unit_audit import UnitAudit
from geneseed_loop.store.loop_commits import is_commit_id, state_at


def audit(root: str, spelled: str | None = None, preset: str | None = None) -> protocol.Audit:
    """With no range: the commits of HEAD that no branch but a loop's has."""
    git = Git(root)
    spelled = spelled or shipped_audit.range_of_head(git)
    trusted: Sequence[str]
    if spelled is None:
        span = ranges.resolve(git, ranges.start_of_own_commits(git))
        trusted = OTHER_BRANCHES
    else:
        span = ranges.resolve(git, spelled)
        trusted = (span.base,)
    commits = history.commits(root, f"{span.base}..{span.tip}")
    if commits and not commits[0].parents:
        raise LoopError(
            f"The first parents of {span.tip[:8]} end before they reach the base, so its commits cannot be audited. "
            "If the clone is shallow: `git fetch --unshallow`."
        )
    if shipped_audit.is_shipped(commits):
        return shipped_audit.audit(git, span, commits, audit_loop=lambda own: audit(root, own, preset))
    report = _audited(git, span.base, commits, preset, trusted)
    if report.problems:
        began_on = commits[0].parents[0]
        if _has_other_settings(git, began_on, span.base):
            report = _milder(report, as_it_began=_audited(git, began_on, commits, preset, trusted))
    return {
        "ok": not report.problems,
        "range": str(span),
        "commits": report.units,
        "problems": report.problems,
        "notices": list(report.notices.values()),
    }


def _audited(git: Git, base: str, commits: list[Logged], preset: str | None, trusted: Sequence[str]) -> AuditReport:
    """Under the settings of `base`."""
    report = AuditReport()
    with ranges.catalog_at(git, base) as catalog:
        units = UnitAudit(git, catalog, preset, report)
        _Walk(git, units, report, trusted).walk(commits)
    return report


def _milder(now: AuditReport, as_it_began: AuditReport) -> AuditReport:
    """A loop cannot be scored again, so it is enough to pass under its own settings. Newer ones give notices."""
    if as_it_began.problems:
        return now
    for problem in now.problems:
        message = f"under the settings that the base has gained since the loop began: {problem['message']}"
        as_it_began.notices[message] = {**problem, "message": message}
    return as_it_began


def _has_other_settings(git: Git, older: str, base: str) -> bool:
    """Whether the base's settings have changed since an older commit of it."""
    return git.is_ancestor(older, base) and any(PROJECT in path.split("/") for path in git.changed(older, base))


class _Walk:
    """Goes along a range, and has each commit accounted for: as a unit, as a merge, or as a change of nothing."""

    def __init__(self, git: Git, units: UnitAudit, report: AuditReport, trusted: Sequence[str]) -> None:
        """`trusted` are the revisions whose commits need no score."""
        self._git = git
        self._units = units
        self._report = report
        self._trusted = trusted
        self._untested: Logged | None = None  # a merge that no check has passed after
        self._conflicts: dict[str, tuple[str, ...]] = {}  # by the commit that was merged

    def walk(self, commits: list[Logged]) -> None:
        if not commits:
            return
        anchor = commits[0].parents[0]  # the newest commit that is accounted for
        is_in_a_loop = state_at(self._git, anchor) or state_at(self._git, commits[-1].sha)
        if not is_in_a_loop and all(commit.iteration is None for commit in commits):
            self._report.notice(commits[-1], "the range holds no loop commits, so nothing was audited")
            return
        self._walk_from(anchor, commits)
        self._judge_last_merge(commits[-1])

    def _walk_from(self, anchor: str, commits: list[Logged]) -> None:
        before = state_at(self._git, anchor)
        if before:
            self._units.start_after(before)
        others: list[Logged] = []
        for commit in commits:
            if commit.iteration is None:
                others.append(commit)
                continue
            before_the_unit = _before_the_unit(commit, others)
            self._account_for(anchor, before_the_unit)
            base = before_the_unit[-1].sha if before_the_unit else anchor
            self._units.check(commit, commit.iteration, self._scored_from(commit, base))
            self._report.units += 1
            if trailers.VERIFIED in commit.trailers:
                self._untested = None
            anchor = commit.sha
            others = []
        self._account_for(anchor, others)

    def _judge_last_merge(self, tip: Logged) -> None:
        if self._untested:
            merge = self._untested
            self._report.notice(merge, f"{merge.sha[:8]} merges other work into the loop, and that tree is untested")
        for theirs, paths in self._conflicts.items():
            marked = merging.still_marked(self._git, tip.sha, paths, theirs)
            if marked:
                self._report.problem(tip, f"conflict markers remain in {first_few(marked)}")

    def _is_trusted(self, commit: str) -> bool:
        return is_commit_id(self._git, commit) and not self._git("rev-list", "-1", commit, "--not", *self._trusted)

    def _is_gits_own_merge(self, commit: Logged) -> bool:
        """With conflicts too, as the unit that resolves them is scored."""
        if base_branch.is_clean_merge(self._git, commit.sha, self._trusted):
            return True
        if len(commit.parents) != 2 or not self._is_trusted(commit.parents[1]):
            return False
        ours, theirs = commit.parents
        # Whichever of its own commits a loop names, the merge holds nothing but what the two sides have.
        named = comma_list(commit.trailers.get(trailers.SHARED, ""))
        shared = [sha for sha in named if sha.isalnum() and self._git.is_ancestor(sha, ours)]
        merge = self._merge(ours, theirs, shared)
        return not self._git.changed(merge.commit, commit.sha)

    def _scored_from(self, commit: Logged, base: str) -> str:
        merged = commit.trailers.get(trailers.MERGED)
        if merged is None or not (self._is_trusted(merged) and self._git.is_ancestor(merged, commit.sha)):
            return base
        return self._merge(base, merged).commit

    def _merge(self, ours: str, theirs: str, shared: Sequence[str] = ()) -> merging.Merge:
        merge = merging.merge(self._git, ours, theirs, shared)
        if merge.conflicts:
            self._conflicts[theirs] = merge.conflicts
        return merge

    def _account_for(self, anchor: str, commits: list[Logged]) -> None:
        """Commits that no unit covers must be git's own merges of the base, or add up to nothing."""
        loose: list[Logged] = []
        for commit in commits:
            if not loose and self._is_gits_own_merge(commit):
                self._untested = commit
            elif not loose and self._joins_loops(commit):
                self._walk_side(commit)
            elif self._git.changed(anchor, commit.sha) or self._drops_the_base([*loose, commit]):
                loose.append(commit)
                continue
            for finding in secrets_in_commits(self._git, anchor, commit.sha, self._trusted):
                self._report.problem(commit, f"a secret stays in the history: {finding}", finding)
            anchor = commit.sha
            loose = []
        for commit in loose:
            self._report.problem(commit, "was added outside the engine, and no unit scored it")

    def _drops_the_base(self, commits: list[Logged]) -> bool:
        """A merge that leaves our files as they were would undo the base's work, once the branch is merged back."""
        return any(self._is_trusted(parent) for commit in commits for parent in commit.parents[1:])

    def _joins_loops(self, commit: Logged) -> bool:
        """As a task does that comes after several others: between loops, and with nothing of its own."""
        if len(commit.parents) != 2 or self._git.has_loop_file(commit.sha):
            return False
        return base_branch.is_clean_merge(self._git, commit.sha, trusted=commit.parents[1:])

    def _walk_side(self, merge: Logged) -> None:
        """What was merged in is held to the same rules as the branch itself."""
        ours, theirs = merge.parents
        own = set(self._git("rev-list", "--first-parent", theirs, "--not", ours, *self._trusted).split())
        side = history.commits(self._git.root, f"{ours}..{theirs}")
        side = [commit for commit in side if commit.sha in own]
        if side and not side[0].parents:
            self._report.problem(merge, "merges a history that has nothing in common with the base")
        elif side:
            self._walk_from(side[0].parents[0], side)
        self._untested = merge


def _before_the_unit(commit: Logged, others: list[Logged]) -> list[Logged]:
    """Of the commits since the last unit, those that this one's diff does not cover."""
    stated = commit.trailers.get(trailers.BASE)
    if not stated:
        return others
    shas = [other.sha for other in others]
    if stated not in shas:  # it is the last unit's commit, or a rebase has left the name stale
        return []
    return others[: shas.index(stated) + 1]
