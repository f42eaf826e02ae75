"""A person's notes and presets, sent to a loop that is at work."""

import fcntl
import os
from subprocess import DEVNULL

import pytest

from geneseed_loop import Loop, LoopError
from tests.support import TOKEN, Pause, brick
from tests.test_runner import Agents

NOTE = "Leave the parser alone"
AS_HANDED = f"[person, iteration 1] {NOTE}"


@pytest.fixture
def agent(tmp_path):
    return Agents(tmp_path)


@pytest.fixture
def pause(tmp_path):
    return Pause(tmp_path)


def tighten(repo, how):
    if how == "command":
        assert repo.loop("preset", "prudent", "--json")["preset"] == "prudent"
    else:
        repo.edit_loop_file('"preset": "balanced"', '"preset": "prudent"')


def test_a_note_reaches_an_agent_in_a_conversation_once_and_leaves_its_step_open(repo):
    repo.init()
    step = repo.loop("next")["step"]
    repo.loop("note", NOTE)
    again = repo.loop("next")
    assert again["notes"] == [AS_HANDED]
    assert again["step"] == step
    assert repo.begin()["notes"] == [AS_HANDED]
    assert repo.answer("pass")["notes"] == [AS_HANDED]
    assert [note["kind"] for note in repo.state["notes"]] == ["person"]


def test_a_note_during_a_call_reaches_the_next(repo, agent, pause):
    repo.init()
    command = agent(f"if count == 1: os.system({pause.line!r})")
    with repo.spawn("run", "--no-sandbox", "--agent-command", command, stdout=DEVNULL) as run, pause:
        repo.loop("note", NOTE)
    assert run.returncode == 0
    first, second, *_ = agent.calls()
    assert NOTE not in first.prompt
    assert NOTE in second.prompt


def test_a_note_during_a_check_does_not_wait_and_comes_with_the_next_step(repo, pause):
    repo.init("--test", f"if grep two app.txt; then {pause.line}; fi")
    step = repo.begin()["step"]
    repo.write({"app.txt": "two\n"})
    with repo.spawn("record", "--step", step, "--outcome", "pass", "--advance") as record:
        with pause:
            repo.loop("note", NOTE)
        assert AS_HANDED in record.stdout.read()


def test_a_note_is_scrubbed_and_a_long_one_is_kept_whole(repo):
    repo.init()
    assert repo.loop("note", f"{TOKEN} {repo.path}/app.txt \x1b[2J", "--json") == {"noted": r"[secret] app.txt \x1b[2J"}
    repo.loop("note", "word " * 2000 + "END")
    assert "notes.md" in repo.loop("next")["notes"][-1]
    assert "END" in repo.read(".git/loop/task/notes.md")


def test_a_note_that_a_crash_cut_short_spoils_no_other(repo):
    repo.init()
    repo.write({".git/loop/task/inbox.jsonl": '\n{"note": "Cut sh'})
    repo.loop("note", NOTE)
    assert repo.begin()["notes"] == [AS_HANDED]


def test_a_note_needs_words_and_a_step_to_come_and_no_later_loop_gets_it(repo):
    repo.init()
    assert "empty" in repo.error("note", " ")
    repo.loop("note", NOTE)
    repo.answer("done")
    assert "The loop is done" in repo.error("note", NOTE)
    repo.loop("close")
    repo.init()
    assert repo.loop("next")["notes"] == []


@pytest.mark.parametrize("words", [("note", NOTE), ("preset", "prudent")])
def test_an_agent_under_run_cannot_use_the_inbox(repo, words):
    repo.init()
    os.environ["LOOP_STEP_FILE"] = "/of/any/loop.json"
    assert "drives this loop" in repo.error(*words)
    assert not (repo.path / ".git/loop/task/inbox.jsonl").exists()


@pytest.mark.parametrize("how", ["command", "file"])
def test_a_preset_tightened_during_a_call_holds_the_diff(repo, agent, pause, how):
    repo.init()
    command = agent(f"if node == 'review': os.system({pause.line!r})")
    with repo.spawn("run", "--no-sandbox", "--agent-command", command, stdout=DEVNULL) as run, pause:
        assert "drives this loop" in repo.error("preset", "aggressive")
        tighten(repo, how)
        assert repo.loop("status", "--json")["preset"] == "prudent"
        with pytest.raises(LoopError, match="drives this loop"):
            Loop(repo.path).retune("balanced")
    assert run.returncode == 3
    assert repo.state["at"]["reason"].endswith("blocks under prudent")


@pytest.mark.parametrize("how", ["command", "file"])
def test_a_preset_tightened_during_the_last_check_holds_the_diff(repo, pause, how):
    repo.init("--test", f"if grep late app.txt; then {pause.line}; fi")
    repo.to_verify({"app.txt": "two\n"})
    repo.write({"app.txt": "late\n"})
    with repo.spawn("score", "--diff"), pause:
        tighten(repo, how)
    assert repo.state["at"]["reason"].endswith("blocks under prudent")


@pytest.mark.parametrize("how", ["command", "file"])
def test_a_preset_tightened_during_a_commit_hook_holds_from_then_on(repo, pause, how):
    repo.hook("pre-commit", pause.line)
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    with repo.spawn("score", "--diff"), pause:
        tighten(repo, how)
    assert repo.begin()["awaiting"]["kind"] == "declared"
    repo.assert_audited()


def test_an_edit_counts_though_the_turn_has_moved_on_from_what_the_file_shows(repo, pause):
    """Context is gathered after the report, and nothing is saved in between."""
    repo.commit(
        {
            ".geneseed/loop.yaml": {"context": {"slow": pause.line}},
            ".geneseed/bricks/review.md": brick("review", context="slow"),
        }
    )
    repo.init()
    step = repo.begin()["step"]
    with repo.spawn("record", "--step", step, "--outcome", "pass", "--advance"), pause:
        tighten(repo, "file")
    assert repo.loop("next")["node"] == "review"
    assert repo.state["preset"] == "prudent"


def test_a_preset_shows_in_the_file_at_once_and_the_last_one_stands(repo):
    repo.init()
    repo.loop("preset", "prudent")
    assert repo.state["preset"] == "prudent"
    with open(repo.path / ".git/loop/task/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        repo.loop("preset", "prudent")
    repo.loop("preset", "aggressive")
    repo.begin()
    assert repo.state["preset"] == "aggressive"
    assert "preset loosened from prudent to aggressive" in repo.read("LOOP.md")
    assert "prudent" in repo.error("preset", "prudnet")
