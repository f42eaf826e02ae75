"""The commands and reply keys that agents and scripts rely on."""

import json
import os
import subprocess
import sys

import pytest

from geneseed_loop import Loop, LoopError
from tests.support import NO_CHECKS, Repo, card, cli, plain_template


def test_a_bugfix_by_the_plain_calls_ends_in_trailered_commits(repo):
    started = repo.loop("init", "--title", "Fix the Total!", "--requirement", "R", "--graph", "bugfix")
    assert started["graph"] == "bugfix"
    assert started["preset"] == "balanced"
    assert started["status"] == "running"
    assert started["file"] == str(repo.path / "LOOP.md")
    assert "--test" in started["warnings"][0]
    assert repo.git("branch", "--show-current") == "loop/fix-the-total"

    step = repo.loop("next")
    assert step.keys() >= {"agent", "skill", "outcomes", "prompt", "notes", "step", "requirement", "report"}
    assert step["node"] == "reproduce"
    assert step["iteration"] == 0
    assert step["effect"] == "mutate"
    assert step["validate"] is True
    assert step["card"] is None
    assert step["base"] == repo.head
    scored = repo.loop("score", "--declared", "--actions", "new-file", "--write-set", "red.txt", "--intent", "Show it")
    assert scored["score"] == 0.4
    assert scored["preset"] == "balanced"
    assert scored["threshold"] == [0.2, 0.6]
    assert scored["decision"] == "soft"
    repo.write({"red.txt": "x\n"})
    assert repo.record("pass")["verify"]
    assert repo.loop("next") == {"verify": True, "iteration": 0, "run": "loop score --diff"}
    assert repo.loop("score", "--diff")["iteration"] == 0

    assert repo.record("more", "--card", card(intent="Mend it"))["node"] == "apply"
    assert repo.loop("next")["validate"]
    repo.loop("score", "--declared")
    assert not repo.loop("next")["validate"]
    repo.write({"app.txt": "two\n"})
    assert repo.record("pass")["node"] == "test"
    assert repo.record("pass")["node"] == "review"
    assert repo.record("pass").get("node") is None
    committed = repo.loop("score", "--diff")
    assert committed["committed"] == repo.head
    message = repo.git("log", "-1", "--format=%B")
    assert message == "loop(fix-the-total): iteration 1 — Mend it\n\nAsked:\n> R\n\n" + committed["trailers"]
    assert committed["trailers"].split("\n") == [
        "Loop-Iteration: 1",
        "Loop-Bricks: identify,apply,test,review",
        "Loop-Risk-Declared: 0.4",
        "Loop-Risk-Actual: 0.4",
        "Loop-Threshold: balanced 0.2/0.6",
        "Loop-Decision: soft",
        "Loop-Tests: pass",
    ]
    assert repo.committed_files() == {"LOOP.md", "app.txt"}
    assert repo.git("status", "--porcelain") == ""

    assert repo.record("done")["done"]
    end = repo.loop("next")
    assert end["terminal"] == "$close"
    assert end["summary"]["iterations"] == 1
    review = end["summary"]["review"]
    assert [item["iteration"] for item in review] == [0, 1]
    assert [item["intent"] for item in review] == ["Show it", "Mend it"]
    closed = repo.loop("close")
    assert "git merge loop/fix-the-total" in closed
    assert "Mend it" in closed
    assert repo.git("log", "-1", "--format=%s") == "loop(fix-the-total): close"
    assert "LOOP.md" not in repo.git("ls-files")
    assert repo.git("status", "--porcelain") == ""


def test_a_clean_iteration_is_three_calls(repo):
    repo.init()
    step = repo.loop("next", "--advance")
    flags = ("--intent", "Mend", "--actions", "logic", "--write-set", "app.txt")
    step = repo.loop("record", "--step", step["step"], "--outcome", "more", *flags, "--advance")
    repo.write({"app.txt": "two\n"})
    step = repo.loop("record", "--step", step["step"], "--outcome", "pass", "--advance")
    assert step["events"][-1]["check"] == "test"
    assert step["node"] == "review"
    step = repo.loop("record", "--step", step["step"], "--outcome", "pass", "--advance")
    assert step["node"] == "identify"
    assert step["iteration"] == 2
    assert step["events"][-1]["committed"] == repo.head
    assert repo.trailers()["Loop-Verified"] == "test"


def test_a_repeated_answer_changes_nothing_and_another_is_an_error(repo):
    repo.init(*NO_CHECKS)
    repo.begin()
    step = repo.loop("next")["step"]
    assert repo.loop("record", "--outcome", "pass")["node"] == "test"
    before = repo.read("LOOP.md")
    assert repo.loop("record", "--outcome", "pass") == {"repeated": True, "node": "test"}
    assert repo.loop("record", "--outcome", "pass", "--step", step, "--advance")["repeated"]
    assert "not the open one" in repo.error("record", "--outcome", "fail")
    assert repo.read("LOOP.md") == before


def test_a_repeated_score_commits_once(repo):
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    first = repo.loop("score", "--diff")
    second = repo.loop("score", "--diff")
    assert second == {**first, "repeated": True}
    assert repo.head == first["committed"]


@pytest.mark.parametrize(
    ("args", "hint"),
    [
        (["record", "--outcome", "mor"], "did you mean `more`?"),
        (["record", "--outcome", "more", "--card", "{nope"], "not a JSON object"),
        (["record", "--outcome", "more", "--card", "[1]"], "not a JSON object"),
        (["record", "--outcome", "more", "--card", '{"intent": "x"}'], "needs `actions`"),
        (["record", "--outcome", "more", "--card", card(actions="logik")], "did you mean `logic`?"),
        (["record", "--outcome", "more", "--card", card("**")], "no literal part"),
        (["record", "--outcome", "more", "--card", card("**/*.py")], "no literal part"),
        (["record", "--outcome", "more", "--card", card(".")], "no literal part"),
        (["record", "--outcome", "more", "--card", card("../x")], "relative"),
        (["record", "--outcome", "more", "--note", "x" * 300_000], "256 KiB"),
        (["record", "--outcome", "more", "--note-file", "missing"], "No such file"),
        (["record", "--outcome", "more", "--step", "9-apply"], "loop next"),
        (["score", "--diff"], "loop next"),
        (["score", "--declared"], "no card"),
        (["decide", "--verdict", "ok"], "loop next"),
        (["decide", "--verdict", "yes"], "not a verdict"),
        (["close"], "loop stop"),
        (["resume"], "loop next"),
        (["rewind", "3"], "loop log"),
        (["init", "--title", "T", "--requirement", "R", "--graph", "bugfix"], "already here"),
    ],
)
def test_bad_input_names_the_way_out_and_changes_nothing(repo, args, hint):
    repo.init()
    before = repo.read("LOOP.md")
    assert hint in repo.error(*args)
    assert repo.read("LOOP.md") == before
    assert repo.loop("next")["node"] == "identify"


def test_a_mutate_node_cannot_report_before_its_card_is_scored(repo):
    repo.init()
    repo.record("more", "--card", card())
    repo.loop("next")
    assert "loop score --declared" in repo.error("record", "--outcome", "pass")


def test_init_refuses_what_it_cannot_work_in(tmp_path, repo, home):
    init = ("init", "--title", "T", "--requirement", "R", "--graph")
    assert "git init" in cli(*init, "bugfix", cwd=home, code=1)["error"]
    assert "no loop here" in repo.error("next")
    assert "did you mean `bugfix`?" in repo.error(*init, "bugfx")
    assert "did you mean `prudent`?" in repo.error(*init, "bugfix", "--preset", "prudnt")
    repo.write({"app.txt": "dirty\n"})
    assert "app.txt" in repo.error(*init, "bugfix")
    empty = tmp_path / "empty"
    empty.mkdir()
    Repo(empty).git("init")
    assert "no commits" in Repo(empty).error(*init, "bugfix")
    repo.git("checkout", ".")
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "git config user.name" in repo.error(*init, "bugfix")
    assert repo.git("branch", "--list", "loop/*") == ""
    assert not (repo.path / "LOOP.md").exists()


def test_wrong_usage_exits_2_with_one_json_object(repo):
    assert "--outcome" in repo.loop("record", code=2)["error"]
    assert "--declared" in repo.loop("score", code=2)["error"]
    assert "--step" in repo.loop("record", "--outcome", "pass", "--advance", code=2)["error"]
    assert "did you mean `status`?" in repo.loop("stats", code=2)


def test_init_starts_on_a_loop_branch_and_never_reuses_a_name(repo):
    repo.git("branch", "loop/task")
    assert repo.init()["branch"] == "loop/task-2"
    other = Repo.create(repo.path.parent / "other")
    other.git("switch", "-c", "loop/mine")
    assert other.init()["branch"] == "loop/mine"


def test_the_three_spellings_work_from_a_subfolder(repo):
    repo.init()
    folder = repo.path / "deep"
    folder.mkdir()
    for spelling in (["loop"], ["geneseed", "loop"], [sys.executable, "-m", "geneseed_loop"]):
        printed = subprocess.check_output([*spelling, "next"], cwd=folder)
        assert json.loads(printed) == repo.loop("next"), spelling


def test_geneseed_hands_other_subcommands_to_the_next_one_on_path(tmp_path):
    assert subprocess.run(["geneseed", "build"], capture_output=True).returncode == 2
    (tmp_path / "geneseed").write_text('#!/bin/sh\necho "theirs $1"\n')
    (tmp_path / "geneseed").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path}"
    assert subprocess.check_output(["geneseed", "build"], text=True) == "theirs build\n"


def test_an_agents_calls_import_only_click_of_the_libraries(repo):
    repo.init()

    def imported(*args):
        process = repo.spawn(*args, env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
        output, log = process.communicate()
        assert "error" not in json.loads(output)
        modules = [line.rpartition("|")[2].strip() for line in log.splitlines()]
        return {module.partition(".")[0] for module in modules}

    loaded = imported("next")
    loaded |= imported("record", "--outcome", "more", "--card", card())
    loaded |= imported("score", "--declared")
    repo.write({"app.txt": "two\n", "LOOP.md": repo.read("LOOP.md") + "\nA line of mine.\n"})
    for _ in range(3):
        loaded |= imported("next")
        loaded |= imported("record", "--outcome", "pass")
    loaded |= imported("score", "--diff")
    assert repo.trailers()["Loop-Iteration"] == "1"
    assert "click" in loaded
    assert loaded & {"pydantic", "git", "ruamel", "jsonschema", "rich", "typing_extensions"} == set()


def test_no_command_hangs_on_an_idle_stdin(repo):
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    with repo.spawn("score", "--diff", stdin=subprocess.PIPE) as process:
        assert process.wait(20) == 0
        assert "committed" in process.stdout.read()


def test_piped_numstat_rows_can_only_raise_the_score(repo):
    repo.write({"earlier.txt": "mine\n"})
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    rows = "0\t30\tapp.txt\n1\t0\tsrc/{a => b}/x.txt\n9\t9\tLOOP.md\n1\t0\tearlier.txt\n1\t0\t__pycache__/a.pyc\n"
    printed, _ = repo.spawn("score", "--diff", stdin=subprocess.PIPE).communicate(rows)
    reply = json.loads(printed)
    found = {(finding["rule"], *finding["files"]) for finding in reply["findings"]}
    assert found == {("outside-write-set", "src/b/x.txt"), ("deleted-lines", "app.txt")}


def test_no_commit_leaves_the_commit_to_the_caller_and_confirms_it(repo):
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    reply = repo.loop("score", "--diff", "--no-commit")
    assert reply["commit"] is True
    assert reply["iteration"] == 1
    assert reply["message_file"] in repo.error("next")
    repo.git("add", "-A")
    repo.git("commit", "-F", reply["message_file"])
    assert repo.loop("next")["iteration"] == 2
    assert repo.git("status", "--porcelain") == ""
    assert repo.loop("audit", "--json")["ok"]


def test_a_callers_commit_of_another_tree_is_not_accepted(repo):
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    base = repo.head
    reply = repo.loop("score", "--diff", "--no-commit")
    repo.write({"other.txt": "slipped in\n"})
    repo.git("add", "-A")
    repo.git("commit", "-F", reply["message_file"])
    assert "loop score --diff" in repo.error("next")
    assert repo.loop("score", "--diff")["decision"] == "blocking"
    assert repo.head == base


def test_a_step_gets_the_rules_the_plan_and_the_newest_notes_within_a_fixed_size(repo):
    graph = plain_template(rules=["Be brief."])
    graph |= {"nodes": ["plan", *graph["nodes"]], "start": "plan"}
    graph["edges"].append({"from": "plan", "on": "pass", "to": "identify"})
    repo.init(graph=graph)
    repo.answer("pass", "--note", "THE PLAN")
    repo.begin()
    for attempt in range(3):
        repo.answer("pass", "--note", "filler " * 2000)
        step = repo.answer("fail", "--note", f"finding {attempt}")
    notes = "\n".join(step["notes"])
    assert step["rules"] == ["Be brief."]
    assert "THE PLAN" in notes
    assert "finding 2" in notes
    assert len(notes) < 4000
    notes_file = step["notes"][-1].split()[-1]
    with open(notes_file) as whole:
        assert whole.read().count("filler") == 6000


def test_the_python_api_gives_the_same_replies(repo):
    Loop.init(repo.path, title="T", requirement="R", graph="refactor", checks={"test": "true"})
    loop = Loop(repo.path)
    assert loop.next(advance=True)["node"] == "identify"
    assert loop.next() == repo.loop("next")
    with pytest.raises(LoopError, match="no outcome"):
        loop.record("nonsense")


@pytest.mark.parametrize("how", ["api", "file"])
def test_a_preset_tightened_before_the_callers_commit_stays(repo, how):
    repo.init()
    repo.to_verify({"app.txt": "two\n"})
    reply = repo.loop("score", "--diff", "--no-commit")
    if how == "api":
        Loop(repo.path).retune("prudent")
    else:
        repo.edit_loop_file('"preset": "balanced"', '"preset": "prudent"')
    repo.git("add", "-A")
    repo.git("commit", "-F", reply["message_file"])
    assert repo.begin()["awaiting"]["kind"] == "declared"
    assert repo.state["preset"] == "prudent"
