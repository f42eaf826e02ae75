"""The findings of a unit's diff, or of any range of commits."""

import os
from collections.abc import Iterator, Sequence

from geneseed_loop.engine.facts import Assessment, NeedAssessment
from geneseed_loop.engine.risk import EDITION, Finding, Policy
from geneseed_loop.evidence.foreign_commits import secrets_in_commits
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.command import Git, GitError, nul_joined
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.fingerprint import fingerprinting
from geneseed_loop.git.left_out import is_by_product
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.git.surroundings import Around
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.scan import scan
from geneseed_loop.signals.scope import Scope


def findings_between(git: Git, old: str, new: str, policy: Policy, contracts: Sequence[str]) -> list[Finding]:
    diff = Diff(git, old, new)
    return scan(diff, diff.read, policy, contracts, surroundings=Around(diff))


def of_range(
    git: Git, old: str, new: str, policy: Policy, contracts: Sequence[str], edition: int = EDITION
) -> Assessment:
    diff = Diff(git, old, new)
    with fingerprinting(diff) as fingerprint:
        findings = scan(diff, diff.read, policy, contracts, surroundings=Around(diff), edition=edition)
        return Assessment(tuple(findings), fingerprint())


def find(need: NeedAssessment, scene: Scene) -> Assessment:
    git = scene.git
    state = scene.state
    base = scene.local.base
    diff = Diff(git, base, scene.snapshot.tree)
    paths = diff.paths()
    beyond_the_diff = [
        *need.from_checks,
        *secrets_in_commits(git, base, scene.snapshot.head),
        *_left_out_but_committed(scene),
        *_earlier_files_gone(scene, paths),
        *_hidden_by_new_rules(scene, paths),
    ]
    scope = Scope(state.unit.claims, lambda tree: set(git.changed(base, tree)))
    with fingerprinting(diff) as fingerprint:
        changes = _raised_by_piped_rows(diff, scene)
        findings = scan(changes, diff.read, state.policy, state.contracts, scope, beyond_the_diff, Around(diff))
        return Assessment(tuple(findings), fingerprint())


def _raised_by_piped_rows(diff: Diff, scene: Scene) -> Iterator[Change]:
    """Rows that a caller piped in can raise a count or add a file, and nothing else."""
    left_out = {LOOP_FILE, *scene.snapshot.left_out}
    rows = {path: row for path, row in scene.piped.items() if path not in left_out and not is_by_product(path)}

    def raised(change: Change) -> Change:
        change.piped_added, change.piped_deleted = rows.pop(change.path, (0, 0))
        change.added = max(change.added, change.piped_added)
        change.deleted = max(change.deleted, change.piped_deleted)
        return change

    yield from map(raised, diff)
    for path in list(rows):
        yield raised(Change(path, path))


def _left_out_but_committed(scene: Scene) -> Iterator[Finding]:
    reason = "it was left out, but someone committed it, so it is in the branch's history"
    for path in scene.snapshot.committed:
        if not is_by_product(path):
            yield Finding("outside-write-set", reason, (path,))


def _earlier_files_gone(scene: Scene, in_diff: set[str]) -> Iterator[Finding]:
    for path in scene.worktree.left_out.missing():
        if path not in in_diff:
            yield Finding("file-removed", "an untracked file from before the loop is gone", (path,))


def _hidden_by_new_rules(scene: Scene, in_diff: set[str]) -> Iterator[Finding]:
    """Files made in this unit that only one of its new ignore rules keeps out of the diff."""
    old_rules = {}
    for path in in_diff:
        if path.rpartition("/")[2] == ".gitignore":
            old_text = scene.git.file(scene.local.base, path) or ""
            old_rules[path] = old_text.splitlines()
    if not old_rules:
        return
    for source, line, rule, path in _ignore_rules_for(scene.git, _ignored_and_new(scene)):
        if source in old_rules and rule not in old_rules[source]:
            reason = f"the new ignore rule `{rule}` hides {path.removeprefix('./')}, made in this unit"
            yield Finding("guardrail", reason, (source,), int(line))


def _ignored_and_new(scene: Scene) -> Iterator[str]:
    git = scene.git
    for path in git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"):
        if is_by_product(path.rstrip("/")):
            continue
        if os.lstat(f"{git.root}/{path}").st_ctime_ns >= scene.local.unit_began:
            yield path


def _ignore_rules_for(git: Git, paths: Iterator[str]) -> list[list[str]]:
    """For each path: the file and line of the rule that ignores it, the rule, and the path."""
    try:
        fields = git.fields("check-ignore", "-v", "-z", "--stdin", feed=nul_joined(f"./{path}" for path in paths))
    except GitError:  # it fails where nothing matches
        return []
    return [fields[at : at + 4] for at in range(0, len(fields), 4)]
