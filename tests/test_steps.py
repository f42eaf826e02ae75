"""What a step tells its agent: all that still holds, nothing that is mended, and what changes least first."""

import json
import os
import re
import subprocess

from tests.support import GREEN_UNLESS_BROKEN, NO_CHECKS, Repo, card
from tests.test_check_reports import PYTEST
from tests.test_runner import Agents


def told(step):
    return "\n".join(step["notes"])


def shared_start(*texts):
    return os.path.commonprefix(texts)  # noqa: RUF071 (these are no paths)


def test_a_failed_review_is_told_until_the_reviewer_reports_again(repo):
    repo.init()
    repo.begin()
    repo.write({"app.txt": "first try\n"})
    repo.answer("pass", "--note", "Refunds are left out")
    assert "Off by one" in told(repo.answer("fail", "--note", "Off by one"))
    repo.write({"app.txt": "second try\n"})
    assert "Off by one" in told(repo.answer("pass"))
    after = told(repo.answer("pass"))
    assert "Off by one" not in after
    assert "Refunds are left out" in after
    repo.answer("done")
    assert "Off by one" not in repo.loop("log", "--format", "markdown")


def test_what_is_missing_at_the_end_is_told_whole_until_it_is_checked_again(repo):
    missing = "Still missing: " + "a criterion, " * 100 + "and the last"
    repo.init(graph="feature")
    repo.answer("pass")
    repo.answer("done")
    assert missing in told(repo.answer("fail", "--note", missing))
    assert missing in told(repo.iterate())
    repo.answer("done")
    assert "Still missing" not in json.dumps(repo.answer("pass")["summary"])


def test_the_planner_gets_the_last_iterations_notes_whole(repo):
    warning = "Mind this: " + "and this, " * 100 + "and the last"
    repo.init()
    repo.begin()
    repo.write({"app.txt": "more\n"})
    repo.answer("pass", "--note", warning)
    assert warning in told(repo.answer("pass", "--note", "Fine"))
    assert warning not in told(repo.begin())


def test_a_refusal_is_not_told_once_the_node_is_accepted(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    assert "was refused" in told(repo.answer("pass"))
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    assert "was refused" not in repo.read("LOOP.md")


def test_a_reproduction_is_said_to_pass_once_it_does(repo):
    repo.commit({"shop.py": "TOTAL = 1\n", "test_old.py": "def test_old():\n    pass\n"})
    repo.init("--test", PYTEST, graph="bugfix")
    repo.declare("test_shop.py")
    repo.write({"test_shop.py": "import shop\n\n\ndef test_total():\n    assert shop.TOTAL == 22\n"})
    assert "pass now" not in told(repo.answer("pass", "--note", "test_total fails"))
    assert "pass now" in told(repo.iterate({"shop.py": "TOTAL = 22\n"}))


def test_the_output_of_a_first_try_goes_when_the_second_passes(repo, tmp_path):
    repo.init("--test", f"cat {tmp_path}/database")
    assert "No such file" in repo.loop("next")["awaiting"]["output"]
    assert "No such file" in repo.decide("ok", "--advance")["awaiting"]["output"]
    (tmp_path / "database").touch()
    assert repo.decide("ok", "--advance")["notes"] == []


def test_the_output_of_a_hook_goes_when_the_commit_is_made(repo, tmp_path):
    repo.hook("commit-msg", f"cat {tmp_path}/ticket")
    repo.init()
    assert "No such file" in repo.iterate()["awaiting"]["output"]
    (tmp_path / "ticket").touch()
    assert "No such file" not in told(repo.decide("ok", "--advance"))


def test_a_reviewer_is_told_what_has_passed_and_how_to_run_it(repo):
    repo.init(graph="refactor")
    assert "passed" not in repo.loop("next", "--advance")
    repo.begin()
    repo.write({"app.txt": "tidy\n"})
    review = repo.answer("pass")
    assert review["node"] == "review"
    assert review["passed"] == ["test"]
    assert review["checks"] == {"test": "true"}
    assert repo.answer("pass")["passed"] == ["test"]


def test_the_last_reviewer_is_shown_how_to_see_all_the_work(repo):
    repo.init(graph="feature")
    repo.answer("pass")
    repo.iterate({"app.txt": "two\n"})
    repo.iterate({"new.txt": "new\n"})
    command = repo.answer("done")["wholeDiff"]
    diff = subprocess.check_output(command, shell=True, cwd=repo.path, text=True)
    assert re.findall(r"(?m)^\+\+\+ b/(.*)", diff) == ["app.txt", "new.txt"]


def test_the_agents_word_is_not_told_as_passed(repo):
    repo.init(*NO_CHECKS)
    repo.iterate()
    assert "passed" not in repo.answer("pass")


def test_a_failure_is_told_without_its_colours(repo):
    repo.commit({"test_app.py": "def test_text():\n    assert open('app.txt').read() == 'one\\n'\n"})
    repo.init("--test", f"{PYTEST} --color=yes")
    repo.begin()
    repo.write({"app.txt": "two\n"})
    failure = told(repo.answer("pass"))
    assert "+ two" in failure
    assert "x1B" not in failure


def test_only_a_step_that_asks_for_a_card_explains_it(repo):
    repo.init()
    assert "only if today's callers could break" in repo.loop("next")["aboutCards"]
    assert "aboutCards" not in repo.answer("more", "--card", card())


def test_a_reply_begins_with_what_is_the_same_in_each_iteration(repo):
    repo.init()
    first = repo.loop("next")
    shared = shared_start(json.dumps(first), json.dumps(repo.iterate()))
    assert json.dumps(first["prompt"]) in shared
    assert first["aboutCards"] in shared


def test_a_prompt_begins_with_what_all_nodes_share_and_then_with_its_own_nodes_words(repo, tmp_path):
    agents = Agents(tmp_path)
    repo.loop("run", "refactor", "Make it right", "--test", "true", "--no-sandbox", "--agent-command", agents())
    calls = agents.calls()
    assert "Make it right" in shared_start(*(call.prompt for call in calls))
    first, second = (call.prompt for call in calls if call.node == "identify")
    assert "If you cannot do this" in shared_start(first, second)


def test_no_whole_diff_is_given_that_would_hold_what_was_rebased_under_the_branch(repo):
    loop = Repo(repo.init("--worktree", "--test", "true", graph="feature")["worktree"])
    loop.answer("pass")
    loop.iterate()
    repo.commit({"theirs.txt": "x\n"})
    loop.git("rebase", "-q", "--autostash", "main")
    assert "wholeDiff" not in loop.answer("done")
