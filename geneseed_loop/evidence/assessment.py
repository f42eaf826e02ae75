"""The findings of a unit: those of its diff, and those that no diff shows."""

import json
import os
from collections.abc import Iterator
from functools import cached_property

from geneseed_loop import disk
from geneseed_loop.engine.facts import Assessment, NeedAssessment, NeedNamedButHidden
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import EDITION, Finding
from geneseed_loop.evidence import named_but_hidden
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import is_by_product
from geneseed_loop.git.command import Git, GitError, nul_joined
from geneseed_loop.store import codec, whole_findings


class _Paths:
    """Those of the unit's diff. Git is asked only once one is in question, which in most units none is."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def __contains__(self, path: str) -> bool:
        return path in self._exactly

    @cached_property
    def _exactly(self) -> set[str]:
        return set(self._scene.git.changed(self._scene.local.diff_base, self._scene.snapshot.tree))

    def named(self, name: str) -> list[str]:
        snapshot = self._scene.snapshot
        candidates = snapshot.changed if snapshot.head == self._scene.local.diff_base else self._exactly
        return [path for path in candidates if path.rpartition("/")[2] == name and path in self]


def find(need: NeedAssessment, scene: Scene) -> Assessment:
    paths = _Paths(scene)
    beyond_the_diff = [
        *need.from_checks,
        *_left_out_but_committed(scene),
        *_earlier_files_gone(scene, paths),
        *_users_own_content(scene, paths),
        *_named_but_hidden(scene),
        *_conflicts_passed_over(scene, paths),
        *_hidden_by_new_rules(scene, paths),
    ]
    return _scanned_once(scene, beyond_the_diff, need.old_tests_pass)


def _scanned_once(scene: Scene, beyond_the_diff: list[Finding], old_tests_pass: bool) -> Assessment:
    """What was found for the reviewer holds for the score, if nothing that it rests on has changed."""
    state = scene.state
    diff = (scene.local.diff_base, scene.snapshot.head, scene.snapshot.tree, scene.piped)
    terms = (EDITION, state.policy, state.contracts, state.unit.claims, scene.local.checks)
    inputs = repr((diff, terms, beyond_the_diff, old_tests_pass))
    kept = json.loads(disk.read(scene.files.assessment) or "{}")
    if kept.get("inputs") == inputs:
        return codec.decode(Assessment, kept["assessment"])
    from geneseed_loop.evidence import diff_scan
    from geneseed_loop.evidence.foreign_commits import secrets_since

    secrets = secrets_since(scene.git, scene.local.base, scene.snapshot.head, state.base_branch)
    assessment = diff_scan.of_unit(scene, [*secrets, *beyond_the_diff], old_tests_pass)
    whole_findings.keep(scene.store, scene.snapshot.tree, assessment.findings)
    kept = {"inputs": inputs, "assessment": codec.encode(assessment)}
    disk.replace(scene.files.assessment, json.dumps(kept).encode())
    return assessment


def _left_out_but_committed(scene: Scene) -> Iterator[Finding]:
    reason = "it was left out, but someone committed it, so it is in the branch's history"
    for path in scene.snapshot.committed:
        if not is_by_product(path):
            yield Finding("outside-write-set", reason, (path,))


def _earlier_files_gone(scene: Scene, in_diff: _Paths) -> Iterator[Finding]:
    left_out = scene.worktree.left_out
    for path in left_out.missing():
        if path in in_diff:
            continue
        reason = "an untracked file from before the loop is gone"
        if not left_out.has_copy(path):
            reason += ", and there is no copy of it"
        yield Finding("file-removed", reason, (path,))


def _users_own_content(scene: Scene, in_diff: _Paths) -> Iterator[Finding]:
    """What a user has kept from git on purpose is neither committed nor lost without a word."""
    originals = scene.worktree.originals
    disturbed = originals.disturbed_edits()
    for edit in originals.edits():
        if edit in disturbed or edit.path in in_diff:
            reason = "an index flag hid your own edit of it, which would now be committed or lost"
            yield Finding("outside-write-set", reason, (edit.path,))
    for path in sorted(set(scene.snapshot.status.untracked)):
        if scene.worktree.left_out.was_ignored(path) and path in in_diff:
            yield Finding("outside-write-set", "it was ignored before the loop, and would now be committed", (path,))


def _named_but_hidden(scene: Scene) -> Iterator[Finding]:
    reason = "the card covers it, but it is ignored or left out, so it will not be committed"
    for path in named_but_hidden.find(NeedNamedButHidden(), scene):
        yield Finding("outside-write-set", reason, (path,))


def _conflicts_passed_over(scene: Scene, in_diff: _Paths) -> Iterator[Finding]:
    """One over a binary or a removed file has no markers, and leaves one side in place."""
    if scene.local.scored_from:  # a person has made the merge
        return
    covered = PathSet(scene.worktree.bounds().write_set if scene.state.conflicts else ())
    for path in scene.state.conflicts:
        if path not in in_diff and path not in covered:
            yield Finding("outside-write-set", "git could not merge it, and no card has settled it", (path,))


def _hidden_by_new_rules(scene: Scene, in_diff: _Paths) -> Iterator[Finding]:
    """Files made in this unit that only one of its new ignore rules keeps out of the diff."""
    old_rules = {}
    for path in in_diff.named(".gitignore"):
        old_text = scene.git.file(scene.local.diff_base, path) or ""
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
