"""How often the rules beyond the three basic ones block real commits.

usage: python benchmarks/history.py FOLDER_OF_CLONES [--commits 200] [--skip 0] [--show]
"""

import argparse
from collections import Counter
from pathlib import Path

from geneseed_loop.engine import risk
from geneseed_loop.evidence import assessment
from geneseed_loop.git.command import Git, GitError

BASIC = ("deleted-lines", "contract", "guardrail")


def count(clone, args):
    """How many of a clone's commits were scored, were let through by the basic rules, and were then blocked."""
    git = Git(str(clone))
    counts = Counter()
    recent = ("--no-merges", "--min-parents=1", f"-{args.commits}", f"--skip={args.skip}", "HEAD")
    for commit in git("rev-list", *recent).split():
        try:
            findings = assessment.findings_between(git, f"{commit}^", commit, risk.Policy(), ())
        except GitError:  # the clone lacks one of its files
            continue
        counts["scored"] += 1
        if any(finding.rule in BASIC for finding in findings):
            continue
        counts["eligible"] += 1
        blocking = [finding for finding in findings if risk.decision(finding.score, "balanced") == "blocking"]
        if blocking:
            counts["blocked"] += 1
        if args.show:
            for finding in blocking[:5]:
                print(clone.name, commit[:10], finding)
    return counts


def show(name, counts):
    share = counts["blocked"] / max(counts["eligible"], 1)
    print(f"| {name} | {counts['scored']} | {counts['eligible']} | {counts['blocked']} ({share:.1%}) |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--skip", type=int, default=0, help="pass over this many newer commits")
    parser.add_argument("--show", action="store_true", help="print each blocking finding")
    args = parser.parse_args()
    clones = sorted(path for path in args.folder.iterdir() if path.is_dir())
    by_clone = {clone.name: count(clone, args) for clone in clones}
    print("| repository | commits | let through by the basic rules | blocked by the others |")
    print("|---|---|---|---|")
    for name, counts in by_clone.items():
        show(name, counts)
    show("all", sum(by_clone.values(), Counter()))


if __name__ == "__main__":
    main()
