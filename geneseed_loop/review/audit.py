"""Deriving every loop commit again from git alone."""

from collections.abc import Sequence
from contextlib import suppress

from geneseed_loop import protocol
from geneseed_loop.catalog import settings
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Risk
from geneseed_loop.catalog.origins import PROJECT
from geneseed_loop.engine import risk, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import Row, State
from geneseed_loop.engine.text import comma_list, first_few, one_line
from geneseed_loop.evidence import diff_scan
from geneseed_loop.evidence.foreign_commits import secrets_in_commits
from geneseed_loop.git import base_branch, history, merging
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.names import LOOP_FILE, OTHER_BRANCHES
from geneseed_loop.review import ranges, shipped_audit
from geneseed_loop.signals.weights import is_looser, weigh
from geneseed_loop.store.foreign_state import state_in


def audit(root: str, spelled: str | None = None, preset: str | None = None) -> protocol.Audit:
    """With no range: the commits of HEAD that no branch but a loop's has."""
    git = Git(root)
    spelled = spelled or shipped_audit.range_of_head(git)
    trusted: Sequence[str]
    if spelled is None:
        span = ranges.resolve(git, _where_the_loop_began(git))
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
    auditor = _audited(git, span.base, commits, preset, trusted)
    began_on = commits[0].parents[0] if commits else span.base
    if auditor.problems and _has_other_settings(git, began_on, span.base):
        as_it_began = _audited(git, began_on, commits, preset, trusted)
        if not as_it_began.problems:
            for problem in auditor.problems:
                message = f"under the settings that the base has gained since the loop began: {problem['message']}"
                as_it_began.notices[message] = {**problem, "message": message}
            auditor = as_it_began
    return {
        "ok": not auditor.problems,
        "range": str(span),
        "commits": auditor.checked,
        "problems": auditor.problems,
        "notices": list(auditor.notices.values()),
    }


def _audited(git: Git, base: str, commits: list[Logged], preset: str | None, trusted: Sequence[str]) -> "_Auditor":
    with ranges.catalog_at(git, base) as catalog:
        auditor = _Auditor(git, catalog, preset, trusted)
        auditor.walk(commits)
    return auditor


def _has_other_settings(git: Git, older: str, base: str) -> bool:
    """A loop keeps the terms that it began under, and nothing could score its commits again."""
    return git.is_ancestor(older, base) and any(PROJECT in path.split("/") for path in git.changed(older, base))


def _where_the_loop_began(git: Git) -> str:
    own = git.maybe("rev-list", "--first-parent", "--min-parents=1", "HEAD", "--not", *OTHER_BRANCHES).split()
    if not own:
        raise LoopError(
            "HEAD has no commits of its own. Name a range, from before the loop began: `loop audit BASE..TIP`."
        )
    base = f"{own[-1]}^"
    if _left_its_loop_file(git, git.resolve(base), own[-1]):
        return base
    # Some other branch, such as a backup or one that the agent made, may hold the first commits too.
    first = history.newest_loop(git.root, base if git.has_loop_file(base) else "HEAD")[:1]
    if not first:
        return base
    for start in (first[0].base, first[0].parents[0]):
        if start.isalnum() and git.is_ancestor(start, base):
            return start
    return base


def _left_its_loop_file(git: Git, base: str, first_own: str) -> bool:
    """Whether an earlier loop reached its base branch unclosed, so that this branch begins by closing it."""
    if git.has_loop_file(first_own) or not git.has_loop_file(base):
        return False
    with suppress(LoopError):
        earlier = state_in(git.file(base, LOOP_FILE) or "")
        is_taken_in = any(git.is_ancestor(base, tip) for tip in base_branch.tips(git, earlier.base_branch))
        return is_taken_in and bool(git("rev-list", "-1", f"--grep=^{trailers.ITERATION}: ", f"{base}..HEAD"))
    return False


def _entry(commit: Logged, message: str, finding: Finding | None = None) -> protocol.AuditEntry:
    entry: protocol.AuditEntry = {
        "commit": commit.sha,
        "subject": one_line(commit.subject),
        "message": one_line(message, 600),
    }
    if finding and finding.files:
        entry["file"] = finding.files[0]
        entry["line"] = finding.line
    return entry


class _Auditor:
    def __init__(self, git: Git, catalog: Catalog, preset: str | None, trusted: Sequence[str]) -> None:
        """`trusted` are the revisions whose commits need no score."""
        self._git = git
        self._catalog = catalog
        self._trusted = trusted
        self._settings = catalog.settings()
        self._bar = risk.parse_preset(preset or self._settings.preset)
        self._templates: dict[str, Risk] = {}
        self._seen: dict[str, set[int]] = {}  # the iterations met so far, for each loop
        self._untested: Logged | None = None  # a merge that no check has passed after
        self._conflicts: dict[str, tuple[str, ...]] = {}  # by the commit that was merged
        self.checked = 0
        self.problems: list[protocol.AuditEntry] = []
        self.notices: dict[str, protocol.AuditEntry] = {}

    def _problem(self, commit: Logged, message: str, finding: Finding | None = None) -> None:
        self.problems.append(_entry(commit, message, finding))

    def _notice(self, commit: Logged, message: str) -> None:
        self.notices.setdefault(message, _entry(commit, message))

    def _state(self, commit: str) -> State | None:
        with suppress(LoopError):
            return state_in(self._git.file(commit, LOOP_FILE) or "")
        return None

    def walk(self, commits: list[Logged]) -> None:
        if not commits:
            return
        anchor = commits[0].parents[0]  # the newest commit that is accounted for
        is_in_a_loop = self._state(anchor) or self._state(commits[-1].sha)
        if not is_in_a_loop and all(commit.iteration is None for commit in commits):
            self._notice(commits[-1], "the range holds no loop commits, so nothing was audited")
            return
        self._walk_from(anchor, commits)
        self._judge_last_merge(commits[-1])

    def _walk_from(self, anchor: str, commits: list[Logged]) -> None:
        before = self._state(anchor)
        if before:
            self._seen[before.id] = {row.iteration for row in before.history if row.has_commit}
        others: list[Logged] = []
        for commit in commits:
            if commit.iteration is None:
                others.append(commit)
                continue
            before_the_unit = _before_the_unit(commit, others)
            self._account_for(anchor, before_the_unit)
            base = before_the_unit[-1].sha if before_the_unit else anchor
            self._check(commit, commit.iteration, self._scored_from(commit, base))
            self.checked += 1
            if trailers.VERIFIED in commit.trailers:
                self._untested = None
            anchor = commit.sha
            others = []
        self._account_for(anchor, others)

    def _judge_last_merge(self, tip: Logged) -> None:
        if self._untested:
            merge = self._untested
            self._notice(merge, f"{merge.sha[:8]} merges other work into the loop, and that tree is untested")
        for theirs, paths in self._conflicts.items():
            marked = merging.still_marked(self._git, tip.sha, paths, theirs)
            if marked:
                self._problem(tip, f"conflict markers remain in {first_few(marked)}")

    def _is_trusted(self, commit: str) -> bool:
        is_a_commit = commit.isalnum() and self._git.resolve(f"{commit}^{{commit}}") == commit
        return is_a_commit and not self._git("rev-list", "-1", commit, "--not", *self._trusted)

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
                self._problem(commit, f"a secret stays in the history: {finding}", finding)
            anchor = commit.sha
            loose = []
        for commit in loose:
            self._problem(commit, "was added outside the engine, and no unit scored it")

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
            self._problem(merge, "merges a history that has nothing in common with the base")
        elif side:
            self._walk_from(side[0].parents[0], side)
        self._untested = merge

    def _template(self, name: str) -> Risk:
        if name not in self._catalog.entries["template"]:
            return Risk()
        if name not in self._templates:
            self._templates[name] = self._catalog.template(name).template
        return self._templates[name]

    def _check(self, commit: Logged, iteration: int, base: str) -> None:
        state = self._state(commit.sha)
        template = self._template(state.graph.name) if state else Risk()
        policy = settings.policy(self._settings, template)
        required = (*self._settings.contracts, *template.contracts)
        contracts = required + state.contracts if state else required
        edition = _edition(state, iteration)
        # Only a run could show this, so it is taken from the sealed trailer.
        old_tests = commit.trailers.get(trailers.OLD_TESTS)
        found = diff_scan.of_range(self._git, base, commit.sha, policy, contracts, edition, old_tests == "pass")
        findings = list(found.findings)
        if old_tests == "fail":
            findings += weigh([Finding(risk.OLD_TEST_FAILS, "an edited test fails as it was", ())], policy)
            findings.sort(key=lambda finding: -finding.score)
        if old_tests and any(finding.rule in ("test-weakened", risk.OLD_TEST_FAILS) for finding in findings):
            self._notice(commit, f"iteration {iteration}: tests were edited, and the old ones gave `{old_tests}`")
        if state is None:
            self._problem(commit, "has loop trailers but no loop state, so the engine did not make it")
        else:
            row = self._own_row(commit, iteration, state)
            if row:
                self._check_unchanged(commit, base, row, found.patch)
                self._notice_terms(commit, row)
            self._notice_loosening(commit, state, policy, required)
        self._check_score(commit, findings)

    def _own_row(self, commit: Logged, iteration: int, state: State) -> Row | None:
        seen = self._seen.setdefault(state.id, set())
        rows = {row.iteration: row for row in state.history if row.has_commit}
        missing = sorted(rows.keys() - seen - {iteration})
        if missing:
            numbers = [str(number) for number in missing]
            self._problem(commit, f"iterations are missing before it: {first_few(numbers)}")
        if iteration in seen or iteration not in rows:
            self._problem(commit, f"was added outside the engine: iteration {iteration} is not its own")
            return None
        seen.update(rows)
        return rows[iteration]

    def _check_unchanged(self, commit: Logged, base: str, row: Row, patch: str) -> None:
        trees = trailers.trees(self._git.content(base), self._git.content(commit.sha))
        was_rebased = trees.partition("..")[0] != row.trees.partition("..")[0]
        if trees != row.trees and not (was_rebased and patch == row.patch):
            self._problem(commit, "was changed outside the engine: its diff is not the one that was scored")
        elif was_rebased and trailers.VERIFIED in commit.trailers:
            self._notice(commit, f"iteration {row.iteration} was rebased, so its tree is untested")
        if trailers.seal(commit.trailers) != row.seal:
            self._problem(commit, "was changed outside the engine: its trailers are not the ones that were written")

    def _notice_terms(self, commit: Logged, row: Row) -> None:
        if row.edition != risk.EDITION:
            self._notice(commit, f"scored under edition {row.edition} of the rules; this is edition {risk.EDITION}")
        for name in row.granted:
            self._notice(commit, f"iteration {row.iteration}: passed under the grant of `{name}`")

    def _notice_loosening(self, commit: Logged, state: State, policy: risk.Policy, contracts: Sequence[str]) -> None:
        for change in risk.loosening(self._bar, state.preset, contracts, state.contracts):
            self._notice(commit, f"against the base: {change}")
        if is_looser(state.policy, policy):
            self._notice(commit, "against the base: weights or findings loosened")
        for remark in state.remarks:
            if remark.ref is None:
                self._notice(commit, f"iteration {remark.iteration}: {remark.text}")

    def _check_score(self, commit: Logged, findings: Sequence[Finding]) -> None:
        stated = commit.score(trailers.ACTUAL)
        derived = risk.highest(findings, commit.score(trailers.DECLARED))
        worst = next(iter(findings), None)
        if derived > stated:
            self._problem(commit, f"its trailers understate the diff: {stated}, not {derived}. {worst or ''}", worst)
        own_preset = commit.trailers.get(trailers.THRESHOLD, "").partition(" ")[0]
        bar = next(preset for preset in risk.PRESETS if preset in (own_preset, self._bar))
        score = max(stated, derived)
        if not risk.blocks(score, bar) or _was_approved(commit):
            return
        message = f"scores {score}, which blocks under {bar}, and has no approval"
        if bar != own_preset:
            message += f"; the loop ran under {own_preset}, which `preset` at the base could allow"
        self._problem(commit, message, worst)


def _edition(state: State | None, iteration: int) -> int:
    """That of the rules which a commit was written under. Within a loop it never falls."""
    rows = state.history if state else ()
    editions = [row.edition for row in rows if row.has_commit and row.iteration <= iteration]
    return max(editions, default=risk.EDITION)


def _before_the_unit(commit: Logged, others: list[Logged]) -> list[Logged]:
    """Of the commits since the last unit, those that this one's diff does not cover."""
    stated = commit.trailers.get(trailers.BASE)
    if not stated:
        return others
    shas = [other.sha for other in others]
    if stated not in shas:  # it is the last unit's commit, or a rebase has left the name stale
        return []
    return others[: shas.index(stated) + 1]


def _was_approved(commit: Logged) -> bool:
    was_asked = commit.trailers.get(trailers.DECISION, "").startswith("blocking")
    return was_asked and bool(commit.trailers.get(trailers.APPROVED))
