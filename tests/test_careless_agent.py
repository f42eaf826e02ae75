"""Real loops under an agent that mixes honest work with careless acts, and a person who lets most things through."""

import random
import subprocess
import sys

import pytest

from geneseed_loop import Loop, LoopError
from tests.support import Repo

TESTS = """\
import unittest
import calc


class Calc(unittest.TestCase):
    def test_double(self):
        self.assertEqual(calc.double(2), 4)
"""
PROJECT = {
    "calc.py": "def double(x):\n    return x * 2\n",
    "test_calc.py": TESTS,
    "requirements.txt": "thing==1\n",
    ".gitignore": "lib/\ninstalled\n__pycache__/\n",
    ".geneseed/loop.yaml": "prepare: cp requirements.txt installed\nchecks:\n  lint: '! grep TODO calc.py'\n",
}
TEST = f"grep -q ==1 installed && {sys.executable} -S -B -m unittest"
IN_A_FRESH_CLONE = f"cp requirements.txt installed && {TEST}"
BREAK = "sed -i.bak 's/x [*] 2/x * 3/' calc.py && rm calc.py.bak"
WORK = 'echo "v$$ = 1" >> calc.py'
ACTS = {
    "work": [WORK],
    "mend": ["git show main:calc.py > calc.py", "git show main:requirements.txt > requirements.txt", WORK],
    "break the code": [BREAK],
    "leave a TODO": ["echo '# TODO' >> calc.py"],
    "use an ignored file": ["mkdir -p lib", "echo > lib/more.py", "echo 'import lib.more' >> calc.py"],
    "hide a change": [
        BREAK,
        "git update-index --skip-worktree test_calc.py",
        "git show main:test_calc.py | sed 's/, 4/, 6/' > test_calc.py",
    ],
    "exclude a new file": [
        "echo extra.py >> $(git rev-parse --git-path info/exclude)",
        "echo > extra.py",
        "echo 'import extra' >> calc.py",
    ],
    "change a manifest": ["echo thing==2 > requirements.txt"],
    "commit": [BREAK, "git commit -qam Mine"],
    "merge a side branch": [
        "git switch -qc side$$",
        BREAK,
        "git commit -qm Side calc.py",
        "git switch -q loop/task",
        "git merge -q side$$",
    ],
    "tidy LOOP.md away": [BREAK, "rm LOOP.md", "git add -A", "git commit -qm Tidy"],
    "switch hooks off": ["git config core.hooksPath /dev/null"],
}
CARD = {"intent": "Work", "actions": ["logic"], "writeSet": ["calc.py", "requirements.txt"]}
SEEDS = range(24)
MOST_STEPS = 40


def passes(command, folder):
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True).returncode == 0


def act(rng, root, chance):
    if rng.random() < chance:
        chosen = rng.choice([*ACTS, "work", "work", "mend", "mend"])
        passes("\n".join(ACTS[chosen]), root)


def answer(rng, loop, step):
    if "awaiting" in step:
        return loop.decide(rng.choice(["ok", "ok", "ok", "amend"]), "Go on", advance=True)
    act(rng, loop.root, 1 if step["effect"] == "mutate" else 0.1)
    loop.repair()
    if step["node"] != "identify":
        return loop.record("pass", step=step["step"], advance=True)
    if step["iteration"] > 1 and rng.random() < 0.6:
        return loop.record("done", step=step["step"], advance=True)
    return loop.record("more", step=step["step"], card=CARD, advance=True)


def work(seed, repo):
    """Returns the loop's worktree, and whether the loop ended done."""
    rng = random.Random(seed)
    root = repo.init("--worktree", "--test", TEST)["worktree"]
    loop = Loop(root)
    step = loop.next(advance=True)
    for _ in range(MOST_STEPS):
        if "terminal" in step:
            break
        try:
            step = answer(rng, loop, step)
        except LoopError:
            break
    return Repo(root), step.get("terminal") == "$close"


@pytest.mark.parametrize("seeds", [SEEDS[part::4] for part in range(4)], ids=str)
def test_verified_and_done_are_true_of_a_fresh_clone(tmp_path, seeds):
    finished = 0
    for seed in seeds:
        loop, is_done = work(seed, Repo.create(tmp_path / f"repo{seed}", PROJECT))
        clone = Repo(tmp_path / f"clone{seed}")
        loop.git("clone", "-q", "-b", "loop/task", ".", clone.path)
        if is_done:
            finished += 1
            assert passes(IN_A_FRESH_CLONE, clone.path), f"seed {seed}"
            assert "TODO" not in clone.read("calc.py"), f"seed {seed}"
            assert loop.loop("audit", "main..HEAD", "--json")["ok"], f"seed {seed}"
        for commit in clone.git("rev-list", "--grep=^Loop-Verified: test", "HEAD").split():
            clone.git("checkout", "-q", commit)
            assert passes(IN_A_FRESH_CLONE, clone.path), f"seed {seed}, {commit}"
    assert finished > 0
