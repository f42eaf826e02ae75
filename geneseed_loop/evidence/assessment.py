"""The findings of a unit's diff, or of any range of commits."""

import os
from collections.abc import Iterator, Sequence

from geneseed_loop.engine.facts import Assessment, NeedAssessment
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import EDITION, Finding, Policy
from geneseed_loop.evidence.foreign_commits import secrets_since
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import is_by_product
from geneseed_loop.git.command import Git, GitError, nul_joined
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.fingerprint import fingerprinting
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
    # The first edition read LFS, UTF-16 and binary files as git does.
    diff = Diff(git, old, new, by_content=edition >= 2)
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
        *secrets_since(git, base, scene.snapshot.head, state.base_branch),
        *_left_out_but_committed(scene),
        *_earlier_files_gone(scene, paths),
        *_users_own_content(scene, paths),
        *_named_but_hidden(scene),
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
    left_out = scene.worktree.left_out
    for path in left_out.missing():
        if path in in_diff:
            continue
        reason = "an untracked file from before the loop is gone"
        if not left_out.has_copy(path):
            reason += ", and there is no copy of it"
        yield Finding("file-removed", reason, (path,))


def _users_own_content(scene: Scene, in_diff: set[str]) -> Iterator[Finding]:
    """What a user has kept from git on purpose is neither committed nor lost without a word."""
    originals = scene.worktree.originals
    disturbed = originals.disturbed_edits()
    for edit in originals.edits():
        if edit in disturbed or edit.path in in_diff:
            reason = "an index flag hid your own edit of it, which would now be committed or lost"
            yield Finding("outside-write-set", reason, (edit.path,))
    for path in sorted(in_diff.intersection(scene.snapshot.status.untracked)):
        if scene.worktree.left_out.was_ignored(path):
            yield Finding("outside-write-set", "it was ignored before the loop, and would now be committed", (path,))


def _named_but_hidden(scene: Scene) -> Iterator[Finding]:
    """New files that a card aims at, and that no commit will hold. A build inside a card's folder is not among them."""
    snapshot = scene.snapshot
    covered = PathSet(scene.worktree.bounds().write_set)
    for path in snapshot.hidden:
        kept_out_as = snapshot.status.ignored_as(path) or path
        if path in covered and os.path.dirname(kept_out_as) not in covered:
            reason = "the card covers it, but it is ignored or left out, so it will not be committed"
            yield Finding("outside-write-set", reason, (path,))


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
