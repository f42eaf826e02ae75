"""Finding out what a unit, or any range of commits, has changed."""

import os
from collections.abc import Iterator, Mapping, Sequence

from geneseed_loop.engine.events import Assessment
from geneseed_loop.engine.risk import Finding, Policy
from geneseed_loop.engine.state import State
from geneseed_loop.git.command import Git, GitError, nul_joined
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.left_out import is_by_product
from geneseed_loop.git.locate import LOOP_FILE
from geneseed_loop.git.worktree import Worktree
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rules import secret
from geneseed_loop.signals.scan import scan
from geneseed_loop.signals.scope import Scope
from geneseed_loop.store.local import Local

Numstat = Mapping[str, tuple[int, int]]


def of_range(git: Git, old: str, new: str, policy: Policy, contracts: Sequence[str]) -> Assessment:
    diff = Diff(git, old, new)
    with diff.fingerprinting() as fingerprint:
        return Assessment(tuple(scan(diff, diff.read, policy, contracts)), fingerprint())


def of_unit(worktree: Worktree, state: State, local: Local, piped: Numstat) -> Assessment:
    git, snapshot, base = worktree.git, worktree.current(), local.base
    diff = Diff(git, base, snapshot.tree)
    in_diff = diff.paths()
    extra = secrets_in_commits(git, base, snapshot.head)
    reason = "it was left out, but someone committed it, so it is in the branch's history"
    extra += [Finding("outside-write-set", reason, (path,)) for path in snapshot.committed if not is_by_product(path)]
    reason = "an untracked file from before the loop is gone"
    extra += [Finding("file-removed", reason, (path,)) for path in worktree.left_out.missing() if path not in in_diff]
    if ignore_files := {path for path in in_diff if path.rpartition("/")[2] == ".gitignore"}:
        extra += _hidden(git, base, ignore_files, local.unit_began)
    left_out = {LOOP_FILE, *snapshot.left_out}
    rows = {path: row for path, row in piped.items() if path not in left_out and not is_by_product(path)}
    scope = Scope(state.unit.claims, lambda tree: set(git.changed(base, tree)))
    with diff.fingerprinting() as fingerprint:
        findings = scan(_with_piped(diff, rows), diff.read, state.policy, state.contracts, scope, extra)
        return Assessment(tuple(findings), fingerprint())


def _with_piped(diff: Diff, rows: dict[str, tuple[int, int]]) -> Iterator[Change]:
    """Rows that a caller piped in can raise a count or add a file, and nothing else."""

    def raised(change: Change) -> Change:
        added, deleted = rows.pop(change.path, (0, 0))
        change.added, change.deleted = max(change.added, added), max(change.deleted, deleted)
        return change

    yield from map(raised, diff)
    yield from (raised(Change(path, path)) for path in list(rows))


def secrets_in_commits(git: Git, base: str, head: str) -> list[Finding]:
    """A secret that someone committed stays in the history, whatever the tree holds now."""
    if base == head:
        return []
    commits = git("rev-list", "--first-parent", "--no-merges", "--min-parents=1", f"{base}..{head}").split()
    return [
        finding._replace(reason=f"in commit {commit[:8]}: {finding.reason}")
        for commit in commits
        for change in Diff(git, f"{commit}^", commit)
        for finding in secret.findings(change)
    ]


def _hidden(git: Git, base: str, ignore_files: set[str], began: int) -> Iterator[Finding]:
    """Files made in this unit that only one of its new ignore rules keeps out of the diff."""
    ignored = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    made = [
        path
        for path in ignored
        if not is_by_product(path.rstrip("/")) and os.lstat(f"{git.root}/{path}").st_ctime_ns >= began
    ]
    try:
        matches = git.fields("check-ignore", "-v", "-z", "--stdin", feed=nul_joined(f"./{path}" for path in made))
    except GitError:  # it fails where nothing matches
        return
    old_rules = {source: (git.file(base, source) or "").splitlines() for source in ignore_files}
    for source, line, rule, path in zip(*[iter(matches)] * 4, strict=True):
        if source in old_rules and rule not in old_rules[source]:
            reason = f"the new ignore rule `{rule}` hides {path.removeprefix('./')}, made in this unit"
            yield Finding("guardrail", reason, (source,), int(line))
