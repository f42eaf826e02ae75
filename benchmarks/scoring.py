"""The time of `loop score --range` on real diffs of about 125 files and 9,000 lines.

usage: python benchmarks/scoring.py [FOLDER_OF_CLONES] [--ranges 5] [--rounds 7]

Without a folder, the ranges are from this repository's history.
"""

import argparse
import bisect
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench import BIN, YARDSTICK, medians, seconds, timed

from geneseed_loop.git.command import Git, GitError

FILES = 125
LINES = 9000  # added and deleted
LEEWAY = 1.5  # a range may be so many times larger or smaller, in files and in lines
LONGEST = 256  # commits in a range
SCORED = (0, 3)  # the statuses of a range that passes, and of one that blocks


class Range(NamedTuple):
    spelled: str
    files: int
    lines: int

    @property
    def size(self):
        return self.files / FILES * self.lines / LINES

    @property
    def fits(self):
        return all(1 / LEEWAY <= share <= LEEWAY for share in (self.files / FILES, self.lines / LINES))


def between(clone, base, tip):
    """A range of which the clone lacks a file counts as too large."""
    spelled = f"{base}..{tip}"
    try:
        summary = Git(str(clone))("diff", "--shortstat", spelled)
    except GitError:
        return Range(spelled, sys.maxsize, sys.maxsize)
    files, *lines = [int(number) for number in re.findall(r"\d+", summary)] or [0]
    return Range(spelled, files, sum(lines))


def ranges_of(clone) -> Iterator[Range]:
    """Newest first. Each ends where the one before it began."""
    commits = Git(str(clone))("log", "--first-parent", "--format=%h").split()
    while len(commits) > 1:
        tip, *bases = commits[:LONGEST]
        at = bisect.bisect(bases, 1, hi=len(bases) - 1, key=lambda base: between(clone, base, tip).size)
        found = between(clone, bases[at], tip)
        if found.fits:
            yield found
        commits = commits[at + 1 :]


def score(clone, spelled):
    done = subprocess.run([BIN / "loop", "score", "--range", spelled], cwd=clone, stdout=subprocess.DEVNULL)
    assert done.returncode in SCORED


def in_yardsticks(clone, spelled, rounds):
    """Of scoring the range, and of git's own diff."""
    yardstick, scoring, diffing = medians(
        timed(*YARDSTICK),
        lambda: seconds(lambda: score(clone, spelled)),
        timed("git", "diff", spelled, cwd=clone),
        rounds=rounds,
    )
    return scoring / yardstick, diffing / yardstick


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--ranges", type=int, default=5, help="of each clone")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    clones = [Path(__file__).resolve().parents[1]]
    if args.folder:
        clones = sorted(path for path in args.folder.iterdir() if path.is_dir())
    print("| repository | range | files | lines | `loop score --range`, in yardsticks | `git diff` |")
    print("|---|---|---|---|---|---|")
    times = []
    for clone in clones:
        for spelled, files, lines in islice(ranges_of(clone), args.ranges):
            scoring, diffing = in_yardsticks(clone, spelled, args.rounds)
            times.append((scoring, diffing))
            print(f"| {clone.name} | {spelled} | {files} | {lines} | {scoring:.1f} | {diffing:.1f} |", flush=True)
    if not times:
        raise SystemExit("No range of that size was found. If a clone is shallow: `git fetch --unshallow`.")
    scoring, diffing = map(statistics.median, zip(*times, strict=True))
    print(f"| median | | | | {scoring:.1f} | {diffing:.1f} |")


if __name__ == "__main__":
    main()
