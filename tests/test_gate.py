"""The git gate."""

import random

import pytest

from geneseed_loop.gate import gate
from tests.support import Repo, cli


def decision(repo, line):
    return repo.loop("gate", "--command", line)["decision"]


@pytest.fixture
def pending(repo):
    """A loop whose scored commit is left to the caller."""
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    repo.commit_line = f"git commit -F {repo.loop('score', '--diff', '--no-commit')['message_file']}"
    return repo


@pytest.fixture
def beside(repo):
    """The first checkout, with a loop in a worktree beside it."""
    Repo(repo.init("--worktree", "--test", "true")["worktree"]).iterate()
    return repo


def test_the_exempt_form_is_allowed_whole_and_in_parts(pending):
    add, commit, push = "git add -A", pending.commit_line, "git push -u origin HEAD:loop/task"
    for parts in ([add, commit, push], [add, commit], [add], [commit], [push], [push.replace("-u ", "")]):
        assert decision(pending, " && ".join(parts)) == "allow"


def test_nothing_near_the_exempt_form_is_allowed(pending):
    commit = pending.commit_line
    lines = [f"{prefix}{commit}" for prefix in ("cd . && ", "X=1 ", "true\n", "true & ", "git add . && ", "true; ")]
    lines += [f"{commit}{suffix}" for suffix in (" --amend", " -n", " > log", " | cat", " && ls", "*", " $(ls)", "\n")]
    lines += [commit.replace("git", f"git {option}", 1) for option in ("-C .", "-c a=b")]
    lines += ["git commit -m x", "git commit -F other", "git push", "git push origin loop/task"]
    pushes = [
        "'HEAD:loop/task'",
        "+HEAD:loop/task",
        ":loop/task",
        "HEAD:loop/other",
        "HEAD:loop/task --force",
    ]
    pushes += ["--all", "--mirror", "--tags", "--delete loop/task"]
    pushes += [f"HEAD:{shared}" for shared in ("main", "master", "develop", "development", "release/1", "hotfix/x")]
    lines += [f"git push origin {push}" for push in pushes] + ["git push https://example.invalid/x HEAD:loop/task"]
    assert [line for line in lines if decision(pending, line) != "ask"] == []


def test_the_exempt_form_asks_when_it_would_do_harm(pending):
    pending.write({"__pycache__/x.pyc": "x"})
    assert decision(pending, "git add -A") == "ask"
    pending.write({"__pycache__/x.pyc": None})
    pending.loop("score", "--diff")
    assert decision(pending, pending.commit_line) == "ask"
    pending.block()
    assert decision(pending, "git push origin HEAD:loop/task") == "ask"
    pending.decide("ok"), pending.answer("done")
    pending.write({"LOOP.md": None})
    assert decision(pending, f"git add -A && {pending.commit_line}") == "ask"


ASKS = """
g'i't "commit" -m x
/usr/bin/git --no-pager commit -m x
env A=1 timeout 5 git push
bash -lc 'git commit -m x'
eval "git push"
echo $(git commit -m x)
echo "git push" | sh
if true; then git push; fi
ls | xargs git commit -m
G=git; $G push
git ci -m x
git -c alias.up=push up
git cherry-pick abc
loop decide --verdict ok
geneseed loop close
python3 -m geneseed_loop resume
uv run loop -C . rewind 1
git reset --hard
git reset HEAD~1
git checkout -- .
git restore app.txt
git clean -fd
git stash
git restore src/App-Shell.tsx
git merge main
git pull --rebase
git reset main
git diff | git apply -R
cd / && ls; cd - && git checkout -- .
pushd / && popd && git reset --hard
uv run --project . loop decide --verdict ok
uv tool run --from geneseed-loop loop close
git -C . rm LOOP.md
git switch main
echo x >> LOOP.md
sed -i s/a/b/ ./LOOP.md
rm LOOP.*
git rm LOOP.md
cp x .geneseed/loop.yaml
cd .geneseed && tee loop.yaml
rm -r .git/loop
"""
PASSES = """
grep "git push" README.md
echo git commit; # git push
git status && git diff HEAD -- LOOP.md
git log --grep=commit
git add app.txt
git stash list
git clean -n
git restore --staged app.txt
git merge --abort
git reset app.txt
git commit --help
cat LOOP.md > /dev/null 2>&1
sed -n 1p LOOP.md
cp LOOP.md ../copy.md
rm -rf build
loop record --outcome pass --note "do not loop decide or git push"
loop status
"""


def test_in_a_loop_the_line_is_parsed_not_searched(repo):
    repo.init()
    repo.git("config", "alias.ci", "commit")
    asks, passes = ASKS.strip().split("\n"), PASSES.strip().split("\n")
    assert [line for line in (*asks, "sh <<END\ngit push\nEND") if decision(repo, line) != "ask"] == []
    assert [line for line in (*passes, "cat > notes <<'END'\ngit push\nEND") if decision(repo, line) != "pass"] == []


def test_merging_a_loop_asks_from_anywhere_however_it_is_spelled(beside):
    tip = beside.git("rev-parse", "loop/task")
    lines = [
        "git merge --squash loop/task",
        "git pull origin loop/task",
        "git rebase origin/loop/task",
        f"git merge {tip}",
    ]
    lines += ["git reset --hard loop/task", "git push origin loop/task:main", "git fetch . loop/task:main"]
    lines += ["git branch -f main loop/task", "B=loop/task; git merge $B", "git merge $(cat name)"]
    lines += ["git merge -- loop/task", "git branch --list 'loop/*' | xargs git merge", f"git push origin {tip}:main"]
    lines += ["git checkout loop/task -- .", "gh pr merge loop/task --squash", "gh pr merge 12"]
    assert [line for line in lines if decision(beside, line) != "ask"] == []
    assert cli("gate", "--command", "git -C repo merge loop/task")["decision"] == "ask"


def test_a_command_that_enters_a_loops_worktree_is_judged_there(beside):
    there = "../repo-loop-task"
    lines = [
        f"cd {there} && git commit -m x",
        f"git -C {there} push",
        f"git worktree remove -f {there}",
        f"rm -rf {there}",
    ]
    assert [line for line in lines if decision(beside, line) != "ask"] == []
    assert decision(beside, f"(cd {there} && ls); git commit -m x") == "pass"


def test_work_outside_a_loop_passes(beside):
    lines = [
        "git commit -m 'merge loop/task'",
        "git push --force",
        "git reset --hard",
        "git merge topic -m loop/task",
    ]
    lines += ['git reset HEAD "$f"', "git rebase origin/$BASE", "git merge feature/loop/x", "git switch loop/task"]
    lines += [
        "git pull",
        "echo x > LOOP.md",
        "mkdir .geneseed",
        "git diff main..loop/task",
        "gh pr merge topic",
    ]
    assert [line for line in lines if decision(beside, line) != "pass"] == []


def test_no_jumble_of_words_crashes_the_gate(beside):
    words = """git git gh pr loop sh -c eval env xargs cd -C -- - $X "$(x)" ' " ( ) && | ; > << = merge reset
    worktree remove push a:b rm * find -exec uv run --directory --git-dir next \\ \udcff"""
    rng = random.Random(1)
    for _ in range(1500):
        line = " ".join(rng.choices(words.split(), k=rng.randint(1, 7)))
        cwd = rng.choice([str(beside.path), f"{beside.path}-loop-task"])
        assert gate.judge(line, cwd).decision in ("ask", "pass"), line
