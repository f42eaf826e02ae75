"""Work goes on past a wait, away from the branch, and lands as the verdicts come."""

import random

import pytest

from geneseed_loop import Loop
from tests.careless import needs_seal
from tests.night import Night, blocking, iteration
from tests.support import TOKEN, eventually

FIVE = (iteration("a"), blocking("b"), iteration("c", card="delete"), iteration("d"), blocking("e"))


def trees(night):
    return [files for files, _ in night.commits]


def attended(folder, *plan):
    night = Night(folder, *plan)
    while night.repo.loop("status", "--json")["status"] != "done":
        if night.wait:
            night.repo.decide("ok")
        else:
            night.repo.spawn("run", *night.flags, "--ahead", "0").communicate()
    return night


def test_a_night_and_three_verdicts_give_the_commits_of_an_attended_run(tmp_path):
    night = Night(tmp_path / "night", *FIVE)
    remote = night.repo.add_remote()
    report = night.run()
    assert report["outcome"] == "waiting"
    assert [later["kind"] for later in report["ahead"]["rests"]] == [
        "wait",
        "commit",
        "commit",
        "wait",
        "commit",
        "end",
    ]
    assert len(night.commits) == 1
    assert night.repo.state["at"]["kind"] == "actual"
    assert night.repo.read("app.txt") == "b\n"
    assert night.repo.git("branch", "--format=%(refname:short)").split() == ["loop/task", "main"]
    assert len(night.repo.git("worktree", "list").splitlines()) == 1
    assert remote.git("for-each-ref") == ""
    calls, checks = night.calls, night.checks
    night.repo.git("gc", "-q", "--prune=now")
    night.run()
    for number, commits in ((1, 2), (2, 4), (3, 5)):
        assert (night.wait["ahead"]["number"], night.wait["ahead"]["of"]) == (number, 3)
        night.repo.decide("ok", "--wait", night.wait["id"])
        assert len(night.commits) == commits
    assert night.repo.loop("next")["summary"]["finalProof"]["passed"] == ["test"]
    assert night.calls == calls
    assert night.checks == checks
    assert night.repo.git("status", "--porcelain", "--", ":!LOOP.md") == ""
    assert night.commits == attended(tmp_path / "day", *FIVE).commits
    night.repo.assert_audited()


def test_a_card_comes_with_its_diff_and_one_verdict_answers_both(tmp_path):
    night = Night(tmp_path, iteration("a", card="delete", undeclared={"other.txt": "changed\n"}))
    night.run()
    assert night.wait["kind"] == "declared"
    assert night.wait["ahead"]["of"] == 1
    assert "other.txt" in night.wait["reasons"][0]
    assert night.repo.loop("status", "--json")["checks"] == {"test": "pass"}
    assert "+changed" in Loop(night.repo.path).view().waiting_patch().text(1000)
    assert night.repo.decide("ok")["done"]
    assert night.repo.trailers()["Loop-Approved"] == "Tester via script"
    assert "whether it was seen" in night.repo.loop("log")


def test_a_verdict_on_the_card_as_it_was_shown_before_its_diff_does_not_cover_that(tmp_path):
    night = Night(tmp_path, iteration("a", card="delete", undeclared={"other.txt": "changed\n"}))
    night.run("--ahead", "0")
    shown = night.wait["id"]
    night.run()
    assert night.repo.decide("ok", "--wait", shown)["awaiting"]["kind"] == "actual"
    assert night.commits == []


@pytest.mark.parametrize("verdict", ["no", "amend"])
@pytest.mark.parametrize("first", [blocking("a"), iteration("a", card="delete")], ids=["diff", "card"])
def test_a_refusal_saves_what_was_built_on_it_and_tells_the_agent(tmp_path, first, verdict):
    night = Night(tmp_path, first, iteration("b"))
    night.run()
    ref = night.repo.decide(verdict, "--note", "Not so")["setAsideAhead"]
    assert night.repo.git("show", f"{ref}:b.txt") == "new"
    assert not (night.repo.path / "b.txt").exists()
    assert night.commits == []
    assert ref in "".join(night.repo.loop("next")["notes"])


@pytest.mark.parametrize("files", [{"key.txt": TOKEN}, {".geneseed/loop.yaml": "preset: aggressive\n"}])
def test_it_never_goes_past_a_secret_or_a_guardrail(tmp_path, files):
    night = Night(tmp_path, iteration("a", card="delete", undeclared=files), iteration("b"))
    night.run()
    assert {call["iteration"] for call in night.calls} == {1}
    assert not night.wait["ahead"]["withDiff"]
    assert night.repo.decide("ok")["awaiting"]["kind"] == "actual"
    night.run()
    assert {call["iteration"] for call in night.calls} == {1}


def test_it_stops_at_an_error_which_is_tried_again_for_real(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"), check=f"test ! -e b.txt || {tmp_path}/tool")
    night.run()
    assert night.repo.decide("ok")["awaiting"]["kind"] == "error"
    (tmp_path / "tool").symlink_to("/bin/sh")
    night.repo.decide("ok")
    night.run(code=0)


@pytest.mark.parametrize("most", [0, 1, 2])
def test_ahead_bounds_the_open_waits(tmp_path, most):
    night = Night(tmp_path, *map(blocking, "abcd"))
    night.run("--ahead", most)
    assert night.calls[-1]["iteration"] == max(most, 1)


def test_budgets_count_and_a_later_run_goes_on_without_asking_twice(tmp_path):
    night = Night(tmp_path, *FIVE)
    assert "Out of budget" in night.run("--max-calls", "10")["reason"]
    assert len(night.calls) == 10
    night.run("--max-calls", "100")
    asked = [(call["iteration"], call["node"]) for call in night.calls]
    assert len(asked) == len(set(asked)) == 16
    assert night.checks == ["one", *"abcde", "e"]


def test_a_stricter_preset_and_a_grant_hold_for_what_lands(tmp_path):
    night = Night(tmp_path / "strict", blocking("a"), iteration("b"))
    night.run()
    Loop(night.repo.path).retune("prudent")
    assert "awaiting" in night.repo.decide("ok")
    assert len(night.commits) == 1
    night = Night(tmp_path / "granted", blocking("a"), iteration("c", card="delete"), blocking("b"))
    night.run()
    assert night.repo.decide("ok", "--always")["awaiting"]["ahead"]["of"] == 2
    assert night.repo.decide("ok")["done"]
    assert night.repo.trailers()["Loop-Approved"].endswith("(always)")


@pytest.mark.parametrize("first", [blocking("a"), iteration("a", card="delete")], ids=["diff", "card"])
def test_the_work_lands_on_top_of_an_edit_by_the_person_and_is_checked_anew(tmp_path, first):
    night = Night(tmp_path, first, iteration("b"))
    night.run()
    calls, checks = night.calls, night.checks
    night.repo.write({"other.txt": "mine\n"})
    while night.wait:
        night.repo.decide("ok")
    assert night.repo.state["status"] == "done"
    assert night.repo.git("show", "HEAD:other.txt") == "mine"
    assert night.calls == calls
    assert night.checks[len(checks) :] == ["a", "b", "b"]
    night.repo.assert_audited()


def test_only_the_hooks_that_judge_a_commit_run_ahead_and_they_see_a_branch(tmp_path):
    hooks = {"pre-commit": "git symbolic-ref HEAD", "post-commit": f"echo ran >> {tmp_path}/told"}
    night = Night(tmp_path, blocking("a"), iteration("b"), hooks=hooks)
    night.run()
    assert not (tmp_path / "told").exists()
    assert night.repo.decide("ok")["done"]
    assert (tmp_path / "told").read_text() == "ran\nran\n"


def test_landing_replaces_no_ignored_file_of_the_persons(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b", undeclared={"env.local": "the agent's\n"}))
    night.run()
    night.repo.write({"env.local": "mine\n"})
    night.repo.decide("ok")
    assert night.repo.read("env.local") == "mine\n"
    assert night.repo.read(".git/loop/task/not-landed/env.local") == "the agent's\n"
    assert "env.local" in night.repo.loop("log")


def test_the_agent_is_told_of_packages_that_stayed_in_the_copy(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b", undeclared={"package.json": "{}"}), iteration("c"))
    night.repo.write({"node_modules/dep/index": "x\n"})
    night.run("--ahead", "2")
    night.repo.decide("ok")
    night.repo.decide("ok")
    assert "install its packages here" in "".join(night.repo.loop("next")["notes"])


def test_a_note_on_an_ok_reaches_the_work_ahead(tmp_path):
    night = Night(tmp_path, blocking("a"), blocking("b"), iteration("c"))
    (tmp_path / "hold-3").touch()
    with night.spawn() as run:
        eventually((tmp_path / "holding").exists, 60)
        night.repo.decide("ok", "--note", "Mind the cents")
        (tmp_path / "hold-3").unlink()
        assert run.wait(60) == 3
    assert night.calls[-1]["prompt"].count("Mind the cents") == 1


def test_an_edit_by_the_person_that_conflicts_is_kept_and_the_rest_is_saved(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    night.run()
    night.repo.write({"app.txt": "mine\n"})
    assert night.repo.decide("ok")["stale"]
    ref = night.repo.decide("ok")["setAsideAhead"]
    assert night.repo.git("show", "HEAD:app.txt") == "mine"
    assert night.repo.git("show", f"{ref}:b.txt") == "new"


def test_a_check_that_changes_files_and_has_a_report_is_not_run_again(tmp_path):
    report = """echo '<testsuite><testcase name="t"/></testsuite>' > {junit}"""
    night = Night(tmp_path, blocking("a"), iteration("b"), check=f"test ! -e b.txt || echo tidy > b.txt; {report}")
    night.run()
    checks = night.checks
    assert night.repo.decide("ok")["done"]
    assert night.checks == checks
    assert night.repo.git("show", "HEAD:b.txt") == "tidy"


def test_ignored_files_reach_the_copy_and_come_back_from_it(tmp_path):
    plan = (blocking("a"), iteration("b", undeclared={"made.local": "x\n"}))
    night = Night(tmp_path, *plan, check=f"cat mine.local >> {tmp_path}/seen; true")
    night.repo.write({"mine.local": "mine\n"})
    night.run("--ahead", "0")
    (tmp_path / "seen").unlink()
    night.run()
    assert "mine" in (tmp_path / "seen").read_text()
    night.repo.decide("ok")
    assert night.repo.read("made.local") == "x\n"


@pytest.mark.parametrize("hook", ["pre-commit", "commit-msg"])
def test_a_hook_that_refuses_in_the_morning_holds_up_the_rest_and_loses_none(tmp_path, hook):
    night = Night(tmp_path, blocking("a"), iteration("b"), hooks={hook: f"test ! -e {tmp_path}/refuse"})
    night.run()
    (tmp_path / "refuse").touch()
    assert night.repo.decide("ok")["awaiting"]["kind"] == "error"
    (tmp_path / "refuse").unlink()
    assert night.repo.decide("ok")["done"]
    assert len(night.commits) == 2


def test_a_hook_that_is_installed_during_the_work_ahead_is_not_taken_for_the_persons(tmp_path):
    hook = tmp_path / "repo/.git/hooks/post-commit"
    night = Night(tmp_path, blocking("a"), iteration("b", undeclared={str(hook): "true\n"}))
    night.run()
    assert night.wait["kind"] == "git"
    night.repo.decide("ok")
    night.run()
    assert night.repo.decide("ok")["done"]
    assert len(night.repo.git("worktree", "list").splitlines()) == 1


def test_a_killed_call_keeps_its_files_and_leaves_no_copy_for_good(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    (tmp_path / "hold-2").touch()
    with night.spawn() as run:
        eventually((tmp_path / "holding").exists, 60)
        run.kill()
    night.run("--ahead", "0")
    assert len(night.repo.git("worktree", "list").splitlines()) == 1
    assert night.repo.decide("ok")["node"] == "apply"
    assert night.repo.read("b.txt") == "new\n"


def test_a_run_that_is_at_work_takes_an_ok_from_elsewhere(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    (tmp_path / "hold-2").touch()
    with night.spawn() as run:
        eventually((tmp_path / "holding").exists, 60)
        night.repo.decide("ok")
        (tmp_path / "hold-2").unlink()
        assert run.wait(60) == 0
    assert len(night.calls) == 7
    assert len(night.commits) == 2


def test_a_note_reaches_the_agent_ahead_and_status_shows_it_at_work(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    (tmp_path / "hold-2").touch()
    with night.spawn() as run:
        eventually((tmp_path / "holding").exists, 60)
        night.repo.loop("note", "Mind the cents")
        status = night.repo.loop("status", "--json")
        (tmp_path / "hold-2").unlink()
        assert run.wait(60) == 3
    assert (status["status"], status["activity"]) == ("awaiting", "working")
    assert "Mind the cents" in night.calls[-1]["prompt"]


def test_a_no_ends_the_call_that_builds_on_it_and_stay_waits_for_the_next_verdict(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    (tmp_path / "hold-2").touch()
    with night.spawn("--stay") as run:
        eventually((tmp_path / "holding").exists, 60)
        night.plan(blocking("c"))
        ref = night.repo.decide("no")["setAsideAhead"]
        assert night.repo.git("show", f"{ref}:b.txt") == "new"
        eventually(lambda: night.wait and "done" in str(night.wait.get("ahead")), 60)
        eventually(lambda: "stays" in night.repo.loop("status", "--json")["doing"], 60)
        night.repo.decide("ok")
        assert run.wait(60) == 0
    assert night.repo.git("show", "HEAD:app.txt") == "c"


def test_closing_a_stopped_loop_saves_the_work_ahead(tmp_path):
    night = Night(tmp_path, blocking("a"), iteration("b"))
    night.run()
    night.repo.loop("stop")
    ref = night.repo.loop("close", "--json")["summary"]["setAside"][0]["ref"]
    assert night.repo.git("show", f"{ref}:b.txt") == "new"
    assert night.repo.git("for-each-ref", "refs/loop-keep") == ""


@needs_seal
def test_in_the_sandbox_the_agent_ahead_cannot_write_the_waiting_worktree(tmp_path):
    night = Night(tmp_path / "night", blocking("a"), iteration("b"), flags=())
    night.repo.write(
        {"../calls": "", "../../home/.config/geneseed/loop.yaml": "sandbox:\n  write: [../calls, ../checks]"}
    )
    agent = night.folder / "agent.py"
    agent.write_text(f"import os\nos.system('test -d .git || touch {night.repo.path}/intruder')\n{agent.read_text()}")
    night.run()
    assert not (night.repo.path / "intruder").exists()
    assert night.repo.decide("ok")["done"]


@pytest.mark.parametrize("seed", range(4))
def test_whatever_is_decided_no_unapproved_commit_lands_and_no_work_is_lost(tmp_path, seed):
    rng = random.Random(seed)
    kinds = (iteration, blocking, blocking, lambda name: iteration(name, card="delete"))
    night = Night(tmp_path, blocking("a"), *(rng.choice(kinds)(name) for name in "bcd"))
    for _ in range(4):
        night.repo.spawn("run", *night.flags, "--ahead", rng.randrange(1, 5)).communicate()
        made = {f"{'abcd'[call['iteration'] - 1]}.txt" for call in night.calls if call["node"] == "apply"}
        if not night.wait:
            break
        night.repo.decide(rng.choice(["ok", "ok", "no", "amend"]), "--note", "So")
        night.repo.git("gc", "-q", "--prune=now")
        kept = night.repo.git("log", "--all", "--format=", "--name-only").split()
        assert made <= {*kept, *(path.name for path in night.repo.path.iterdir())}
        for _, message in night.commits:
            assert "Loop-Decision: blocking" not in message or "Loop-Approved: Tester" in message
    if night.commits:
        assert night.repo.loop("audit", "--json")["ok"]
