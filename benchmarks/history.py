"""The share of all real commits that block under `balanced`, by rule.

usage: python benchmarks/history.py FOLDER_OF_CLONES [--commits 200] [--skip 0] [--show [RULE]]
"""

import argparse
from collections import Counter
from pathlib import Path

from geneseed_loop.engine import risk
from geneseed_loop.evidence import diff_scan
from geneseed_loop.git.command import Git, GitError

SCORED = "commits"
BLOCKED = "blocked"


def count(clone, args):
    """How many of a clone's commits were scored, how many block, and how many each rule blocks."""
    git = Git(str(clone))
    counts = Counter()
    recent = ("--no-merges", "--min-parents=1", f"-{args.commits}", f"--skip={args.skip}", "HEAD")
    for commit in git("rev-list", *recent).split():
        try:
            findings = diff_scan.findings_between(git, f"{commit}^", commit, risk.Policy(), ())
        except GitError:  # the clone lacks one of its files
            continue
        blocking = [finding for finding in findings if risk.blocks(finding.score, "balanced")]
        counts[SCORED] += 1
        if blocking:
            counts[BLOCKED] += 1
        counts.update({finding.rule for finding in blocking})
        for finding in risk.abridge(blocking):
            if args.show in ("all", finding.rule):
                print(clone.name, commit[:10], finding)
    return counts


def show(name, counts, columns):
    shares = [f"{counts[column] / max(counts[SCORED], 1):.1%}" for column in columns]
    print(f"| {name} | {counts[SCORED]} | {' | '.join(shares)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--skip", type=int, default=0, help="pass over this many newer commits")
    parser.add_argument("--show", nargs="?", const="all", metavar="RULE", help="print the blocking findings")
    args = parser.parse_args()
    clones = sorted(path for path in args.folder.iterdir() if path.is_dir())
    by_clone = {clone.name: count(clone, args) for clone in clones}
    total = sum(by_clone.values(), Counter())
    columns = [name for name, _ in total.most_common() if name != SCORED]
    print(f"| repository | {SCORED} | {' | '.join(columns)} |")
    print("|---|---|" + "---|" * len(columns))
    for name, counts in by_clone.items():
        show(name, counts, columns)
    show("all", total, columns)


if __name__ == "__main__":
    main()
