"""What a person sees in a terminal."""

import os
import shutil
import subprocess
import sys

import pexpect
import pytest

from geneseed_loop.cli.root import COMMANDS
from geneseed_loop.review.patch import Patch
from tests.support import Repo, cli

TOKEN = "ghp_" + "a1B2" * 9


def terminal(repo, *args, **env):
    env = {**os.environ, "TERM": "xterm", "PAGER": "cat", **env}
    return pexpect.spawn(
        "loop", list(args), cwd=str(repo.path), env=env, encoding="utf-8", dimensions=(50, 80), timeout=30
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
    assert all(
        part in screen
        for part in (
            "Make it right",
            "[bold]Mend",
            "blocks above 0.6",
            "test: pass",
            "\\x1b]0;title\\x07[red]two",
        )
    )
    assert screen.index("+key = [secret]") < screen.index("▶ secret", screen.index("+key =")) < screen.index("[red]two")
    assert TOKEN not in screen and "hunter2" not in screen and "\x1b]" not in screen
    child.sendline("ok")
    child.expect("Note")
    child.sendline("")
    assert finish(child) == 0 and repo.trailers()["Loop-Approved"] == "Tester via terminal"


def test_decide_takes_no_default_and_amend_needs_its_note(repo):
    repo.init()
    repo.block()
    child = terminal(repo, "decide")
    for prompt, typed in (("Verdict", ""), ("Verdict", "amend"), ("Note", ""), ("Note", "Leave other.txt")):
        child.expect(prompt)
        child.sendline(typed)
    assert finish(child) == 0 and "Leave other.txt" in repo.loop("next")["notes"][-1]


def test_work_that_changes_while_the_prompt_is_open_is_shown_again(repo):
    repo.init()
    repo.block()
    base, child = repo.head, terminal(repo, "decide")
    child.expect("Verdict")
    repo.write({"late.txt": "unseen\n"})
    child.sendline("ok\n")
    child.expect("unseen")
    child.sendline("later")
    assert finish(child) == 0 and repo.head == base


def test_with_flags_or_without_a_terminal_it_never_prompts(repo):
    repo.init()
    repo.block()
    assert "--verdict" in repo.loop("decide", code=2)["error"]
    child = terminal(repo, "decide", "--verdict", "no")
    assert finish(child) == 0 and "saved under refs/loop/" in child.before


def test_run_asks_for_the_verdict_there_and_then(repo):
    repo.init()
    repo.block()
    child = terminal(repo, "run", "--agent-command", """echo '{"outcome": "done"}'""")
    child.expect("Verdict")
    child.sendline("ok\n")
    assert finish(child) == 0 and "The loop is done" in child.before


@pytest.mark.parametrize("command", ["status", "log", "list"])
def test_colour_is_for_terminals_that_want_it(repo, command):
    repo.init()
    repo.iterate(), repo.block()
    coloured, plain = terminal(repo, command), terminal(repo, command, NO_COLOR="1")
    assert (finish(coloured), finish(plain)) == (0, 0)
    assert "33m" in coloured.before and "33m" not in plain.before and "\x1b" not in repo.loop(command)


def test_status_shows_the_ring_and_the_budgets_left(repo):
    repo.init()
    repo.begin()
    assert all(
        part in repo.loop("status")
        for part in ("identify → [apply] → test", "apply 5 of 6", "iterations 20 of 20", "loop run")
    )


def test_log_reads_a_closed_branch_in_a_clone_and_puts_the_riskiest_first(repo):
    repo.init(graph="refactor")
    repo.loop("next", "--advance")
    for actions, text in (("new-file", "two"), ("logic", "three")):
        repo.begin(actions=actions, intent=f"Write {text}")
        repo.write({"app.txt": text})
        repo.answer("pass")
    repo.answer("done"), repo.loop("close")
    repo.git("clone", "-q", ".", "../clone")
    clone = Repo(repo.path.parent / "clone")
    assert [item["intent"] for item in clone.loop("log", "--json")["review"]] == ["Write three", "Write two"]
    assert f"| 2 | Write three | 0.6→0.6 | soft | pass | {repo.git('rev-parse', 'HEAD^')[:8]} |" in clone.loop(
        "log", "--format", "markdown"
    )


def test_list_puts_waiting_loops_first_and_drops_those_that_are_gone(repo):
    loops = [Repo(repo.init("--worktree", "--test", "true", title=title)["worktree"]) for title in "abc"]
    loops[2].block()
    shutil.rmtree(loops[1].path)
    assert [(loop["title"], loop["status"]) for loop in cli("list", "--json")["loops"]] == [
        ("c", "awaiting"),
        ("a", "running"),
    ]


def test_help_groups_the_commands_and_gives_each_an_example():
    overview = cli("--help")
    assert "For a person:" in overview and max(map(len, overview.split("\n"))) <= 80
    assert all(f"  loop {name}" in overview and "Example: loop" in cli(name, "--help") for name in COMMANDS)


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
    assert done.returncode == 1 and "pipx install" in done.stderr


def test_log_finds_a_loop_that_was_merged(repo):
    repo.init()
    repo.iterate(), repo.answer("done"), repo.loop("close")
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "loop/task")
    assert "Change it" in repo.loop("log")


def test_a_file_that_replaces_a_folder_shows_only_its_own_lines(repo):
    repo.commit({"d/x": "inner\n"})
    repo.git("rm", "-r", "d")
    repo.commit({"d": "outer\n"})
    assert Patch(str(repo.path), "HEAD^", "HEAD").text(1000).count("@@ -") == 2
