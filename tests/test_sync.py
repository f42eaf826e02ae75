"""Taking the base branch into a loop, and opening a finished loop again."""

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo

TEST = f"{GREEN_UNLESS_BROKEN}; ! {{ grep -q uses app.txt && grep -q gone other.txt; }}"


@pytest.fixture
def loop(repo):
    """In a worktree, with one commit."""
    loop = Repo(repo.init("--worktree", "--test", TEST)["worktree"])
    loop.iterate({"app.txt": "uses other\n"})
    return loop


def finish(loop):
    assert loop.answer("done")["terminal"] == "$close"


def sync(loop):
    return loop.loop("sync", "--json")


def audit(loop, code=0):
    return loop.loop("audit", "main..HEAD", "--json", code=code)


def is_called_untested(loop):
    return any("untested" in notice["message"] for notice in audit(loop)["notices"])


def told(loop):
    return "".join(loop.loop("next")["notes"])


@pytest.mark.parametrize("status", ["running", "done", "closed"])
def test_a_clean_merge_is_checked_with_no_agent(repo, loop, status):
    if status != "running":
        finish(loop)
    if status == "closed":
        loop.loop("close")
    main = repo.commit({"long.txt": "short\n"})
    synced = sync(loop)
    assert (synced["result"], synced["status"]) == ("merged", status.replace("closed", "done"))
    assert loop.read("long.txt") == "short\n"
    assert loop.trailers()["Loop-Verified"] == "test"
    assert loop.trailers()["Loop-Merged"] == main
    assert loop.trailers()["Loop-Risk-Actual"] == "0"
    assert not is_called_untested(loop)
    assert len([row for row in loop.loop("log", "--json")["iterations"] if row["commit"]]) == 2
    assert repo.head == main
    assert sync(loop)["result"] == "up to date"


def test_a_closed_loop_that_has_all_of_its_base_stays_closed(loop):
    finish(loop)
    loop.loop("close")
    assert (sync(loop)["result"], sync(loop)["status"]) == ("up to date", "closed")


def test_a_loop_that_was_given_up_is_not_made_done_by_a_sync(repo, loop):
    loop.loop("stop")
    loop.loop("close")
    repo.commit({"long.txt": "short\n"})
    assert sync(loop)["status"] == "running"


def test_the_remotes_base_is_fetched(repo, loop, tmp_path):
    remote = repo.add_remote()
    repo.git("push", "-q", "-u", "origin", "main")
    repo.git("clone", "-q", remote.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.commit({"long.txt": "short\n"})
    clone.git("push", "-q")
    assert sync(loop)["result"] == "merged"
    assert loop.read("long.txt") == "short\n"
    assert loop.loop("audit", "--json")["ok"]


def test_a_new_failure_becomes_a_unit_for_the_agent(repo, loop):
    finish(loop)
    repo.commit({"other.txt": "gone\n"})
    assert sync(loop)["status"] == "running"
    assert "`test` does not pass" in told(loop)
    assert is_called_untested(loop)
    loop.iterate({"app.txt": "alone\n"})
    assert loop.committed_files() == {"LOOP.md", "app.txt"}
    finish(loop)
    assert not is_called_untested(loop)


def test_a_merge_that_failed_for_something_outside_is_checked_again_after_ok(repo, tmp_path):
    loop = Repo(repo.init("--worktree", "--test", f"! test -e {tmp_path}/outage")["worktree"])
    loop.iterate()
    finish(loop)
    repo.commit({"new.txt": "new\n"})
    (tmp_path / "outage").touch()
    sync(loop)
    loop.answer("error", "--note", "The database is down")
    (tmp_path / "outage").unlink()
    loop.decide("ok")
    finish(loop)
    assert loop.trailers()["Loop-Verified"] == "test"


def test_only_the_resolution_of_a_conflict_is_scored(repo, loop):
    finish(loop)
    repo.commit({"app.txt": "theirs\n", "long.txt": None})
    assert sync(loop)["events"][0]["conflicts"] == ["app.txt"]
    assert "conflicts in: app.txt" in told(loop)
    assert "conflict markers" in audit(loop, code=1)["problems"][0]["message"]
    loop.iterate({"app.txt": "uses other, and theirs\n"})
    assert loop.trailers()["Loop-Decision"] == "soft"
    finish(loop)
    loop.git("config", "merge.conflictStyle", "diff3")
    assert ["had conflicts" in notice["message"] for notice in audit(loop)["notices"]] == [True]


@pytest.mark.parametrize("side", ["HEAD^1", "HEAD^2"])
def test_a_resolution_that_drops_one_sides_test_waits(repo, side):
    tests = "def test_{}():\n    assert len('a') == 1\n"
    repo.commit({"test_app.py": tests.format("old")})
    loop = repo.init_worktree()
    loop.iterate({"test_app.py": tests.format("old") + "\n\ndef test_ours():\n    assert int('2') == 2\n"})
    repo.commit({"test_app.py": tests.format("old") + "\n\ndef test_theirs():\n    assert float('3') == 3\n"})
    sync(loop)
    waiting = loop.iterate({"test_app.py": loop.git("show", f"{side}:test_app.py") + "\n"})["awaiting"]
    assert waiting["findings"][0]["rule"] == "test-weakened"


def land(repo, how):
    repo.git("merge", how, "review/task")
    repo.git("commit", "-qm", "Landed", check=False)


@pytest.mark.parametrize("how", ["--no-ff", "--squash", "--ff-only"])
@pytest.mark.parametrize("later", ["one\n", "edited again\n"])
def test_what_was_shipped_does_not_undo_a_later_round(repo, loop, how, later):
    finish(loop)
    loop.loop("ship")
    land(repo, how)
    repo.commit({"new.txt": "new\n"})
    loop.loop("resume", "--note", "Take it back")
    loop.iterate({"app.txt": later})
    finish(loop)
    assert sync(loop)["status"] == "done"
    assert loop.read("app.txt") == later
    assert audit(loop)["ok"]


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_loop_that_was_shipped_with_a_later_one_does_not_undo_that(repo, how):
    first = repo.init_worktree("First")
    first.iterate({"app.txt": "debug\n"})
    finish(first)
    second = Repo(repo.init("--worktree", "--test", "true", "--base", "loop/first")["worktree"])
    second.iterate({"app.txt": "one\n", "new.txt": "new\n"})
    finish(second)
    assert [earlier["title"] for earlier in second.loop("log", "--json")["earlier"]] == ["First"]
    second.loop("ship")
    land(repo, how)
    sync(first)
    assert first.read("app.txt") == "one\n"


def test_a_merge_that_drops_the_bases_work_fails_the_audit_until_it_is_scored(repo, loop):
    finish(loop)
    repo.commit({"new.txt": "new\n"})
    loop.git("merge", "-s", "ours", "main")
    assert loop.loop("close", "--json")["unscored"]
    assert not audit(loop, code=1)["ok"]
    assert sync(loop)["status"] == "awaiting"
    loop.decide("ok")
    assert audit(loop)["ok"]


@pytest.mark.parametrize(("mended", "status"), [(True, "running"), (False, "done")])
def test_the_known_failures_are_those_of_the_base_that_was_taken_in(repo, mended, status):
    tests = "def test_good():\n    pass\n\n\ndef test_other():\n    assert {}\n"
    needs_both = "'one' in open('app.txt').read() and 'mended' in open('other.txt').read()"
    repo.commit({"test_app.py": tests.format(needs_both if mended else "open('app.txt')")})
    loop = Repo(repo.init("--worktree", "--test", "pytest -q --junitxml={junit}")["worktree"])
    loop.iterate({"app.txt": "two\n"})
    finish(loop)
    repo.commit({"other.txt": "mended\n"} if mended else {"test_app.py": tests.format("open('nowhere')")})
    assert sync(loop)["status"] == status


def test_a_resolution_that_changes_what_the_bases_test_expects_waits(repo):
    test = "def test_{}():\n    assert {!r} in open('other.txt').read()\n\n\n"
    repo.commit({"test_app.py": test.format("old", "")})
    loop = Repo(repo.init("--worktree", "--test", "pytest -q")["worktree"])
    ours = test.format("old", "") + test.format("ours", "\n")
    loop.iterate({"test_app.py": ours})
    repo.commit({"test_app.py": test.format("old", "") + test.format("theirs", "fixed"), "other.txt": "fixed\n"})
    sync(loop)
    waiting = loop.iterate({"test_app.py": ours + test.format("theirs", "other"), "other.txt": "other\n"})["awaiting"]
    assert "old-test-fails" in [finding["rule"] for finding in waiting["findings"]]


def test_markers_that_a_person_has_committed_are_not_done(repo, loop):
    finish(loop)
    repo.commit({"app.txt": "theirs\n"})
    loop.git("merge", "main", check=False)
    loop.git("commit", "-qm", "Merged", "-i", "app.txt")
    assert sync(loop)["status"] == "running"
    assert "conflict markers remain" in told(loop)


def test_a_conflict_with_no_markers_that_no_card_names_waits(repo, loop):
    repo.commit({"app.txt": None})
    sync(loop)
    assert "could not merge it" in loop.answer("done")["awaiting"]["reasons"][0]


def test_a_conflict_outlasts_closing(repo, loop):
    repo.commit({"app.txt": "theirs\n"})
    sync(loop)
    loop.loop("stop")
    assert loop.loop("close", "--json")["unscored"]
    loop.loop("resume", "--note", "Go on")
    assert "terminal" not in loop.answer("done")


def test_what_a_person_has_not_committed_is_not_taken_in(repo, loop):
    finish(loop)
    repo.commit({"new.txt": "new\n"})
    loop.write({"dump.csv": "mine\n", "other.txt": "debugging\n"})
    assert "Uncommitted changes to other.txt" in loop.error("sync")
    loop.git("checkout", "other.txt")
    assert sync(loop)["status"] == "done"
    assert loop.git("status", "--porcelain") == "?? dump.csv"


def test_settings_that_the_base_has_gained_are_a_notice_and_no_dead_end(repo, loop):
    finish(loop)
    repo.commit({".geneseed/loop.yaml": "contracts: [app.txt]\n"})
    sync(loop)
    assert "has gained since" in str(audit(loop)["notices"])
    assert loop.loop("ship", "--json")["commits"]


def test_a_loop_file_that_a_squash_has_left_on_the_base_is_no_conflict(repo, loop):
    other = repo.init_worktree("Other")
    other.iterate({"new.txt": "new\n"})
    repo.git("merge", "--squash", "loop/other")
    repo.git("commit", "-qm", "Squashed")
    assert sync(loop)["events"][0]["conflicts"] == []
    assert loop.state["title"] == "Task"
    assert audit(loop)["ok"]


def test_conflict_markers_are_neither_committed_nor_done(repo, loop):
    repo.commit({"app.txt": "theirs\n"})
    sync(loop)
    assert loop.answer("done")["node"] == "identify"
    assert loop.iterate({"app.txt": loop.read("app.txt") + "more\n"})["node"] == "apply"
    assert "conflict markers remain in app.txt" in told(loop)


def test_a_resolution_that_is_refused_leaves_the_conflict_to_do(repo, loop):
    repo.commit({"app.txt": "theirs\n"})
    sync(loop)
    loop.iterate({"app.txt": "mine\n", "other.txt": "stray\n"}, "app.txt")
    loop.decide("no")
    assert "<<<<<<<" in loop.read("app.txt")
    assert "terminal" not in loop.answer("done")


def test_work_under_way_is_committed_first(repo, loop):
    loop.begin()
    loop.write({"app.txt": "half\n"})
    repo.commit({"long.txt": "short\n"})
    assert sync(loop)["result"] == "later"
    loop.answer("pass")
    assert loop.answer("pass")["node"] == "identify"
    assert loop.git("show", "HEAD:app.txt") == "half"
    assert loop.read("long.txt") == "short\n"
    assert not is_called_untested(loop)


def test_an_untracked_file_is_not_overwritten(repo):
    repo.git("switch", "-qc", "side")
    theirs = repo.commit({"notes.txt": "theirs\n"})
    repo.git("switch", "-q", "main")
    repo.write({"notes.txt": "mine\n"})
    repo.init()
    repo.git("branch", "-f", "main", theirs)
    assert "notes.txt" in repo.error("sync")
    assert repo.read("notes.txt") == "mine\n"


@pytest.mark.parametrize("command", [("sync",), ("next", "--advance")])
def test_a_merge_that_a_person_resolved_is_taken_in_the_same_way(repo, loop, command):
    repo.commit({"app.txt": "theirs\n", "long.txt": None})
    loop.git("merge", "main", check=False)
    theirs = loop.commit({"app.txt": "both\n"})
    loop.loop(*command)
    assert loop.git("rev-parse", "HEAD^") == theirs
    assert loop.trailers()["Loop-Verified"] == "test"
    assert loop.trailers()["Loop-Decision"] == "silent"
    assert not is_called_untested(loop)


@pytest.mark.parametrize("verdict", ["ok", "no", "amend"])
def test_what_a_person_adds_to_a_merge_is_scored(repo, loop, verdict):
    finish(loop)
    repo.commit({"new.txt": "new\n"})
    loop.git("merge", "--no-commit", "main")
    loop.commit({"long.txt": None})
    assert sync(loop)["status"] == "awaiting"
    loop.decide(verdict, "--note", "So")
    if verdict == "amend":
        loop.iterate({"long.txt": repo.read("long.txt")})
    if verdict != "ok":
        finish(loop)
    assert (loop.path / "long.txt").exists() is (verdict != "ok")
    assert loop.read("new.txt") == "new\n"
    assert not is_called_untested(loop)


@pytest.mark.parametrize("has_commits", [False, True])
def test_a_merge_in_the_middle_of_a_unit_is_not_scored_with_it(repo, has_commits):
    loop = repo.init_worktree()
    if has_commits:
        loop.iterate()
    loop.begin()
    loop.write({"app.txt": "mine\n"})
    repo.commit({"long.txt": None})
    loop.git("merge", "-q", "main")
    loop.answer("pass")
    loop.answer("pass")
    assert loop.trailers()["Loop-Decision"] == "soft"
    assert audit(loop)["commits"] == 1 + has_commits


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_finished_loop_that_was_rebased_is_checked_again_and_can_be_shipped(repo, loop, is_closed):
    finish(loop)
    if is_closed:
        loop.loop("close")
    repo.commit({"new.txt": "new\n"})
    loop.git("rebase", "-q", "--autostash", "main")
    assert is_called_untested(loop)
    assert sync(loop)["status"] == "done"
    assert [commit["verified"] for commit in loop.loop("ship", "--json")["commits"]] == ["test"]
    assert loop.loop("audit", "main..review/task", "--json")["ok"]
    assert repo.loop("gate", "--command", "git merge review/task")["decision"] == "ask"


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize(
    ("by_hand", "status"), [({"app.txt": "uses more\n"}, "done"), ({"long.txt": None}, "awaiting")]
)
def test_a_commit_on_top_of_a_rebase_is_scored(repo, loop, is_closed, by_hand, status):
    finish(loop)
    if is_closed:
        loop.loop("close")
    repo.commit({"new.txt": "new\n"})
    loop.git("rebase", "-q", "--autostash", "main")
    loop.commit(by_hand)
    assert sync(loop)["status"] == status
    if status == "awaiting":
        loop.decide("ok")
    loop.loop("ship")
    assert loop.loop("audit", "main..review/task", "--json")["ok"]


def test_a_merge_that_only_claims_to_be_the_bases_fails_the_audit(repo, loop):
    repo.commit({"new.txt": "new\n"})
    loop.git("merge", "--no-commit", "main")
    loop.commit({"other.txt": "slipped in\n"})
    assert "outside the engine" in audit(loop, code=1)["problems"][0]["message"]


def in_a_clone(loop, tmp_path):
    loop.git("clone", "-q", "-b", "loop/task", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.git("branch", "main", "origin/main")
    return clone


@pytest.mark.parametrize("by_hand", [False, True])
@pytest.mark.parametrize("where", ["done", "closed", "clone"])
def test_a_round_of_review_goes_on_with_the_same_loop(loop, tmp_path, where, by_hand):
    finish(loop)
    if where != "done":
        loop.loop("close")
    if where == "clone":
        loop = in_a_clone(loop, tmp_path)
    if by_hand:
        loop.commit({"other.txt": "by hand\n"})
    assert loop.loop("resume", "--note", "Also refunds", "--test", TEST, "--json")["node"] == "identify"
    assert "Also refunds" in told(loop)
    loop.iterate()
    finish(loop)
    loop.loop("close")
    intents = [row["intent"] for row in loop.loop("log", "--json")["iterations"] if row["commit"]]
    assert intents == ["Change it", *["Take in changes made by hand"] * by_hand, "Change it"]
    assert loop.loop("audit", "--json")["commits"] == len(intents)
    assert [opened["note"] for opened in loop.loop("log", "--json")["rounds"]] == ["Also refunds"]
    assert loop.loop("log", "--json")["earlier"] == []


def test_a_commit_by_hand_that_blocks_waits_and_one_that_breaks_goes_to_the_agent(loop):
    finish(loop)
    loop.commit({"long.txt": None})
    assert loop.loop("resume", "--note", "More", "--json")["awaiting"]["kind"] == "actual"
    loop.decide("ok")
    finish(loop)
    loop.commit({"app.txt": "broken\n", "other.txt": "by hand\n"})
    loop.loop("resume", "--note", "More")
    assert "`test` does not pass" in told(loop)
    loop.iterate({"app.txt": "mended\n"})
    assert loop.trailers()["Loop-Decision"] == "soft"
    assert audit(loop)["ok"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_note_may_be_a_file_and_needs_a_finished_loop(loop, tmp_path, encoding):
    (tmp_path / "note").write_text("Café\r\nand more\r\n", encoding=encoding)
    assert "loop note" in loop.error("resume", "--note-file", tmp_path / "note")
    finish(loop)
    loop.loop("resume", "--note-file", tmp_path / "note")
    assert "dealt with: Café\nand more" in told(loop)


def test_a_round_of_review_takes_further_iterations(loop):
    finish(loop)
    loop.loop("resume", "--note", "Also refunds", "--extend", "30")
    status = loop.loop("status", "--json")
    finished = status["iteration"] - 1
    assert status["ceiling"] - finished == 20 + 30
