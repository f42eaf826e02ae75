"""Scoring one loop commit again, and holding it to its trailers and to the state that it carries."""

from collections.abc import Sequence
from functools import cache

from geneseed_loop.catalog import settings
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Risk
from geneseed_loop.engine import risk, trailers
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.state import Row, State
from geneseed_loop.engine.text import first_few
from geneseed_loop.evidence import diff_scan
from geneseed_loop.git.command import Git
from geneseed_loop.git.history import Logged
from geneseed_loop.review.audit_report import AuditReport
from geneseed_loop.signals.weights import is_looser, weigh
from geneseed_loop.store.loop_commits import state_at, was_blocking


class UnitAudit:
    def __init__(self, git: Git, catalog: Catalog, preset: str | None, report: AuditReport) -> None:
        self._git = git
        self._content = cache(git.content)  # a commit is the next one's base
        self._catalog = catalog
        self._report = report
        self._settings = catalog.settings()
        self._bar = risk.parse_preset(preset or self._settings.preset)
        self._templates: dict[str, Risk] = {}
        self._seen: dict[str, set[int]] = {}  # the iterations met so far, for each loop

    def start_after(self, state: State) -> None:
        """For a range that begins in the middle of a loop, whose earlier iterations are then not missing."""
        self._seen[state.id] = {row.iteration for row in state.history if row.has_commit}

    def check(self, commit: Logged, iteration: int, base: str) -> None:
        """`base` is what its diff was scored from."""
        state = state_at(self._git, commit.sha)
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
            message = f"iteration {iteration}: tests were edited, and the old ones gave `{old_tests}`"
            self._report.notice(commit, message)

        if state is None:
            self._report.problem(commit, "has loop trailers but no loop state, so the engine did not make it")
        else:
            row = self._own_row(commit, iteration, state)
            if row:
                self._check_unchanged(commit, base, row, found.patch)
                self._notice_terms(commit, row)
            self._notice_loosening(commit, state, policy, required)
        self._check_score(commit, findings)

    def _template(self, name: str) -> Risk:
        if name not in self._catalog.entries["template"]:
            return Risk()
        if name not in self._templates:
            self._templates[name] = self._catalog.template(name).template
        return self._templates[name]

    def _own_row(self, commit: Logged, iteration: int, state: State) -> Row | None:
        seen = self._seen.setdefault(state.id, set())
        rows = {row.iteration: row for row in state.history if row.has_commit}
        missing = sorted(rows.keys() - seen - {iteration})
        if missing:
            numbers = [str(number) for number in missing]
            self._report.problem(commit, f"iterations are missing before it: {first_few(numbers)}")
        if iteration in seen or iteration not in rows:
            self._report.problem(commit, f"was added outside the engine: iteration {iteration} is not its own")
            return None
        seen.update(rows)
        return rows[iteration]

    def _check_unchanged(self, commit: Logged, base: str, row: Row, patch: str) -> None:
        trees = trailers.trees(self._content(base), self._content(commit.sha))
        was_rebased = trees.partition("..")[0] != row.start
        if trees != row.trees and not (was_rebased and patch == row.patch):
            self._report.problem(commit, "was changed outside the engine: its diff is not the one that was scored")
        elif was_rebased and trailers.VERIFIED in commit.trailers:
            self._report.notice(commit, f"iteration {row.iteration} was rebased, so its tree is untested")
        if trailers.seal(commit.trailers) != row.seal:
            message = "was changed outside the engine: its trailers are not the ones that were written"
            self._report.problem(commit, message)

    def _notice_terms(self, commit: Logged, row: Row) -> None:
        if row.edition != risk.EDITION:
            message = f"scored under edition {row.edition} of the rules; this is edition {risk.EDITION}"
            self._report.notice(commit, message)
        for name in row.granted:
            self._report.notice(commit, f"iteration {row.iteration}: passed under the grant of `{name}`")

    def _notice_loosening(self, commit: Logged, state: State, policy: risk.Policy, contracts: Sequence[str]) -> None:
        for change in risk.loosening(self._bar, state.preset, contracts, state.contracts):
            self._report.notice(commit, f"against the base: {change}")
        if is_looser(state.policy, policy):
            self._report.notice(commit, "against the base: weights or findings loosened")
        for remark in state.remarks:
            if remark.ref is None:
                self._report.notice(commit, f"iteration {remark.iteration}: {remark.text}")

    def _check_score(self, commit: Logged, findings: Sequence[Finding]) -> None:
        stated = commit.score(trailers.ACTUAL)
        derived = risk.highest(findings, commit.score(trailers.DECLARED))
        worst = next(iter(findings), None)
        if derived > stated:
            message = f"its trailers understate the diff: {stated}, not {derived}. {worst or ''}"
            self._report.problem(commit, message, worst)
        own_preset = commit.trailers.get(trailers.THRESHOLD, "").partition(" ")[0]
        bar = self._bar
        if own_preset in risk.PRESETS:
            bar = risk.stricter(bar, risk.parse_preset(own_preset))
        score = max(stated, derived)
        if not risk.blocks(score, bar) or _was_approved(commit):
            return
        message = f"scores {score}, which blocks under {bar}, and has no approval"
        if bar != own_preset:
            message += f"; the loop ran under {own_preset}, which `preset` at the base could allow"
        self._report.problem(commit, message, worst)


def _edition(state: State | None, iteration: int) -> int:
    """That of the rules which a commit was written under. Within a loop it never falls."""
    rows = state.history if state else ()
    editions = [row.edition for row in rows if row.has_commit and row.iteration <= iteration]
    return max(editions, default=risk.EDITION)


def _was_approved(commit: Logged) -> bool:
    return was_blocking(commit) and bool(commit.trailers.get(trailers.APPROVED))
