"""The five kinds of waiting, and where each verdict leads."""

import pytest

from tests.support import NO_CHECKS, brick, template


def test_a_blocking_card_waits_and_once_approved_is_not_asked_about_again(repo):
    repo.init()
    wait = repo.begin("long.txt", actions="delete,format")["awaiting"]
    assert wait["kind"] == "declared"
    assert wait["score"] == 0.8
    assert repo.state["status"] == "awaiting"
    assert repo.decide("ok")["resumed"]
    repo.write({"long.txt": None})
    repo.answer("pass")
    assert repo.answer("pass")["iteration"] == 2
    assert repo.trailers()["Loop-Decision"] == "blocking"
    assert repo.trailers()["Loop-Approved"] == "Tester via script"
    summary = repo.answer("done")["summary"]
    assert summary["review"][0]["score"] == 0.8


@pytest.mark.parametrize(("actions", "removed"), [("api", "long.txt"), ("delete", "other.txt")])
def test_an_approved_card_covers_only_its_own_actions_and_files(repo, actions, removed):
    repo.init()
    repo.begin("long.txt", actions=actions)
    repo.decide("ok")
    repo.write({removed: None})
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "actual"


def test_no_drops_a_card_and_amend_runs_it_with_the_note(repo):
    repo.init()
    repo.begin(actions="api")
    assert repo.decide("no")["dropped"]
    assert repo.loop("next")["card"] is None
    repo.begin(actions="api")
    assert "--note" in repo.error("decide", "--verdict", "amend")
    step = repo.decide("amend", "--note", "Keep the old name", "--advance")
    assert step["node"] == "apply"
    assert "Keep the old name" in step["notes"][-1]
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.answer("pass")
    assert repo.trailers()["Loop-Decision"] == "blocking (amended)"


def test_no_in_iteration_0_stops(repo):
    repo.init(*NO_CHECKS, graph="bugfix")
    repo.declare(actions="api")
    assert "said no" in repo.decide("no")["stopped"]


def test_ok_commits_a_blocked_diff_and_is_used_once(repo):
    repo.init()
    repo.block()
    assert repo.decide("ok")["committed"] == repo.head
    trailers = repo.trailers()
    assert trailers["Loop-Risk-Declared"] == "0.4"
    assert trailers["Loop-Risk-Actual"] == "0.8"
    assert trailers["Loop-Decision"] == "blocking"
    assert "does not fit" in repo.error("decide", "--verdict", "ok")


def test_no_sets_a_blocked_diff_aside_and_log_says_how_to_get_it_back(repo):
    repo.init()
    repo.iterate()
    repo.iterate({"new/file.txt": "new\n", "other.txt": None}, "app.txt")
    assert repo.decide("no")["node"] == "identify"
    assert repo.git("status", "--porcelain") == "M LOOP.md"
    restore = repo.loop("log", "--json")["setAside"][0]["restore"]
    repo.git(*restore.split()[1:])
    assert repo.read("new/file.txt") == "new\n"
    assert not (repo.path / "other.txt").exists()


def test_amend_goes_back_to_the_first_mutate_node_that_expects_no_failure(repo):
    wiring = "identify more>red-test done>$close; red-test red>apply green>apply untestable>apply; apply pass>identify"
    repo.init(*NO_CHECKS, graph=template(wiring, "identify red-test apply"))
    repo.begin()
    repo.answer("red")
    repo.write({"app.txt": "two\n", "other.txt": "outside\n"})
    repo.answer("pass")
    assert repo.decide("amend", "--note", "Leave other.txt")["node"] == "apply"
    repo.write({"other.txt": "other\n"})
    repo.answer("pass")
    assert repo.trailers()["Loop-Decision"] == "blocking (amended)"
    assert repo.trailers()["Loop-Risk-Actual"] == "0.4"
    assert repo.loop("audit", "--json")["ok"]


def test_a_verdict_holds_only_for_the_tree_that_was_waiting(repo):
    repo.init()
    first = repo.block()
    base = repo.head
    repo.write({"late.txt": "unseen\n"})
    reply = repo.decide("ok")
    assert repo.head == base
    assert "late.txt" in " ".join(reply["reasons"])
    assert "moved on" in repo.error("decide", "--verdict", "ok", "--wait", first["id"])
    assert "committed" in repo.decide("ok", "--wait", reply["awaiting"]["id"])


def test_a_stop_and_a_resume_release_nothing_that_waits(repo):
    repo.init()
    repo.block()
    repo.loop("stop")
    assert repo.loop("next")["terminal"] == "$stop"
    assert repo.loop("resume", "--json")["awaiting"]["kind"] == "actual"


@pytest.fixture
def gated(repo):
    repo.commit({".geneseed/bricks/review.md": brick("review", gate="human", gateOn="pass")})
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    assert repo.answer("fail")["node"] == "apply"
    repo.answer("pass")
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "gate"
    return repo


def test_ok_at_a_gate_follows_the_edge_and_leaves_a_trailer(gated):
    assert gated.decide("ok", "--advance")["iteration"] == 2
    assert gated.trailers()["Loop-Gates"] == "review"


def test_amend_at_a_gate_runs_the_node_again_and_no_stops(gated):
    assert gated.decide("amend", "--note", "Look at the edges")["node"] == "review"
    gated.answer("pass")
    assert "stopped" in gated.decide("no")


@pytest.fixture
def strayed(repo):
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.write({"app.txt": "the reviewer's\n"})
    wait = repo.answer("pass")["awaiting"]
    assert wait["kind"] == "stray"
    assert wait["reason"].endswith("app.txt")
    return repo


def test_ok_keeps_a_stray_change_and_it_is_checked_and_scored(strayed):
    events = strayed.decide("ok", "--advance")["events"]
    assert events[-1]["check"] == "test"
    assert strayed.git("show", "HEAD:app.txt") == "the reviewer's"


def test_ok_does_not_cover_a_stray_change_that_changed_again(strayed):
    base = strayed.head
    strayed.write({"app.txt": "unseen\n"})
    reply = strayed.decide("ok", "--advance")
    assert strayed.head == base
    assert reply["awaiting"]["kind"] == "stray"
    assert "need a new verdict" in reply["awaiting"]["reason"]
    strayed.decide("ok", "--advance")
    assert strayed.git("show", "HEAD:app.txt") == "unseen"


@pytest.mark.parametrize("verdict", ["no", "amend"])
def test_no_sets_only_the_stray_change_aside(strayed, verdict):
    reply = strayed.decide(verdict, "--note", "Only read")
    assert reply["node"] == "review"
    assert strayed.read("app.txt") == "two\n"
    assert strayed.git("show", f"{reply['setAside']}:app.txt") == "the reviewer's"


def test_an_error_with_no_edge_waits(repo):
    repo.init()
    wait = repo.record("error", "--note", "No access")["awaiting"]
    assert wait["kind"] == "error"
    assert "No access" in wait["reason"]
    assert repo.decide("ok")["node"] == "identify"
    repo.record("error")
    notes = repo.decide("amend", "--note", "Use the cache", "--advance")["notes"]
    assert "Use the cache" in notes[-1]
    repo.record("error")
    assert "stopped" in repo.decide("no")


def test_an_error_with_an_edge_follows_it(repo):
    repo.init(graph=template("identify more>apply done>$close error>$stop; apply pass>identify", "identify apply"))
    assert "error" in repo.record("error")["stopped"]


def test_the_approver_is_the_person_as_git_names_them_at_the_verdict(repo):
    repo.init()
    repo.block()
    repo.git("config", "user.name", "Renamed")
    repo.decide("ok")
    assert repo.trailers()["Loop-Approved"] == "Renamed via script"
