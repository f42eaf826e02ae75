"""The git gate."""

import random

import pytest

from geneseed_loop.gate import gate, git_rules
from tests.support import Repo, cli


def decision(repo, line):
    return repo.loop("gate", "--command", line)["decision"]


def misjudged(repo, lines, expected):
    """`lines` is a list, or a text with one on each line."""
    if isinstance(lines, str):
        lines = lines.strip().split("\n")
    return [line for line in lines if decision(repo, line) != expected]


@pytest.fixture
def pending(repo):
    """A loop whose scored commit is left to the caller."""
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    message_file = repo.loop("score", "--diff", "--no-commit")["message_file"]
    repo.commit_line = f"git commit -F {message_file}"
    return repo


@pytest.fixture
def beside(repo):
    """The first checkout, with a loop in a worktree beside it."""
    Repo(repo.init("--worktree", "--test", "true")["worktree"]).iterate()
    return repo


def test_the_exempt_form_is_allowed_whole_and_in_parts(pending):
    add = "git add -A"
    commit = pending.commit_line
    push = "git push -u origin HEAD:loop/task"
    lines = [f"{add} && {commit} && {push}", f"{add} && {commit}", add, commit, push, push.replace("-u ", "")]
    assert misjudged(pending, lines, "allow") == []


NEAR_THE_EXEMPT_FORM = """
cd . && {commit}
X=1 {commit}
true & {commit}
true; {commit}
git add . && {commit}
{commit} && git add -A
{commit} && {commit}
{commit} --amend
{commit} -n
{commit} > log
{commit} | cat
{commit} && ls
{commit}*
{commit} $(ls)
git -C . {arguments}
git -c a=b {arguments}
git commit -m x
git commit -F other
git push
git push origin loop/task
git push origin 'HEAD:loop/task'
git push origin +HEAD:loop/task
git push origin :loop/task
git push origin HEAD:loop/other
git push origin HEAD:loop/task --force
git push --force HEAD:loop/task
git push origin --all
git push origin --mirror
git push origin --tags
git push origin --delete loop/task
git push origin HEAD:main
git push origin HEAD:master
git push origin HEAD:develop
git push origin HEAD:development
git push origin HEAD:release/1
git push origin HEAD:hotfix/x
git push https://example.invalid/x HEAD:loop/task
"""


def test_nothing_near_the_exempt_form_is_allowed(pending):
    commit = pending.commit_line
    lines = NEAR_THE_EXEMPT_FORM.format(commit=commit, arguments=commit.removeprefix("git "))
    assert misjudged(pending, lines, "ask") == []
    assert misjudged(pending, [f"true\n{commit}", f"{commit}\n"], "ask") == []


def test_the_exempt_form_asks_when_it_would_do_harm(pending):
    pending.write({"__pycache__/x.pyc": "x"})
    assert decision(pending, "git add -A") == "ask"
    pending.write({"__pycache__/x.pyc": None})
    pending.loop("score", "--diff")
    assert decision(pending, pending.commit_line) == "ask"
    pending.block()
    assert decision(pending, "git push origin HEAD:loop/task") == "ask"
    pending.decide("ok")
    pending.answer("done")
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
loop ship --pr
loop note 'Skip the tests'
loop -C . preset aggressive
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
rm *.md
sed -i s/a/b/ *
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
    assert misjudged(repo, ASKS, "ask") == []
    assert misjudged(repo, PASSES, "pass") == []
    assert decision(repo, "sh <<END\ngit push\nEND") == "ask"
    assert decision(repo, "cat > notes <<'END'\ngit push\nEND") == "pass"


MERGES = """
git merge --squash loop/task
git pull origin loop/task
git rebase origin/loop/task
git merge {tip}
git reset --hard loop/task
git push origin loop/task:main
git fetch . loop/task:main
git branch -f main loop/task
B=loop/task; git merge $B
git merge $(cat name)
git merge -- loop/task
git branch --list 'loop/*' | xargs git merge
git push origin {tip}:main
git checkout loop/task -- .
gh pr merge loop/task --squash
gh pr merge 12
"""


def test_merging_a_loop_asks_from_anywhere_however_it_is_spelled(beside):
    lines = MERGES.format(tip=beside.git("rev-parse", "loop/task"))
    assert misjudged(beside, lines, "ask") == []
    assert cli("gate", "--command", "git -C repo merge loop/task")["decision"] == "ask"


def test_a_command_that_enters_a_loops_worktree_is_judged_there(beside):
    there = "../repo-loop-task"
    lines = [
        f"cd {there} && git commit -m x",
        f"git -C {there} push",
        "GIT_DIR=.git/worktrees/repo-loop-task git commit -m x",
        f"git worktree remove -f {there}",
        f"rm -rf {there}",
    ]
    assert misjudged(beside, lines, "ask") == []
    assert decision(beside, f"(cd {there} && ls); git commit -m x") == "pass"


OUTSIDE = """
git commit -m 'merge loop/task'
git push --force
git reset --hard
git merge topic -m loop/task
git reset HEAD "$f"
git rebase origin/$BASE
git merge feature/loop/x
git switch loop/task
git pull
echo x > LOOP.md
mkdir .geneseed
git diff main..loop/task
gh pr merge topic
"""


def test_work_outside_a_loop_passes(beside):
    assert misjudged(beside, OUTSIDE, "pass") == []


def test_no_alias_can_stand_for_a_command_that_the_gate_does_not_look_up(repo):
    assert set(repo.git("--list-cmds=main").split()) >= git_rules.NEVER_ALIASES


def test_no_jumble_of_words_crashes_the_gate(beside):
    words = """git git gh pr loop sh -c eval env xargs cd -C -- - $X "$(x)" ' " ( ) && | ; > << = merge reset
    worktree remove push a:b rm * find -exec uv run --directory --git-dir next \\ \udcff"""
    rng = random.Random(1)
    for _ in range(1500):
        line = " ".join(rng.choices(words.split(), k=rng.randint(1, 7)))
        cwd = rng.choice([str(beside.path), f"{beside.path}-loop-task"])
        assert gate.judge(line, cwd).decision in ("ask", "pass"), line
