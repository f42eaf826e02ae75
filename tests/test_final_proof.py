"""What is tested is what is committed, and "done" rests on a clean checkout."""

import json
import os
import sys

import pytest

from tests.support import GREEN_UNLESS_BROKEN, Repo, card, eventually, template

LINT = 'checks:\n  lint: "! grep TODO app.txt"\n'
NEEDS_HELPER = "! grep helper app.txt || cat helper.txt"
INSTALLS = {
    ".geneseed/loop.yaml": "prepare: cp requirements.txt installed; ! grep nonsense installed",
    ".gitignore": "installed\n",
    "requirements.txt": "thing==1\n",
}


def final_proof(step):
    return step["summary"]["finalProof"]


def test_an_honest_loop_is_proven_and_leaves_no_checkout_behind(repo, tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    repo.commit({".geneseed/loop.yaml": LINT + "  mutation: 'false'\n"})
    repo.init()
    repo.iterate()
    step = repo.loop("next")["step"]
    env = {**os.environ, "TMPDIR": str(temporary)}
    output, _ = repo.spawn("record", "--step", step, "--outcome", "done", "--advance", env=env).communicate()
    assert final_proof(json.loads(output))["passed"] == ["test", "lint"]
    assert list(temporary.iterdir()) == []
    assert len(repo.git("worktree", "list").split("\n")) == 1
    assert "Final proof: test, lint passed" in repo.loop("log")


def test_a_general_check_with_no_node_sends_the_loop_back_to_the_head(repo):
    repo.commit({".geneseed/loop.yaml": LINT})
    repo.init()
    repo.iterate({"app.txt": "TODO\n"})
    step = repo.answer("done")
    assert step["node"] == "identify"
    assert "TODO" in step["notes"][-1]
    repo.iterate({"app.txt": "finished\n"})
    assert repo.answer("done")["terminal"] == "$close"


def test_an_agent_that_says_done_again_makes_the_loop_wait(repo):
    repo.init("--test", "true", "--check", "lint=! grep TODO app.txt")
    repo.iterate({"app.txt": "TODO\n"})
    repo.answer("done")
    assert "final proof fails: `lint`" in repo.answer("done")["awaiting"]["reason"]


def test_the_settings_can_choose_the_checks(repo):
    repo.commit({".geneseed/loop.yaml": LINT + "finalChecks: []\n"})
    repo.init()
    repo.iterate({"app.txt": "TODO\n"})
    assert final_proof(repo.answer("done"))["passed"] == ["test"]


def test_a_check_that_fails_at_the_start_too_gives_no_proof_and_says_why(repo):
    repo.commit({".geneseed/loop.yaml": LINT, "app.txt": "TODO\n"})
    repo.init()
    repo.iterate()
    proof = final_proof(repo.answer("done"))
    assert proof["passed"] == ["test"]
    assert "No final proof: the start commit does not pass in a clean checkout either: `lint`" in proof["text"]


def test_with_no_clean_proof_tests_that_were_green_here_must_still_be(repo):
    repo.commit({".gitignore": "local.cfg\n"})
    repo.write({"local.cfg": ""})
    wiring = "baseline-green pass>identify fail>$stop; identify more>apply done>$close; apply pass>identify"
    repo.init("--test", f"cat local.cfg && {GREEN_UNLESS_BROKEN}", graph=template(wiring, "identify apply"))
    repo.loop("next", "--advance")
    for text, ending in (("broken\n", "node"), ("mended\n", "terminal")):
        repo.begin()
        repo.write({"app.txt": text})
        repo.answer("pass")
        assert ending in repo.answer("done")


def test_the_last_unit_is_not_called_verified_where_the_final_proof_fails(repo):
    repo.write({"helper.txt": "the user's, and untracked\n"})
    wiring = "identify more>apply done>$stop; apply pass>test; test pass>$close fail>apply"
    repo.init("--test", NEEDS_HELPER, graph=template(wiring, "identify apply test", ("apply test", 2)))
    repo.begin()
    repo.write({"app.txt": "needs the helper\n"})
    assert repo.answer("pass")["node"] == "identify"
    assert "Loop-Verified" not in repo.trailers()
    assert repo.trailers()["Loop-Tests"] == "fail"


def test_a_pass_that_rests_on_a_new_ignored_file_is_no_pass(repo):
    repo.commit({".gitignore": "helper.txt\n"})
    repo.init("--test", NEEDS_HELPER)
    base = repo.head
    step = repo.iterate({"app.txt": "needs the helper\n", "helper.txt": "x\n"}, "app.txt")
    assert step["node"] == "apply"
    assert "helper.txt" in "".join(step["notes"])
    assert repo.head == base
    repo.loop("score", "--declared", "--card", card("app.txt", "helper.txt"))
    repo.answer("pass")
    repo.answer("pass")
    assert repo.committed_files() == {"LOOP.md", "app.txt", "helper.txt"}


def test_an_ignored_file_that_nothing_needs_holds_nothing_up(repo):
    repo.commit({".gitignore": "build/\n"})
    repo.init()
    repo.iterate({"app.txt": "two\n", "build/out": "x\n"}, "app.txt")
    assert repo.trailers()["Loop-Verified"] == "test"


def test_a_checkout_that_a_kill_left_is_removed_by_the_next_proof(repo, tmp_path):
    marker = tmp_path / "inside"
    repo.init("--test", f"test -d .git || test -e {marker} || {{ pwd > {marker}; sleep 60; }}")
    repo.iterate()
    call = ("record", "--step", repo.loop("next")["step"], "--outcome", "done", "--advance")
    with repo.spawn(*call) as process:
        eventually(marker.exists)
        process.kill()
    assert repo.loop(*call)["terminal"] == "$close"
    assert not os.path.exists(marker.read_text().strip())
    assert len(repo.git("worktree", "list").split("\n")) == 1


@pytest.fixture
def installed(repo):
    repo.commit(INSTALLS)
    return Repo(repo.init("--worktree", "--test", "! grep ==2 installed")["worktree"])


@pytest.mark.parametrize(("manifest", "cause"), [("thing==2\n", "thing==2"), ("nonsense\n", "`prepare` fails")])
def test_a_changed_manifest_is_installed_before_the_tests(installed, manifest, cause):
    installed.begin("requirements.txt")
    installed.write({"requirements.txt": manifest})
    step = installed.answer("pass")
    assert step["node"] == "apply"
    assert cause in step["notes"][-1]


def test_setting_aside_brings_the_old_install_back(installed):
    installed.iterate({"requirements.txt": "thing==3\n"}, "app.txt")
    assert installed.read("installed") == "thing==3\n"
    installed.decide("no")
    installed.begin()
    assert installed.read("installed") == "thing==1\n"


def test_a_reproduction_has_its_own_trailer_and_is_not_verified(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph="bugfix")
    repo.declare()
    repo.write({"app.txt": "broken\n"})
    repo.answer("pass")
    assert repo.trailers()["Loop-Reproduced"] == "test"
    assert "Loop-Verified" not in repo.trailers()


def test_the_agents_word_is_claimed_also_beside_a_check_that_ran(repo):
    wiring = (
        "identify more>apply done>$close; apply pass>lint; lint pass>test fail>$stop; test pass>identify fail>$stop"
    )
    repo.init("--check", "lint=true", graph=template(wiring, "identify apply lint test"))
    repo.iterate()
    assert repo.trailers()["Loop-Verified"] == "lint"
    for shown in (repo.loop("log"), repo.loop("log", "--format", "markdown"), repo.read("LOOP.md")):
        assert "pass (claimed)" in shown


def test_a_file_that_an_earlier_unit_hid_is_no_ground_for_a_pass_either(repo):
    repo.commit({".gitignore": "helper.txt\n"})
    repo.init("--test", NEEDS_HELPER)
    repo.iterate({"app.txt": "two\n", "helper.txt": "x\n"}, "app.txt")
    assert repo.iterate({"app.txt": "needs the helper\n"})["node"] == "apply"


def test_a_red_start_is_no_excuse_for_a_fix_that_rests_on_an_ignored_file(repo):
    repo.commit({".gitignore": "helper.txt\n"})
    wiring = "identify more>apply done>$close; apply pass>test; test pass>identify fail>apply"
    graph = template(wiring, "identify apply test", ("apply test", 2))
    repo.init("--test", "cat helper.txt", graph=graph)
    if "awaiting" in repo.loop("next", "--advance"):
        repo.loop("decide", "--verdict", "amend", "--note", "mending it is the task")
    step = repo.iterate({"app.txt": "needs the helper\n", "helper.txt": "x\n"}, "app.txt")
    assert step["node"] == "apply"
    assert "helper.txt" in "".join(step["notes"])


def test_a_test_that_is_skipped_without_an_ignored_file_is_no_pass(repo):
    test = "import pytest\n\ndef test_extra():\n    pytest.importorskip('extra')\n\ndef test_other():\n    assert 1\n"
    repo.commit({".gitignore": "helper.py\n", "extra.py": "", "test_extra.py": test})
    repo.init("--test", f"{sys.executable} -B -m pytest -p no:cacheprovider --junitxml={{junit}}")
    step = repo.iterate({"extra.py": "import helper\n", "helper.py": ""}, "extra.py")
    assert step["node"] == "apply"
    assert "helper.py" in "".join(step["notes"])


@pytest.mark.parametrize(("at_start", "ending"), [("one\n", "node"), ("TODO\n", "terminal")])
def test_a_check_whose_tool_git_ignores_must_stay_as_green_as_it_was(repo, at_start, ending):
    repo.commit({".gitignore": "tools/\n", "app.txt": at_start, "other.txt": "x\n"})
    repo.write({"tools/lint": "! grep TODO app.txt\n"})
    repo.init("--test", "true", "--check", "lint=test -e tools/lint || exit 127; sh tools/lint")
    repo.iterate({"app.txt": "TODO still\n"})
    assert ending in repo.answer("done")


@pytest.mark.parametrize("app", ["one\n", "changed too\n"])
def test_a_goal_that_is_green_only_with_an_ignored_file_is_not_done(repo, app):
    repo.commit({".gitignore": "helper.txt\n"})
    repo.init("--test", "cat helper.txt", "--check", "lint=true", graph="ci-repair")
    repo.begin()
    repo.write({"app.txt": app, "helper.txt": "x\n"})
    repo.answer("pass")
    repo.answer("pass")
    assert repo.answer("done")["node"] == "ci-triage"
