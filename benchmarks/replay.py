"""The newest real commits that change code, each as the one iteration of a `feature` loop: its runs and its flags.

usage: python benchmarks/replay.py CLONE COMMAND [--commits 40]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.git.command import Git
from geneseed_loop.signals.judges import is_test_material
from geneseed_loop.signals.paths import is_code

GIST = "Do what the commit did"


class Iteration(NamedTuple):
    runs: int
    final_runs: int
    told: list  # to the reviewing agent, and then to the report


def loop(root, *args):
    command = [sys.executable, "-m", "geneseed_loop", *args]
    return json.loads(subprocess.run(command, cwd=root, capture_output=True, text=True).stdout)


def answer(root, outcome, *flags):
    return loop(root, "record", "--step", loop(root, "next")["step"], "--outcome", outcome, "--advance", *flags)


def runs_so_far(root):
    """Each leaves a log, in the worktree or out of it."""
    return len(list(Path(root).glob(".git/loop/*/logs/*-test.log")))


def kind_of(paths):
    has_tests = any(map(is_test_material, paths))
    has_source = any(is_code(path) and not is_test_material(path) for path in paths)
    if has_source and has_tests:
        return "both"
    if has_source:
        return "source"
    return "tests" if has_tests else None


def walk(root, command, commit, paths):
    """None where the tests fail before or after the commit."""
    git = Git(root)
    git("checkout", "-q", "-B", "before", f"{commit}^")
    git("config", "user.name", "Benchmark")
    git("config", "user.email", "benchmark@example.invalid")
    started = loop(root, "init", "--title", GIST, "--requirement", GIST, "--graph", "feature", "--test", command)
    if started["status"] != "running":
        return None
    answer(root, "pass")
    at_start = runs_so_far(root)
    answer(root, "more", "--card", json.dumps({"intent": GIST, "actions": ["logic"], "writeSet": paths}))
    git("apply", feed=git.raw("diff", "--binary", f"{commit}^", commit))
    step = answer(root, "pass")
    if step.get("node") != "review":
        return None
    if "awaiting" in answer(root, "pass"):
        loop(root, "decide", "--verdict", "ok")
    before_the_end = runs_so_far(root)
    answer(root, "done")
    end = answer(root, "pass")
    assert end.get("terminal") == "$close", end
    told = step.get("lookAt", [])
    told += [item["intent"] for item in end["summary"]["review"] if item["intent"].startswith("no new test")]
    return Iteration(before_the_end - at_start, runs_so_far(root) - before_the_end, told)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("command")
    parser.add_argument("--commits", type=int, default=40)
    args = parser.parse_args()
    origin = Git(str(args.clone))
    commits = Counter()
    runs = Counter()
    for commit in origin("rev-list", "--no-merges", "--min-parents=1", "HEAD").split():
        paths = origin.changed(f"{commit}^", commit)
        kind = kind_of(paths)
        if not kind:
            continue
        with tempfile.TemporaryDirectory() as root:
            origin("clone", "-q", "--shared", "--no-checkout", ".", root)
            iteration = walk(root, args.command, commit, paths)
        if iteration is None:
            commits["passed over"] += 1
            print(commit[:10], "passed over", flush=True)
            continue
        commits.update(["all", kind, "final proof"])
        runs.update({"all": iteration.runs, kind: iteration.runs, "final proof": iteration.final_runs})
        if any(line.startswith("old-test-fails") for line in iteration.told):
            commits["flagged"] += 1
        print(commit[:10], kind, f"{iteration.runs} runs", origin("log", "-1", "--format=%s", commit))
        for line in iteration.told:
            print("   ", line, flush=True)
        if commits["all"] == args.commits:
            break
    print("commits:", dict(commits))
    for kind, total in runs.items():
        print(f"{kind}: {total} runs, {total / commits[kind]:.2f} on average")


if __name__ == "__main__":
    main()
