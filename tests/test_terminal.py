"""What a person sees in a terminal."""

import os
import shutil
import subprocess
import sys

import pexpect
import pytest

from geneseed_loop.cli.root import COMMANDS
from geneseed_loop.review.patch import Patch
from tests.night import Night, blocking, iteration
from tests.support import NO_CHECKS, TOKEN, Repo, cli, eventually, heed_ctrl_c


def terminal(repo, *args, **env):
    env = {**os.environ, "TERM": "xterm", "PAGER": "cat", **env}
    return pexpect.spawn(
        "loop",
        list(args),
        preexec_fn=heed_ctrl_c,
        cwd=str(repo.path),
        env=env,
        encoding="utf-8",
        dimensions=(50, 80),
        timeout=30,
    )


def finish(child):
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_decide_shows_what_waits_with_flagged_files_first_and_commits_on_ok(repo):
    repo.init()
    repo.iterate(
        {"app.txt": "\x1b]0;title\x07[red]two\n", "z.txt": f"key = {TOKEN}\n", ".env": "PASSWORD=hunter2\n"},
        intent="[bold]Mend",
    )
    child = terminal(repo, "decide")
    child.expect("Verdict")
    screen = child.before
    assert "Make it right" in screen
    assert "[bold]Mend" in screen
    assert "blocks above 0.6" in screen
    assert "test: pass" in screen
    assert "\\x1b]0;title\\x07[red]two" in screen
    secret_line = screen.index("+key = [secret]")
    its_flag = screen.index("▶ secret", secret_line)
    assert its_flag < screen.index("[red]two")
    assert TOKEN not in screen
    assert "hunter2" not in screen
    assert "\x1b]" not in screen
    child.sendline("ok")
    child.expect("Note")
    child.sendline("")
    assert finish(child) == 0
    assert repo.trailers()["Loop-Approved"] == "Tester via terminal"


def test_decide_takes_no_default_and_amend_needs_its_note(repo):
    repo.init()
    repo.block()
    child = terminal(repo, "decide")
    for prompt, typed in (("Verdict", ""), ("Verdict", "amend"), ("Note", ""), ("Note", "Leave other.txt")):
        child.expect(prompt)
        child.sendline(typed)
    assert finish(child) == 0
    assert "Leave other.txt" in repo.loop("next")["notes"][-1]


def test_work_that_changes_while_the_prompt_is_open_is_shown_again(repo):
    repo.init()
    repo.block()
    base = repo.head
    child = terminal(repo, "decide")
    child.expect("Verdict")
    repo.write({"late.txt": "unseen\n"})
    child.sendline("ok\n")
    child.expect("unseen")
    child.sendline("later")
    assert finish(child) == 0
    assert repo.head == base


def test_with_flags_or_without_a_terminal_it_never_prompts(repo):
    repo.init()
    repo.block()
    assert "--verdict" in repo.loop("decide", code=2)["error"]
    child = terminal(repo, "decide", "--verdict", "no")
    assert finish(child) == 0
    assert "saved under refs/loop/" in child.before


def test_run_asks_for_the_verdict_there_and_then(repo):
    repo.init()
    repo.block()
    child = terminal(repo, "run", "--no-sandbox", "--agent-command", """echo '{"outcome": "done"}'""")
    child.expect("Verdict")
    child.sendline("ok\n")
    assert finish(child) == 0
    assert "The loop is done" in child.before


def test_the_question_is_shown_while_the_work_goes_on_and_goes_once_it_is_answered_elsewhere(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    child = terminal(night.repo, "run", *night.flags)
    child.expect("Verdict")
    eventually(lambda: "done" in str(night.wait.get("ahead")), 60)
    night.repo.decide("ok")
    assert finish(child) == 0
    assert len(night.commits) == 2


@pytest.mark.parametrize(("keys", "status"), [("later\n", 3), ("\x04", 3), ("\x03", 1)])
def test_a_run_whose_question_is_left_open_ends_and_removes_its_copy(tmp_path, keys, status):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    (tmp_path / "hold-2").touch()
    child = terminal(night.repo, "run", *night.flags)
    child.expect("Verdict")
    eventually((tmp_path / "holding").exists, 60)
    child.send(keys)
    (tmp_path / "hold-2").unlink()
    assert finish(child) == status
    assert len(night.repo.git("worktree", "list").splitlines()) == 1


def test_decide_all_walks_every_wait_of_every_loop(tmp_path):
    nights = [Night(tmp_path / name, blocking("a"), blocking("b")) for name in ("one", "two")]
    for night in nights:
        night.run()
    child = terminal(Repo(tmp_path), "decide", "--all")
    for place in ("1 of 2", "2 of 2") * 2:
        child.expect(f"Waiting: {place}")
        child.sendline("ok\n")
    assert finish(child) == 0
    assert [len(night.commits) for night in nights] == [2, 2]


@pytest.mark.parametrize("command", ["status", "log", "list"])
def test_colour_is_for_terminals_that_want_it(repo, command):
    repo.init()
    repo.iterate()
    repo.block()
    coloured = terminal(repo, command)
    plain = terminal(repo, command, NO_COLOR="1")
    assert finish(coloured) == 0
    assert finish(plain) == 0
    assert "33m" in coloured.before
    assert "33m" not in plain.before
    assert "\x1b" not in repo.loop(command)


def test_status_shows_the_ring_and_the_budgets_left(repo):
    repo.init()
    repo.begin()
    status = repo.loop("status")
    assert "identify → [apply] → test" in status
    assert "apply 5 of 6" in status
    assert "iterations 20 of 20" in status
    assert "loop run" in status


@pytest.mark.parametrize("form", [(), ("--format", "markdown")], ids=["terminal", "markdown"])
def test_log_marks_a_pass_that_no_check_confirmed_as_claimed(repo, form):
    repo.init(*NO_CHECKS)
    repo.iterate()
    repo.answer("pass")
    assert "pass (claimed)" in repo.loop("log", *form)


def test_log_does_not_mark_a_verified_pass_as_claimed(repo):
    repo.init()
    repo.iterate()
    log = repo.loop("log")
    assert "pass" in log
    assert "(claimed)" not in log


def test_log_reads_a_closed_branch_in_a_clone_and_puts_the_riskiest_first(repo):
    repo.init(graph="refactor")
    repo.loop("next", "--advance")
    for actions, text in (("new-file", "two"), ("logic", "three")):
        repo.iterate({"app.txt": text}, actions=actions, intent=f"Write {text}")
    repo.answer("done")
    repo.loop("close")
    repo.git("clone", "-q", ".", "../clone")
    clone = Repo(repo.path.parent / "clone")
    review = clone.loop("log", "--json")["review"]
    assert [item["intent"] for item in review] == ["Write three", "Write two"]
    commit = repo.git("rev-parse", "HEAD^")
    table = clone.loop("log", "--format", "markdown")
    assert f"| 2 | Write three | 0.6→0.6 | soft | pass | {commit[:8]} |" in table


def test_list_puts_waiting_loops_first_and_drops_those_that_are_gone(repo):
    repo.init_worktree("running")
    gone = repo.init_worktree("gone")
    waiting = repo.init_worktree("waiting")
    waiting.block()
    shutil.rmtree(gone.path)
    listed = cli("list", "--json")["loops"]
    assert [loop["title"] for loop in listed] == ["waiting", "running"]
    assert [loop["status"] for loop in listed] == ["awaiting", "running"]


def test_help_groups_the_commands_and_gives_each_an_example():
    overview = cli("--help")
    assert "When you come back:" in overview
    for line in overview.split("\n"):
        assert len(line) <= 80, line
    for name in COMMANDS:
        assert overview.count(f"\n  {name} ") == 1
        assert f"Example: loop {name}" in cli(name, "--help")


def test_the_help_of_run_has_each_flag_once_under_its_heading():
    before, _, rest = cli("run", "--help").partition("\nBudgets:\n")
    budgets, _, after = rest.partition("\n\n")
    assert "--max-cost" in budgets
    assert "--max-cost" not in before + after
    assert "--report" in after


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("run bug", "bugfix"), ("init --preset pr", "prudent"), ("decide --verdict a", "amend")],
)
def test_completion(typed, offered):
    env = {
        **os.environ,
        "_LOOP_COMPLETE": "bash_complete",
        "COMP_WORDS": f"loop {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert subprocess.check_output(["loop"], env=env, text=True) == f"plain,{offered}\n"


@pytest.mark.parametrize(("command", "module"), [("web", "flask"), ("mcp", "mcp")])
def test_a_missing_extra_says_how_to_install_it(command, module):
    script = f"import sys; sys.modules['{module}'] = None; from geneseed_loop.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, command], capture_output=True, text=True)
    assert done.returncode == 1
    assert "pipx install" in done.stderr


def test_log_finds_a_loop_that_was_merged(repo):
    repo.init()
    repo.iterate()
    repo.answer("done")
    repo.loop("close")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "loop/task")
    assert "Change it" in repo.loop("log")


def test_a_file_that_replaces_a_folder_shows_only_its_own_lines(repo):
    repo.commit({"d/x": "inner\n"})
    repo.git("rm", "-r", "d")
    repo.commit({"d": "outer\n"})
    assert Patch(str(repo.path), "HEAD^", "HEAD").text(1000).count("@@ -") == 2
