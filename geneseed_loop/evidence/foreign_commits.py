"""What anyone but the engine has committed since the unit's base."""

from itertools import chain

from geneseed_loop.engine.facts import ForeignCommits, NeedForeignCommits
from geneseed_loop.engine.risk import Finding
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.command import Git
from geneseed_loop.git.names import LOOP_FILE, OTHER_BRANCHES


def find(need: NeedForeignCommits, scene: Scene) -> ForeignCommits:
    git = scene.git
    base = scene.local.base
    head = scene.snapshot.head
    if head == base:
        return ForeignCommits(base)
    in_all = git("rev-list", "--count", f"{base}..{head}")
    made_here = git("rev-list", "--count", "--no-merges", f"{base}..{head}", "--not", *OTHER_BRANCHES)
    secrets = secrets_in_commits(git, base, head)
    return ForeignCommits(base, hold_a_merge=made_here != in_all, hold_a_secret=bool(secrets))


def secrets_in_commits(git: Git, base: str, head: str) -> list[Finding]:
    """A secret that someone committed stays in the history, whatever the tree holds now."""
    if base == head:
        return []
    from geneseed_loop.git.diff import Diff
    from geneseed_loop.signals.rules import secret

    found = []
    commits = git("rev-list", "--first-parent", "--no-merges", "--min-parents=1", f"{base}..{head}")
    for commit in commits.split():
        parent = f"{commit}^"
        for change in chain(Diff(git, parent, commit), Diff(git, parent, commit, only=[LOOP_FILE])):
            for finding in secret.findings(change):
                found.append(finding._replace(reason=f"in commit {commit[:8]}: {finding.reason}"))
    return found
