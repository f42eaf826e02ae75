"""Units, budgets, the ceiling, and the ways in which a loop stops."""

import pytest

from tests.support import NO_CHECKS, plain_template, template


def exhaust(repo):
    return fail_until_spent(repo, repo.begin())


def fail_until_spent(repo, reply):
    """Fail the test node until the budget runs out. Returns how often `apply` ran, and the last reply."""
    entries = 0
    while reply.get("node") == "apply":
        entries += 1
        repo.write({"app.txt": f"try {entries}\n"})
        repo.answer("pass")
        reply = repo.answer("fail")
    return entries, reply


def test_a_spent_budget_sets_the_attempt_aside_and_the_second_time_stops(repo):
    repo.init(*NO_CHECKS)
    entries, reply = exhaust(repo)
    assert entries == 6
    assert reply["node"] == "identify"
    assert reply["iteration"] == 1
    assert reply["card"] is None
    assert repo.read("app.txt") == "one\n"
    assert "smaller card" in reply["notes"][-1]
    ref = reply["events"][-1]["setAside"]
    assert repo.git("show", f"{ref}:app.txt") == "try 6"
    entries, reply = exhaust(repo)
    assert entries == 6
    assert reply["terminal"] == "$stop"
    assert "budget" in reply["reason"]
    assert repo.read("app.txt") == "try 6\n"
    repo.loop("resume")
    assert repo.answer("pass")["node"] == "test"


def test_resume_gives_a_whole_budget_and_a_second_attempt_again(repo):
    repo.init(*NO_CHECKS)
    exhaust(repo)
    exhaust(repo)
    repo.loop("resume")
    entries, reply = fail_until_spent(repo, repo.loop("next"))
    assert entries == 6
    assert repo.state["status"] == "running"
    assert reply["node"] == "identify"


def test_rings_that_share_a_node_share_its_budget(repo):
    repo.init(*NO_CHECKS)
    repo.begin()
    repo.write({"app.txt": "two\n"})

    def fail_at_test():
        repo.answer("pass")
        return repo.answer("fail")

    def fail_at_review():
        repo.answer("pass")
        repo.answer("pass")
        return repo.answer("fail")

    # Neither ring alone reaches its max, but together they enter `apply` six times.
    for _ in range(3):
        assert fail_at_test()["node"] == "apply"
    for _ in range(2):
        assert fail_at_review()["node"] == "apply"
    step = fail_at_review()
    assert step["node"] == "identify"
    assert "`apply` has used its budget of 6 entries" in step["notes"][-2]
    assert "smaller card" in step["notes"][-1]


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
    assert reply["empty"] is True
    assert reply["commit"] is False
    assert repo.loop("next")["iteration"] == 2
    repo.to_verify({}, "app.txt")
    assert "changed nothing" in repo.loop("score", "--diff")["stopped"]
    assert repo.head == base


def test_a_commit_between_two_empty_units_keeps_the_loop_running(repo):
    repo.init()
    repo.iterate({}, "app.txt")
    repo.iterate()
    step = repo.iterate({}, "app.txt")
    assert repo.state["status"] == "running"
    assert step["iteration"] == 4


def test_resume_counts_empty_units_from_nothing_again(repo):
    repo.init()
    repo.iterate({}, "app.txt")
    assert "changed nothing" in repo.iterate({}, "app.txt")["reason"]
    repo.loop("resume")
    repo.iterate({}, "app.txt")
    assert repo.state["status"] == "running"
    assert "changed nothing" in repo.iterate({}, "app.txt")["reason"]


def test_changes_on_the_way_to_close_are_committed(repo):
    repo.init(graph=template("identify more>identify done>apply; apply pass>$close", "identify"))
    assert repo.answer("done")["validate"]
    repo.declare()
    repo.write({"app.txt": "last\n"})
    assert repo.answer("pass")["terminal"] == "$close"
    assert repo.trailers()["Loop-Tests"] == "n/a"
    assert repo.state["status"] == "done"


def test_past_the_ceiling_only_reading_can_close_the_loop(repo):
    repo.init(graph=plain_template(most=1))
    assert repo.iterate()["node"] == "identify"
    assert "ceiling" in repo.begin()["reason"]
    assert "--extend" in repo.error("resume")
    repo.loop("resume", "--extend", "1")
    repo.loop("next", "--advance")
    repo.write({"app.txt": "again\n"})
    repo.answer("pass")
    repo.answer("pass")
    summary = repo.answer("done")["summary"]
    assert summary["iterations"] == 2


def test_an_edge_to_stop_stops_and_resume_asks_the_node_again(repo):
    repo.init(*NO_CHECKS, graph="refactor")
    assert "baseline-green" in repo.record("fail")["stopped"]
    assert repo.loop("resume", "--json")["node"] == "baseline-green"


@pytest.mark.parametrize("is_stopped", [False, True])
def test_resume_takes_more_iterations_and_a_command_at_once(repo, is_stopped):
    repo.init(*NO_CHECKS)
    if is_stopped:
        repo.loop("stop")
    repo.loop("resume", "--extend", "5", "--test", "true")
    assert repo.state["ceiling"] == 25
    assert repo.state["checks"] == ["test"]
    assert repo.state["status"] == "running"
