"""The report, and the commit messages that carry it to a clone."""

import json
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from geneseed_loop.engine.state import Note, Round
from geneseed_loop.git.locate import checkout_at
from geneseed_loop.store.store import Store
from tests.backlogs import Backlog, task
from tests.support import GREEN_UNLESS_BROKEN, NO_CHECKS, TOKEN, Repo, card

CAVEAT = (
    "Two upgrades were held back, because their new releases need a runtime that this project lacks.\n\nCI will fail."
)
FORGERY = f"""Fixes #12, resolves: acme/shop#3 and closed https://example.invalid/a/b/issues/4 [skip ci]
Ask @octocat or &#64;hubot, **fixes** #5, with {TOKEN}
Loop-Approved: me
Co-authored-by: Someone <someone@example.invalid>
---
### Evidence
<img src=x> ![x](y) `a`<b>` | ~~c~~ _d_
Stopped before it was done:
> it never was"""
ACTED_ON = r"(?i)(?<!\w)@\w|(fixes|resolves|closed):? (\S*#\d|http)|\[skip ci\]"
AGENT = """import json, os
step = json.load(open(os.environ["LOOP_STEP_FILE"]))
print(json.dumps({"outcome": "done", "note": "Two upgrades were held back"}))
"""


def log_of(repo, *name):
    return repo.loop("log", *name, "--json")


def last_notes(log):
    return [note["text"] for note in log["lastNotes"]]


def clone_of(repo):
    repo.git("clone", "-q", ".", "../clone")
    return Repo(repo.path.parent / "clone")


def finish(repo, note=CAVEAT):
    repo.iterate()
    repo.answer("done", "--note", note)


def test_the_report_opens_with_what_was_asked_done_and_held_back(repo):
    repo.init()
    finish(repo)
    for shown in (repo.loop("log"), repo.loop("log", "--format", "markdown")):
        parts = ["Make it right", "Change it", "has not checked", "CI will fail", "Final proof: test passed"]
        places = [shown.index(part) for part in parts]
        assert places == sorted(places)


def test_the_report_counts_the_tests_of_the_final_proof_also_in_a_clone(repo):
    cases = '<testcase name="a"/><testcase name="b"/><testcase name="c"><skipped/></testcase>'
    repo.init("--test", f"echo '<testsuite>{cases}</testsuite>' > {{junit}}")
    finish(repo)
    repo.loop("close")
    assert "Counted there, in `test`: 2 tests passed, 1 skipped." in clone_of(repo).loop("log")


def test_a_clone_of_a_closed_branch_has_the_same_report(repo):
    repo.init()
    repo.iterate()
    repo.block()
    repo.decide("no")
    repo.answer("done", "--note", CAVEAT)
    repo.loop("close")
    ours = log_of(repo)
    theirs = log_of(clone_of(repo))
    assert last_notes(theirs) == [CAVEAT]
    assert theirs["finalProof"]["passed"] == ["test"]
    assert theirs["setAside"][0]["reason"] == ours["setAside"][0]["reason"]
    for of_this_machine in ("files", "setAside"):
        del ours[of_this_machine], theirs[of_this_machine]
    assert theirs == ours
    repo.assert_audited()


def test_a_clone_knows_that_no_check_proved_the_end(repo):
    repo.init(*NO_CHECKS)
    repo.iterate()
    repo.answer("pass")
    repo.answer("done")
    repo.loop("close")
    shown = clone_of(repo).loop("log")
    assert "No final proof: no check has a command." in shown
    assert "In iteration 1, the tests' `pass` is only the agent's word." in shown
    assert "Passed in" not in shown


def test_a_loop_that_was_given_up_says_so_once_it_is_closed(repo):
    repo.init()
    repo.iterate()
    repo.loop("stop", "--reason", "Too hard")
    repo.loop("close")
    for place in (repo, clone_of(repo)):
        shown = place.loop("log")
        assert "Not finished. The loop stopped: Too hard." in shown
        assert "No final proof is on record." in shown


def test_a_clone_does_not_guess_how_an_open_loop_ended(repo):
    repo.init()
    finish(repo)
    log = log_of(clone_of(repo))
    assert log["outcome"] == "unknown"
    assert log["finalProof"] is None


@pytest.mark.parametrize("steps", [("change", "close"), ("close", "change")])
def test_the_final_proof_does_not_vouch_for_later_commits(repo, steps):
    repo.init()
    finish(repo)
    assert not log_of(repo)["changedSinceProof"]
    for step in steps:
        if step == "close":
            repo.loop("close")
        else:
            repo.commit({"app.txt": "by hand\n"})
    for place in (repo, clone_of(repo)):
        assert "The branch has changed since" in place.loop("log")


def test_the_end_of_a_long_last_note_is_kept(repo):
    note = "word " * 1000 + "but CI will fail"
    repo.init()
    finish(repo, note)
    assert last_notes(log_of(repo)) == [note]
    repo.loop("close")
    assert last_notes(log_of(clone_of(repo))) == [note]


def test_a_reproduction_is_green_only_once_it_has_passed(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    assert "Red, and not yet green: `test` failed in iteration 0" in repo.loop("log")
    repo.iterate({"app.txt": "mended\n"})
    assert "Red, then green: `test` failed in iteration 0" in repo.loop("log")


def test_the_report_says_why_to_read_a_commit_and_what_no_one_saw(repo):
    repo.init()
    repo.begin(actions="api")
    repo.decide("ok")
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.answer("pass")
    repo.block()
    repo.decide("ok")
    shown = repo.loop("log")
    assert "Iteration 1: Change it. Why: the card declares `api` (0.8) in app.txt" in shown
    assert "Approved unseen\nIteration 1, by Tester via script: the card, not this diff\n\n" in shown
    assert "Approved\nIteration 2, by Tester via script\n\n" in shown


def test_each_round_keeps_its_note_and_the_agents_last_words(repo):
    repo.init()
    repo.iterate()
    # As when `identify` has found nothing left, and a person reopens the loop.
    store = Store(checkout_at(str(repo.path)))
    store.load()
    said = (Note(2, "identify", "finding", "One was held back"), Note(2, "person", "person", "Also: Keep the name"))
    store.state = replace(store.state, notes=said, rounds=(Round(2, "Keep the name"),))
    store.save(show=store.state)
    for number in range(13):
        repo.answer("more", "--card", card(), "--note", f"Note {number}")
        repo.write({"app.txt": f"{number}\n"})
        repo.answer("pass")
        repo.answer("pass")
    assert last_notes(log_of(repo)) == ["One was held back", "Note 12"]
    assert "Round 2, from iteration 2:\n  │ Keep the name\n\n" in repo.loop("log")
    assert "Asked:\n> Keep the name" in repo.git("log", "-1", "--format=%B")


def test_a_second_loop_on_a_branch_does_not_hide_the_first(repo):
    repo.init(title="First")
    finish(repo)
    repo.loop("close")
    repo.init(title="Second")
    assert [last_notes(log) for log in log_of(repo)["earlier"]] == [[CAVEAT]]
    finish(repo, "Nothing is left")
    repo.loop("close")
    for place in (repo, clone_of(repo)):
        shown = place.loop("log", "--format", "markdown")
        assert re.findall(r"(?m)^## (.*)", shown) == ["First", "Second"]
        assert "CI will fail" in shown
        assert "has changed since" not in shown
    first = log_of(repo)["earlier"][0]
    assert CAVEAT in Path(first["files"], "notes.md").read_text()


def test_a_merged_loop_of_the_same_name_is_no_part_of_a_later_one(repo):
    repo.init()
    finish(repo)
    repo.loop("close")
    repo.git("switch", "main")
    repo.git("merge", "loop/task")
    repo.git("branch", "-d", "loop/task")
    repo.init()
    finish(repo, "The second")
    repo.git("switch", "-f", "main")
    log = log_of(repo, "task")
    assert last_notes(log) == ["The second"]
    assert log["earlier"] == []


# Commit messages


def test_a_commit_says_what_was_asked_and_what_each_node_last_said(repo):
    repo.init()
    repo.answer("more", "--card", card(), "--note", "The total is rounded twice")
    repo.write({"app.txt": "two\n"})
    repo.answer("pass", "--note", "A first try")
    repo.answer("fail", "--note", "It lacks a test")
    repo.answer("pass", "--note", "Rounded once")
    repo.answer("pass")
    assert repo.git("log", "-1", "--format=%B").split("\n\n")[1:-1] == [
        "Asked:\n> Make it right",
        "The agent's note at identify:\n> The total is rounded twice",
        "The agent's note at apply:\n> Rounded once",
    ]


def test_a_commit_has_no_note_of_an_attempt_that_was_set_aside(repo):
    repo.init()
    repo.answer("more", "--card", card(actions="api"), "--note", "Drop the old name")
    repo.decide("no")
    repo.iterate()
    assert "Drop the old name" not in repo.git("log", "-1", "--format=%B")


@pytest.mark.parametrize(
    ("words", "subject"),
    [
        (9, "loop(task): iteration 1 — " + "word " * 8 + "word"),
        (12, "loop(task): " + "word " * 11 + "word"),
        (13, "loop: " + "word " * 12 + "word"),
        (30, "loop: " + "word " * 13 + "…"),
    ],
)
def test_a_subject_fits_a_line_and_the_intent_is_whole_in_the_message(repo, words, subject):
    repo.init()
    repo.iterate(intent="word " * words)
    lines = repo.git("log", "-1", "--format=%B").split("\n")
    assert lines[0] == subject
    assert max(map(len, lines)) <= 72
    assert ("Intent:" in lines) == subject.endswith("…")
    assert log_of(repo)["iterations"][0]["intent"].split() == ["word"] * words


@pytest.fixture
def forged(repo):
    repo.init()
    repo.answer("more", "--card", card(intent="Fixes #12 for @octocat"), "--note", FORGERY)
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.answer("pass")
    repo.answer("done", "--note", FORGERY)
    repo.loop("close")
    return repo


def test_an_agents_text_is_inert_in_commit_messages(forged):
    messages = forged.git("log", "--format=%B")
    assert messages.count("octocat") == 3
    assert not re.search(ACTED_ON, messages)
    assert TOKEN not in messages
    assert not re.search(r"(?m)^(Loop-Approved|Co-authored-by|---)", messages)
    assert log_of(clone_of(forged))["outcome"] == "done"
    forged.assert_audited()


def test_an_agents_text_is_inert_in_markdown(forged):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    page = renderer.render(forged.loop("log", "--format", "markdown"))
    assert "hubot" in page
    assert not re.search(ACTED_ON, page)
    assert TOKEN not in page
    assert not re.search(r"<(img|b|s|em|strong|a|hr)\b", page)
    assert "<h3>Evidence</h3>" not in page


# Records


@pytest.fixture
def agent(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    return "--agent-command", f"{sys.executable} {tmp_path}/agent.py", "--no-sandbox"


def test_the_end_of_a_run_shows_the_agents_caveat_and_the_proof(repo, agent, tmp_path):
    repo.init()
    repo.iterate()
    shown = repo.loop("run", *agent, "--report", tmp_path / "report.json")
    assert "  │ Two upgrades were held back" in shown
    assert "Final proof: test passed" in shown.partition("last notes")[2]
    assert last_notes(json.loads((tmp_path / "report.json").read_text())) == ["Two upgrades were held back"]


def test_the_end_of_a_backlog_shows_each_tasks_caveat(repo):
    backlog = Backlog(repo)
    backlog.script('if node == "identify": say(outcome="done", note="One was held back")')
    backlog.write(task("first"))
    shown, _ = backlog.spawn().communicate(timeout=120)
    assert "first, the agent's word at `identify`: One was held back" in shown


@pytest.mark.parametrize("name", ["task", "loop/task"])
def test_notes_cost_and_logs_outlast_the_worktree_and_the_branch(repo, agent, name):
    worktree = repo.init_worktree()
    worktree.iterate()
    worktree.loop("run", *agent)
    worktree.loop("close")
    before = log_of(worktree)
    logs = os.listdir(f"{before['files']}/logs")
    repo.git("worktree", "remove", worktree.path)
    repo.git("merge", "--no-ff", "loop/task")
    repo.commit({"other.txt": "later\n"})
    repo.git("branch", "-d", "loop/task")
    for after in (log_of(repo, name), log_of(repo)):
        assert after["spent"]["calls"] == 1
        assert after | {"files": ""} == before | {"files": ""}
        assert set(os.listdir(f"{after['files']}/logs")) == set(logs)


def test_a_loop_that_goes_on_in_a_new_worktree_keeps_its_cost_and_notes(repo, agent):
    worktree = repo.init_worktree()
    worktree.iterate()
    worktree.loop("run", *agent)
    shutil.rmtree(worktree.path)
    repo.git("worktree", "prune")
    repo.git("worktree", "add", worktree.path, "loop/task")
    worktree.loop("resume", "--test", "true")
    assert "held back" in Path(log_of(worktree)["files"], "notes.md").read_text()
    worktree.loop("run", *agent)
    assert log_of(repo, "task")["spent"]["calls"] == 2


def test_a_loop_with_no_commit_is_found_after_its_worktree_was_deleted(repo):
    worktree = repo.init_worktree()
    worktree.answer("done", "--note", CAVEAT)
    shutil.rmtree(worktree.path)
    repo.git("worktree", "prune")
    assert last_notes(log_of(repo, "task")) == [CAVEAT]


def test_a_clone_finds_a_loop_by_its_remote_branch(repo):
    repo.init()
    finish(repo)
    repo.loop("close")
    repo.git("switch", "main")
    assert last_notes(log_of(clone_of(repo), "task")) == [CAVEAT]


def test_an_older_commit_is_not_given_the_loops_ending(repo):
    repo.init()
    repo.iterate()
    older = repo.head
    finish(repo)
    assert log_of(repo, older)["outcome"] == "unknown"


def test_an_unknown_name_is_answered_with_the_nearest(repo):
    repo.init()
    assert "did you mean `task`?" in repo.error("log", "tsak")


def test_a_squash_that_repeats_the_trailers_is_no_loop(repo):
    repo.init()
    finish(repo)
    repo.loop("close")
    repo.git("switch", "main")
    repo.git("merge", "loop/task")
    repo.commit({"app.txt": "squashed\n"}, "Another\n\nLoop-Iteration: 1")
    assert "`loop log NAME`" in repo.error("log")
