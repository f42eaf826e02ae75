"""`loop decide --always`, and the editions of the rules."""

import pytest

from geneseed_loop.engine import risk
from geneseed_loop.evidence import diff_scan
from geneseed_loop.loop import Loop
from tests.support import TOKEN

GAMED = {"app.py": 'import os\n\nFAST = os.getenv("CI")\n'}
TEST = {"tests/test_app.py": "def test_app():\n    assert run()\n"}


def test_a_granted_action_waits_no_more_and_is_listed_and_audited(repo):
    repo.init()
    repo.begin("other.txt", actions="delete")
    repo.decide("ok", "--always")
    repo.write({"other.txt": None})
    repo.answer("pass")
    repo.answer("pass")
    assert "awaiting" not in repo.iterate({"long.txt": None}, actions="delete", intent="Drop the list")
    assert repo.trailers()["Loop-Approved"] == "Tester via script (always)"
    assert {"iteration": 2, "intent": "Drop the list", "score": 0.8} in repo.loop("log", "--json")["review"]
    audit = repo.loop("audit", "--json")
    assert audit["ok"]
    assert [notice["message"] for notice in audit["notices"]] == [
        "iteration 1: Tester via script approved `delete` for the rest of the loop",
        "iteration 2: passed under the grant of `delete`",
    ]
    assert repo.begin(actions="delete,api")["awaiting"]["kind"] == "declared"


def test_a_granted_rule_covers_no_other(repo):
    repo.init()
    repo.block()
    Loop(repo.path).decide("ok", always=True)
    assert "awaiting" not in repo.iterate({"other.txt": "again\n"}, "app.txt")
    assert repo.iterate({"other.txt": None})["awaiting"]["kind"] == "actual"


@pytest.mark.parametrize("files", [{"key.txt": TOKEN}, {"CODEOWNERS": "*\n"}, GAMED, {"tests/test_app.py": "\n"}])
def test_some_rules_are_never_granted(repo, files):
    repo.commit(TEST)
    repo.init()
    repo.iterate(files)
    assert "needs a verdict each time" in repo.error("decide", "--verdict", "ok", "--always")
    assert repo.state["status"] == "awaiting"


def test_of_a_mixed_diff_only_the_other_rules_are_granted(repo):
    repo.init()
    repo.iterate({"CODEOWNERS": "*\n", "other.txt": None})
    repo.decide("ok", "--always")
    assert list(repo.state["grants"]) == ["file-removed"]
    assert "awaiting" in repo.iterate({"CODEOWNERS": "src\n"})


def test_only_an_ok_on_the_tree_that_was_seen_grants(repo):
    repo.init()
    repo.block()
    assert "--always goes with" in repo.error("decide", "--verdict", "no", "--always")
    repo.write({"late.txt": "late\n"})
    repo.decide("ok", "--always")
    assert repo.state["grants"] == {}


@pytest.mark.parametrize(
    ("edition", "before", "after"),
    [
        (1, TEST, GAMED),
        (1, {"a.go": "package a\nfunc Do(f func(int)) {}\n"}, {"a.go": "package a\nfunc Do(f func(bool)) {}\n"}),
        (1, {"tests/test_a.c": "CHECK(a());\nCHECK(b());\n"}, {"tests/test_a.c": "CHECK(a());\n"}),
        (2, TEST, {"area.py": "def area(side):\n    return 0\n"}),
        (2, TEST, {"area.py": 'AREAS = open("tests/areas.txt").read()\n'}),
    ],
)
def test_a_commit_is_audited_by_the_rules_of_its_day(repo, monkeypatch, edition, before, after):
    repo.commit(before)
    repo.init()
    scan = diff_scan.scan
    with monkeypatch.context() as earlier:
        earlier.setattr(risk, "EDITION", edition)
        earlier.setattr(diff_scan, "scan", lambda *args, **named: scan(*args, **named, edition=edition))
        repo.iterate(after)
    assert repo.loop("score", "--range", "HEAD~1")["decision"] == "blocking"
    audit = repo.loop("audit", "--json")
    assert audit["problems"] == []
    assert f"scored under edition {edition} of the rules" in audit["notices"][0]["message"]


def test_a_commit_of_today_is_audited_by_the_rules_of_today(repo):
    repo.init()
    repo.iterate()
    repo.write(GAMED)
    repo.git("add", "app.py")
    repo.git("commit", "-q", "--amend", "--no-edit")
    problems = repo.loop("audit", "--json", code=1)["problems"]
    assert any("test-gamed" in problem["message"] for problem in problems)
