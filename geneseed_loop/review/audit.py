"""Deriving every loop commit again from git alone."""

from collections.abc import Sequence
from contextlib import suppress

from geneseed_loop.catalog import settings
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Risk
from geneseed_loop.engine import risk, trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import Assessment
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import State
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.evidence import assess
from geneseed_loop.git import history
from geneseed_loop.git.command import OTHER_BRANCHES, Git
from geneseed_loop.git.history import Logged
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.review import ranges
from geneseed_loop.store import loop_file
from geneseed_loop.store.store import checkout_at


def audit(folder: str, spelled: str | None = None, preset: str | None = None) -> Reply:
    """With no range: the commits of HEAD that no branch but a loop's has."""
    git = Git(checkout_at(folder).root)
    trusted: Sequence[str] = OTHER_BRANCHES
    if spelled is None:
        own = git.maybe("rev-list", "--first-parent", "--min-parents=1", "HEAD", "--not", *trusted).split()
        if not own:
            raise LoopError(
                "HEAD has no commits of its own. Name a range, from before the loop began: `loop audit BASE..TIP`."
            )
        base = f"{own[-1]}^"
        # Some other branch, such as a backup, may hold the loop's first commits too.
        if git.file(base, LOOP_FILE) is not None and (first := history.newest_loop(git.root, base)[:1]):
            stated = first[0].trailers.get(trailers.BASE, "")
            base = stated if stated.isalnum() and git.is_ancestor(stated, "HEAD") else first[0].parents[0]
        span = ranges.resolve(git, base)
    else:
        span = ranges.resolve(git, spelled)
        trusted = (span.base,)
    commits = history.commits(git.root, f"{span.base}..{span.tip}")
    with ranges.catalog_at(git, span.base) as catalog:
        auditor = _Auditor(git, catalog, preset, trusted)
        auditor.walk(commits)
    return {
        "ok": not auditor.problems,
        "range": f"{span.base[:8]}..{span.tip[:8]}",
        "commits": sum(commit.iteration is not None for commit in commits),
        "problems": auditor.problems,
        "notices": list(auditor.notices.values()),
    }


class _Auditor:
    def __init__(self, git: Git, catalog: Catalog, preset: str | None, trusted: Sequence[str]) -> None:
        self._git, self._catalog, self._trusted = git, catalog, trusted
        self._settings = catalog.settings()
        self._bar = risk.parse_preset(preset or self._settings.preset)
        self._templates: dict[str, Risk] = {}
        self._seen: dict[str, list[int]] = {}
        self.problems: list[Reply] = []
        self.notices: dict[str, Reply] = {}

    def _entry(self, commit: Logged, message: str, finding: Finding | None = None) -> Reply:
        place = {"file": finding.files[0], "line": finding.line} if finding and finding.files else {}
        return {
            "commit": commit.sha,
            "subject": one_line(commit.subject),
            "message": one_line(message, 600),
            **place,
        }

    def _problem(self, commit: Logged, message: str, finding: Finding | None = None) -> None:
        self.problems.append(self._entry(commit, message, finding))

    def _notice(self, commit: Logged, message: str) -> None:
        self.notices.setdefault(message, self._entry(commit, message))

    def _state(self, commit: str) -> State | None:
        with suppress(LoopError):
            return loop_file.state_in(self._git.file(commit, LOOP_FILE) or "")
        return None

    def walk(self, commits: list[Logged]) -> None:
        if not commits or not commits[0].parents:
            return
        anchor = commits[0].parents[0]
        if before := self._state(anchor):
            self._seen[before.id] = [row.iteration for row in before.history if row.trees]
        elif all(commit.iteration is None for commit in commits) and not self._state(commits[-1].sha):
            self._notice(commits[-1], "the range holds no loop commits, so nothing was audited")
            return
        others: list[Logged] = []
        for commit in commits:
            if commit.iteration is None:
                others.append(commit)
                continue
            base = commit.parents[0]
            if stated := commit.trailers.get(trailers.BASE):
                # The unit's diff covers the commits since its base. A rebase leaves that name stale.
                earlier = [other.sha for other in others]
                others = others[: earlier.index(stated) + 1] if stated in earlier else []
                base = others[-1].sha if others else anchor
            self._account_for(anchor, others)
            self._check(commit, base)
            anchor, others = commit.sha, []
        self._account_for(anchor, others)

    def _account_for(self, anchor: str, commits: list[Logged]) -> None:
        """Commits that no unit covers must be clean merges of the base, or add up to nothing."""
        loose: list[Logged] = []
        for commit in commits:
            loose.append(commit)
            if len(loose) == 1 and self._is_clean_merge(commit):
                self._notice(commit, f"{commit.sha[:8]} merges the base into the loop")
            elif self._git.changed(anchor, commit.sha):
                continue
            for finding in assess.secrets_in_commits(self._git, anchor, commit.sha):
                self._problem(commit, f"a secret stays in the history: {finding}", finding)
            anchor, loose = commit.sha, []
        for commit in loose:
            self._problem(commit, "was added outside the engine, and no unit scored it")

    def _is_clean_merge(self, commit: Logged) -> bool:
        if len(commit.parents) != 2 or self._git("rev-list", "-1", commit.parents[1], "--not", *self._trusted):
            return False
        return not self._git("show", "--remerge-diff", "--no-show-signature", "--format=", "--name-only", commit.sha)

    def _template(self, name: str) -> Risk:
        if name not in self._templates:
            known = name in self._catalog.entries["template"]
            self._templates[name] = self._catalog.template(name).template if known else Risk()
        return self._templates[name]

    def _check(self, commit: Logged, base: str) -> None:
        state = self._state(commit.sha)
        template = self._template(state.graph.name if state else "")
        policy = settings.policy(self._settings, template)
        required = (*self._settings.contracts, *template.contracts)
        found = assess.of_range(self._git, base, commit.sha, policy, (*required, *(state.contracts if state else ())))
        if state is None:
            self._problem(commit, "has loop trailers but no loop state, so the engine did not make it")
        else:
            self._check_record(commit, base, state, found)
            for change in risk.loosening(self._bar, state.preset, required, state.contracts):
                self._notice(commit, f"against the base: {change}")
            if risk.is_looser(state.policy, policy):
                self._notice(commit, "against the base: weights or findings loosened")
            for remark in state.remarks:
                if remark.ref is None:
                    self._notice(commit, f"iteration {remark.iteration}: {remark.text}")
        self._check_risk(commit, found.findings)

    def _check_record(self, commit: Logged, base: str, state: State, found: Assessment) -> None:
        assert commit.iteration is not None
        seen = self._seen.setdefault(state.id, [])
        rows = {row.iteration: row for row in state.history if row.trees}
        if missing := sorted(rows.keys() - {*seen, commit.iteration}):
            self._problem(commit, f"iterations are missing before it: {first_few(list(map(str, missing)))}")
        if commit.iteration in seen or commit.iteration not in rows:
            self._problem(commit, f"was added outside the engine: iteration {commit.iteration} is not its own")
            return
        seen += [*missing, commit.iteration]
        row, actual = (
            rows[commit.iteration],
            trailers.trees(self._git.content(base), self._git.content(commit.sha)),
        )
        rebased = actual.partition("..")[0] != row.trees.partition("..")[0]
        if actual != row.trees and not (rebased and found.patch == row.patch):
            self._problem(commit, "was changed outside the engine: its diff is not the one that was scored")
        if trailers.seal(commit.trailers) != row.seal:
            self._problem(commit, "was changed outside the engine: its trailers are not the ones that were written")

    def _check_risk(self, commit: Logged, findings: Sequence[Finding]) -> None:
        stated = commit.score("Loop-Risk-Actual")
        derived = risk.highest(findings, commit.score("Loop-Risk-Declared"))
        worst = findings[0] if findings else None
        if derived > stated:
            self._problem(commit, f"its trailers understate the diff: {stated}, not {derived}. {worst or ''}", worst)
        own = commit.trailers.get("Loop-Threshold", "").partition(" ")[0]
        bar = next(preset for preset in risk.PRESETS if preset in (own, self._bar))
        asked = commit.trailers.get("Loop-Decision", "").startswith("blocking") and commit.trailers.get("Loop-Approved")
        if risk.decision(score := max(stated, derived), bar) == "blocking" and not asked:
            way_out = "" if bar == own else f"; the loop ran under {own}, which `preset` at the base could allow"
            self._problem(commit, f"scores {score}, which blocks under {bar}, and has no approval{way_out}", worst)
