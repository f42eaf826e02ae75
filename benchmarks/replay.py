"""Real commits that change both source and tests, each as the one iteration of a `feature` loop.

usage: python benchmarks/replay.py CLONE COMMAND [--commits 20]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from geneseed_loop.git.command import Git
from geneseed_loop.signals.judges import is_test_material
from geneseed_loop.signals.paths import is_code

GIST = "Do what the commit did"


def loop(root, *args):
    command = [sys.executable, "-m", "geneseed_loop", *args]
    return json.loads(subprocess.run(command, cwd=root, capture_output=True, text=True).stdout)


def answer(root, outcome, *flags):
    return loop(root, "record", "--step", loop(root, "next")["step"], "--outcome", outcome, "--advance", *flags)


def commits_with_both(git):
    for commit in git("rev-list", "--no-merges", "--min-parents=1", "HEAD").split():
        paths = git.changed(f"{commit}^", commit)
        source = [path for path in paths if is_code(path) and not is_test_material(path)]
        if source and any(map(is_test_material, paths)):
            yield commit, paths


def walk(root, command, commit, paths):
    """What the reviewer is told, or None where the tests fail before or after the commit."""
    git = Git(root)
    git("checkout", "-q", "-B", "before", f"{commit}^")
    git("config", "user.name", "Benchmark")
    git("config", "user.email", "benchmark@example.invalid")
    started = loop(root, "init", "--title", GIST, "--requirement", GIST, "--graph", "feature", "--test", command)
    if started["status"] != "running":
        return None
    answer(root, "pass")
    answer(root, "more", "--card", json.dumps({"intent": GIST, "actions": ["logic"], "writeSet": paths}))
    git("apply", feed=git.raw("diff", "--binary", f"{commit}^", commit))
    step = answer(root, "pass")
    if step.get("node") != "review":
        return None
    return step.get("lookAt", [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("command")
    parser.add_argument("--commits", type=int, default=20)
    args = parser.parse_args()
    origin = Git(str(args.clone))
    counts = Counter()
    for commit, paths in commits_with_both(origin):
        with tempfile.TemporaryDirectory() as root:
            origin("clone", "-q", "--shared", ".", root)
            told = walk(root, args.command, commit, paths)
            trials = len(list(Path(root).glob(".git/loop/*/logs/*-trial-*")))
        if told is None:
            counts["passed over"] += 1
            continue
        flagged = any(line.startswith("old-test-fails") for line in told)
        counts.update(commits=1, flagged=int(flagged), runs=1 + trials)
        print(commit[:10], f"{1 + trials} runs", origin("log", "-1", "--format=%s", commit))
        for line in told:
            print("   ", line, flush=True)
        if counts["commits"] == args.commits:
            break
    print(dict(counts))


if __name__ == "__main__":
    main()
