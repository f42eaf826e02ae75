"""Reading a diff with every rule: a unit's, or that of any range of commits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from copy import copy
from typing import TYPE_CHECKING

from geneseed_loop.engine.facts import Assessment
from geneseed_loop.engine.risk import EDITION, RESHAPE, Finding, Policy
from geneseed_loop.git.by_products import is_by_product
from geneseed_loop.git.command import Git
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.fingerprint import fingerprinting
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.git.surroundings import Around
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.novelty import Novelty
from geneseed_loop.signals.paths import may_hold_tests
from geneseed_loop.signals.scan import Meanwhile, scan
from geneseed_loop.signals.scope import Scope
from geneseed_loop.signals.tests import cases_in

if TYPE_CHECKING:
    from geneseed_loop.evidence.scene import Scene

MANY_FILES = 20  # from so many, a diff is worth more than one core


def findings_between(git: Git, old: str, new: str, policy: Policy, contracts: Sequence[str]) -> list[Finding]:
    diff = Diff(git, old, new)
    diff.keep()
    return scan(diff, diff.read, policy, contracts, surroundings=Around(diff), meanwhile=_other_cores(diff))


def of_range(
    git: Git,
    old: str,
    new: str,
    policy: Policy,
    contracts: Sequence[str],
    edition: int = EDITION,
    old_tests_pass: bool = False,
) -> Assessment:
    # The first edition read LFS, UTF-16 and binary files as git does.
    diff = Diff(git, old, new, by_content=edition >= 2)
    with _fingerprinting(diff) as fingerprint:
        diff.keep()
        findings = scan(
            diff,
            diff.read,
            policy,
            contracts,
            surroundings=Around(diff),
            edition=edition,
            old_tests_pass=old_tests_pass,
            meanwhile=_other_cores(diff),
        )
        return Assessment(tuple(findings), fingerprint())


def of_unit(scene: "Scene", beyond_the_diff: Sequence[Finding], old_tests_pass: bool) -> Assessment:
    git = scene.git
    state = scene.state
    base = scene.local.diff_base
    diff = Diff(git, base, scene.snapshot.tree)
    scope = Scope(state.unit.claims, lambda tree: set(git.changed(base, tree)), state.unit.by_hand)
    novelty = Novelty()
    with _fingerprinting(diff) as fingerprint:
        diff.keep()
        if old_tests_pass:
            beyond_the_diff = list(_with_rewritten_tests_marked(beyond_the_diff, diff))
        changes = novelty.watching(_raised_by_piped_rows(diff, scene))
        findings = scan(
            changes,
            diff.read,
            state.policy,
            state.contracts,
            scope,
            beyond_the_diff,
            Around(diff),
            old_tests_pass=old_tests_pass,
            meanwhile=_other_cores(diff),
        )
        patch = fingerprint()
    has_reproduction = bool(state.debts or state.unit.debts)
    if has_reproduction or not state.main_check:
        return Assessment(tuple(findings), patch)
    return Assessment(tuple(findings), patch, novelty.remarks)


def _other_cores(diff: Diff) -> Meanwhile | None:
    if len(diff.entries) < MANY_FILES:
        return None
    from geneseed_loop.execute import forked

    return forked.meanwhile


def _fingerprinting(diff: Diff) -> AbstractContextManager[Callable[[], str]]:
    """For a large diff it gets a fork of its own, as its thread would keep the rules from theirs."""
    if len(diff.entries) < MANY_FILES:
        return fingerprinting(diff)
    from geneseed_loop.execute import forked

    def work() -> str:
        with fingerprinting(diff) as fingerprint:
            return fingerprint()

    return forked.meanwhile(work)


def _with_rewritten_tests_marked(findings: Sequence[Finding], diff: Diff) -> Iterator[Finding]:
    """A run misses a test whose name has left its file. Whether it was merged or is gone, the parser tells."""
    if not findings:
        return
    titles = [title for change in diff for title in _lost_titles(change)]
    for finding in findings:
        if _is_explained_by(titles, finding):
            finding = finding._replace(action=RESHAPE)
        yield finding


def _is_explained_by(lost_titles: Sequence[str], finding: Finding) -> bool:
    from geneseed_loop.evidence.failed_tests import title_of

    if finding.missing_test:
        return title_of(finding.missing_test) in lost_titles
    return 0 < finding.missing_count <= len(lost_titles)


def _lost_titles(change: Change) -> set[str]:
    if not may_hold_tests(change.old_path, change.old):
        return set()
    old = cases_in(change.old_path, change.old)
    new = cases_in(change.path, change.new)
    if old is None or new is None:
        return set()
    return {test.title for test in old.values()} - {test.title for test in new.values()}


def _raised_by_piped_rows(diff: Diff, scene: "Scene") -> Iterator[Change]:
    """Rows that a caller piped in can raise a count or add a file, and nothing else."""
    left_out = {LOOP_FILE, *scene.snapshot.left_out}
    rows = {path: row for path, row in scene.piped.items() if path not in left_out and not is_by_product(path)}

    def raised(change: Change) -> Change:
        if change.path not in rows:
            return change
        change = copy(change)  # the diff keeps its own
        change.piped_added, change.piped_deleted = rows.pop(change.path)
        change.added = max(change.added, change.piped_added)
        change.deleted = max(change.deleted, change.piped_deleted)
        return change

    yield from map(raised, diff)
    for path in list(rows):
        yield raised(Change(path, path))
