"""Units, budgets, the ceiling, setting aside, and the five kinds of waiting."""

import pytest

from tests.support import brick, card, plain_template, template

NO_CHECKS = ("--preset", "balanced")


def exhaust(repo):
    """Fail the test node until the budget runs out. Returns how often `apply` ran, and the last reply."""
    reply, entries = repo.begin(), 0
    while reply.get("node") == "apply":
        entries += 1
        repo.write({"app.txt": f"try {entries}\n"})
        repo.answer("pass")
        reply = repo.answer("fail")
    return entries, reply


def test_a_spent_budget_sets_the_attempt_aside_and_the_second_time_stops(repo):
    repo.init(*NO_CHECKS)
    entries, reply = exhaust(repo)
    assert (entries, reply["node"], reply["iteration"], reply["card"]) == (6, "identify", 1, None)
    assert repo.read("app.txt") == "one\n" and "smaller card" in reply["notes"][-1]
    assert repo.git("show", f"{reply['events'][-1]['setAside']}:app.txt") == "try 6"
    entries, reply = exhaust(repo)
    assert (entries, reply["terminal"]) == (6, "$stop") and "budget" in reply["reason"]
    assert repo.read("app.txt") == "try 6\n"
    repo.loop("resume")
    assert repo.answer("pass")["node"] == "test"


def test_rings_that_share_a_node_share_its_budget(repo):
    repo.init(*NO_CHECKS)
    repo.begin()
    for outcomes in ["pass fail"] * 3 + ["pass pass fail"] * 3:
        reply = [repo.answer(outcome) for outcome in outcomes.split()][-1]
    assert reply["node"] == "identify" and "`apply`" not in reply["report"]
    assert "smaller card" in reply["notes"][-1]


def test_a_spent_budget_in_iteration_0_stops_at_once(repo):
    wiring = "lint pass>identify fail>lint; identify more>apply done>$close; apply pass>identify"
    repo.init(graph=template(wiring, "identify apply", ("lint", 1)))
    assert repo.record("fail")["node"] == "lint"
    assert "budget" in repo.record("fail")["stopped"]


def test_an_empty_unit_counts_but_makes_no_commit_and_two_in_a_row_stop(repo):
    repo.init()
    base = repo.head
    repo.to_verify({}, "app.txt")
    reply = repo.loop("score", "--diff")
    assert (reply["empty"], reply["commit"], repo.loop("next")["iteration"]) == (True, False, 2)
    repo.to_verify({}, "app.txt")
    assert "changed nothing" in repo.loop("score", "--diff")["stopped"] and repo.head == base


def test_changes_on_the_way_to_close_are_committed(repo):
    repo.init(graph=template("identify more>identify done>apply; apply pass>$close", "identify"))
    assert repo.answer("done")["validate"]
    repo.loop("score", "--declared", "--card", card())
    repo.write({"app.txt": "last\n"})
    assert repo.answer("pass")["terminal"] == "$close"
    assert repo.trailers()["Loop-Tests"] == "n/a" and repo.state["status"] == "done"


def test_past_the_ceiling_only_reading_can_close_the_loop(repo):
    repo.init(graph=plain_template(most=1))
    assert repo.iterate()["node"] == "identify"
    assert "ceiling" in repo.begin()["reason"]
    assert "--extend" in repo.error("resume")
    repo.loop("resume", "--extend", "1")
    repo.loop("next", "--advance")
    repo.write({"app.txt": "again\n"})
    repo.answer("pass"), repo.answer("pass")
    assert repo.answer("done")["summary"]["iterations"] == 2


def test_an_edge_to_stop_stops_and_resume_asks_the_node_again(repo):
    repo.init(*NO_CHECKS, graph="refactor")
    assert "baseline-green" in repo.record("fail")["stopped"]
    assert repo.loop("resume", "--json")["node"] == "baseline-green"


def test_a_blocking_card_waits_and_once_approved_is_not_asked_about_again(repo):
    repo.init()
    wait = repo.begin("long.txt", actions="delete,format")["awaiting"]
    assert (wait["kind"], wait["score"], repo.state["status"]) == ("declared", 0.8, "awaiting")
    assert repo.decide("ok")["resumed"]
    repo.write({"long.txt": None})
    repo.answer("pass")
    assert repo.answer("pass")["iteration"] == 2
    assert (repo.trailers()["Loop-Decision"], repo.trailers()["Loop-Approved"]) == ("blocking", "Tester via script")
    assert repo.answer("done")["summary"]["review"][0]["score"] == 0.8


@pytest.mark.parametrize(("actions", "removed"), [("api", "long.txt"), ("delete", "other.txt")])
def test_an_approved_card_covers_only_its_own_actions_and_files(repo, actions, removed):
    repo.init()
    repo.begin("long.txt", actions=actions)
    repo.decide("ok")
    repo.write({removed: None})
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["kind"] == "actual"


def test_no_drops_a_card_and_amend_runs_it_with_the_note(repo):
    repo.init()
    repo.begin(actions="api")
    assert repo.decide("no")["dropped"] and repo.loop("next")["card"] is None
    repo.begin(actions="api")
    assert "--note" in repo.error("decide", "--verdict", "amend")
    step = repo.decide("amend", "--note", "Keep the old name", "--advance")
    assert step["node"] == "apply" and "Keep the old name" in step["notes"][-1]
    repo.write({"app.txt": "two\n"})
    repo.answer("pass"), repo.answer("pass")
    assert repo.trailers()["Loop-Decision"] == "blocking (amended)"


def test_no_in_iteration_0_stops(repo):
    repo.init(*NO_CHECKS, graph="bugfix")
    repo.loop("score", "--declared", "--card", card(actions="api"))
    assert "said no" in repo.decide("no")["stopped"]


def test_ok_commits_a_blocked_diff_and_is_used_once(repo):
    repo.init()
    repo.block()
    assert repo.decide("ok")["committed"] == repo.head
    assert (
        repo.trailers().items()
        >= {"Loop-Risk-Declared": "0.4", "Loop-Risk-Actual": "0.8", "Loop-Decision": "blocking"}.items()
    )
    assert "does not fit" in repo.error("decide", "--verdict", "ok")


def test_no_sets_a_blocked_diff_aside_and_log_says_how_to_get_it_back(repo):
    repo.init()
    repo.iterate()
    repo.iterate({"new/file.txt": "new\n", "other.txt": None}, "app.txt")
    assert repo.decide("no")["node"] == "identify"
    assert repo.git("status", "--porcelain") == "M LOOP.md"
    repo.git(*repo.loop("log", "--json")["setAside"][0]["restore"].split()[1:])
    assert repo.read("new/file.txt") == "new\n" and not (repo.path / "other.txt").exists()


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
    assert (repo.trailers()["Loop-Decision"], repo.trailers()["Loop-Risk-Actual"]) == (
        "blocking (amended)",
        "0.4",
    )
    assert repo.loop("audit", "--json")["ok"]


def test_a_verdict_holds_only_for_the_tree_that_was_waiting(repo):
    repo.init()
    first, base = repo.block(), repo.head
    repo.write({"late.txt": "unseen\n"})
    reply = repo.decide("ok")
    assert repo.head == base and "late.txt" in " ".join(reply["reasons"])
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
    assert repo.answer("pass")["awaiting"]["kind"] == "gate"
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
    assert wait["kind"] == "stray" and wait["reason"].endswith("app.txt")
    return repo


def test_ok_keeps_a_stray_change_and_it_is_checked_and_scored(strayed):
    assert strayed.decide("ok", "--advance")["events"][-1]["check"] == "test"
    assert strayed.git("show", "HEAD:app.txt") == "the reviewer's"


@pytest.mark.parametrize("verdict", ["no", "amend"])
def test_no_sets_only_the_stray_change_aside(strayed, verdict):
    reply = strayed.decide(verdict, "--note", "Only read")
    assert (reply["node"], strayed.read("app.txt")) == ("review", "two\n")
    assert strayed.git("show", f"{reply['setAside']}:app.txt") == "the reviewer's"


def test_an_error_with_no_edge_waits(repo):
    repo.init()
    wait = repo.record("error", "--note", "No access")["awaiting"]
    assert wait["kind"] == "error" and "No access" in wait["reason"]
    assert repo.decide("ok")["node"] == "identify"
    repo.record("error")
    assert "Use the cache" in repo.decide("amend", "--note", "Use the cache", "--advance")["notes"][-1]
    repo.record("error")
    assert "stopped" in repo.decide("no")


def test_an_error_with_an_edge_follows_it(repo):
    repo.init(graph=template("identify more>apply done>$close error>$stop; apply pass>identify", "identify apply"))
    assert "error" in repo.record("error")["stopped"]


def test_rewind_sets_later_iterations_aside_and_the_loop_goes_on(repo):
    repo.init()
    repo.iterate()
    first = repo.head
    repo.iterate(), repo.iterate()
    repo.begin()
    repo.write({"app.txt": "unfinished\n"})
    ref = repo.loop("rewind", "1", "--json")["setAside"]
    assert (repo.head, repo.read("app.txt"), repo.loop("next")["iteration"]) == (first, "one\nmore\n", 2)
    assert repo.git("show", f"{ref}:app.txt") == "unfinished" and repo.trailers(f"{ref}^^")["Loop-Iteration"] == "3"
    repo.begin()
    repo.git(*repo.loop("log", "--json")["setAside"][0]["restore"].split()[1:])
    assert repo.read("app.txt") == "unfinished\n"
    repo.answer("pass"), repo.answer("pass")
    assert repo.loop("audit", "--json")["ok"]


def test_rewind_to_an_iteration_with_no_commit(repo):
    base = repo.head
    repo.init(graph="refactor")
    repo.loop("next", "--advance")
    repo.begin()
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.loop("rewind", "0")
    assert (repo.head, repo.read("app.txt"), repo.loop("next")["iteration"]) == (base, "one\n", 1)
