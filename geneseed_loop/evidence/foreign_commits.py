"""What anyone but the engine has committed since the unit's base."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from geneseed_loop.engine.facts import ForeignCommits, NeedForeignCommits
from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import base_branch
from geneseed_loop.git.command import Git
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.names import LOOP_FILE, OTHER_BRANCHES
from geneseed_loop.signals.rules import secret
from geneseed_loop.signals.secret import first_in


def find(need: NeedForeignCommits, scene: Scene) -> ForeignCommits:
    git = scene.git
    base = scene.local.base
    head = scene.snapshot.head
    if head == base:
        return ForeignCommits(base)
    if scene.local.scored_from:
        return ForeignCommits(scene.local.scored_from, hold_a_merge=True)
    in_all = git("rev-list", "--count", f"{base}..{head}")
    made_here = git("rev-list", "--count", "--no-merges", f"{base}..{head}", "--not", *OTHER_BRANCHES)
    secrets = secrets_since(git, base, head, scene.state.base_branch)
    return ForeignCommits(base, hold_a_merge=made_here != in_all, hold_a_secret=bool(secrets))


def secrets_since(git: Git, base: str, head: str, started_from: str) -> list[Finding]:
    if base == head:
        return []
    return secrets_in_commits(git, base, head, base_branch.tips(git, started_from))


def secrets_in_commits(git: Git, base: str, head: str, trusted: Sequence[str]) -> list[Finding]:
    """A secret that someone committed stays in the history, whatever the tree holds now."""
    span = ("rev-list", "--min-parents=1", f"{base}..{head}")
    own = git(*span, "--first-parent").split()
    merged_in = git(*span, "--not", *trusted).split()
    return [
        finding._replace(reason=f"in commit {commit[:8]}: {finding.reason}")
        for commit in unique(*own, *merged_in)
        for finding in _secrets_in(git, commit)
    ]


@lru_cache(maxsize=1024)  # one turn may ask for the verdict, and again before it pushes
def _secrets_in(git: Git, commit: str) -> tuple[Finding, ...]:
    findings = []
    stored = git("cat-file", "commit", commit)
    what = first_in(stored)
    if what:
        findings.append(Finding(secret.RULE.name, f"its message holds {what}; reword it and revoke that", ()))
    header = stored.partition("\n\n")[0]
    if header.count("\nparent ") > 1:
        return tuple(findings)
    parent = f"{commit}^"
    for change in chain(Diff(git, parent, commit), Diff(git, parent, commit, only=[LOOP_FILE])):
        findings += secret.findings(change)
    return tuple(findings)
