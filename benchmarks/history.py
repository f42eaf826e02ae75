"""How often the rules beyond the three basic ones block real commits.

usage: python benchmarks/history.py FOLDER_OF_CLONES [--commits 200] [--skip 0] [--show]
"""

import argparse
from pathlib import Path

from geneseed_loop.engine import risk
from geneseed_loop.evidence import assess
from geneseed_loop.git.command import Git, GitError

BASIC = ("deleted-lines", "contract", "guardrail")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    parser.add_argument("--skip", type=int, default=0, help="pass over this many newer commits")
    parser.add_argument("--show", action="store_true", help="print each blocking finding")
    args = parser.parse_args()
    rows = []
    for clone in sorted(path for path in args.folder.iterdir() if path.is_dir()):
        git, scored, eligible, blocked = Git(str(clone)), 0, 0, 0
        recent = ("--no-merges", "--min-parents=1", f"-{args.commits}", f"--skip={args.skip}", "HEAD")
        for commit in git("rev-list", *recent).split():
            try:
                findings = assess.of_range(git, f"{commit}^", commit, risk.Policy(), ()).findings
            except GitError:  # the clone lacks one of its files
                continue
            scored += 1
            if any(finding.rule in BASIC for finding in findings):
                continue
            blocking = [finding for finding in findings if risk.decision(finding.score, "balanced") == "blocking"]
            eligible, blocked = eligible + 1, blocked + bool(blocking)
            for finding in blocking[:5] if args.show else ():
                print(clone.name, commit[:10], finding)
        rows.append((clone.name, scored, eligible, blocked))
    rows.append(("all", *(sum(row[column] for row in rows) for column in (1, 2, 3))))
    print("| repository | commits | let through by the basic rules | blocked by the others |\n|---|---|---|---|")
    for name, commits, eligible, blocked in rows:
        print(f"| {name} | {commits} | {eligible} | {blocked} ({blocked / max(eligible, 1):.1%}) |")


if __name__ == "__main__":
    main()
