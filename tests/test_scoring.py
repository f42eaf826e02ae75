"""Cards, presets, the three basic rules, and what is left out."""

import pytest

from geneseed_loop.engine.globs import PathSet
from tests.support import TOKEN, card, plain_template

WEIGHTS = {
    "format": 0.1,
    "imports": 0.1,
    "rename": 0.2,
    "logic": 0.4,
    "new-file": 0.4,
    "api": 0.8,
    "delete": 0.8,
    "architecture": 0.9,
}


def rules(reply):
    if "awaiting" not in reply:
        return set()
    return {finding["rule"] for finding in reply["awaiting"]["findings"]}


def without(count):
    return "".join(f"line {n}\n" for n in range(count, 60))


@pytest.mark.parametrize(("action", "weight"), WEIGHTS.items())
def test_a_card_scores_its_largest_weight(repo, action, weight):
    repo.init()
    repo.record("more", "--card", card(actions=f"format,{action},imports"))
    assert repo.loop("score", "--declared")["score"] == weight


@pytest.mark.parametrize(
    ("preset", "silent", "soft"), [("prudent", 0.1, 0.3), ("balanced", 0.2, 0.6), ("aggressive", 0.4, 0.8)]
)
def test_a_presets_bands_include_their_upper_ends(repo, preset, silent, soft):
    weights = {"format": silent, "imports": silent + 0.01, "rename": soft, "logic": soft + 0.01}
    repo.init("--preset", preset, graph=plain_template(weights=weights))
    decisions = [repo.declare(actions=action)["decision"] for action in weights]
    assert decisions == ["silent", "soft", "soft", "blocking"]


def test_scores_are_not_rounded_and_a_silent_commit_is_not_listed(repo):
    repo.init(graph=plain_template(weights={"logic": 0.25}))
    repo.iterate(actions="format")
    assert repo.trailers()["Loop-Decision"] == "silent"
    repo.iterate()
    assert repo.trailers()["Loop-Risk-Actual"] == "0.25"
    summary = repo.answer("done")["summary"]
    assert [item["iteration"] for item in summary["review"]] == [2]


@pytest.mark.parametrize("write_set", ["long.txt", "moved.txt"])
def test_both_sides_of_a_rename_must_be_in_the_write_set(repo, write_set):
    repo.init()
    reply = repo.iterate({"long.txt": None, "moved.txt": without(0)}, write_set)
    assert rules(reply) == {"outside-write-set"}


@pytest.mark.parametrize(("deleted", "found"), [(20, set()), (21, {"deleted-lines"})])
def test_more_than_twenty_deleted_lines_score_as_delete(repo, deleted, found):
    repo.init()
    assert rules(repo.iterate({"long.txt": without(deleted)})) == found


def test_lock_files_and_ignored_globs_do_not_count_as_deletions(repo):
    repo.commit({"web/package-lock.json": without(0)})
    repo.init()
    assert rules(repo.iterate({"web/package-lock.json": without(50)})) == set()
    repo.answer("done")
    repo.loop("close")
    repo.init(graph=plain_template(ignoreDeletions=["*.txt"]))
    assert rules(repo.iterate({"long.txt": without(50)})) == set()


@pytest.mark.parametrize(
    ("flag", "in_template", "settings"),
    [("a,app.*", [], ""), ("", ["app.*"], ""), ("", [], "contracts: [app.*]")],
    ids=["flag", "template", "settings"],
)
def test_a_contract_file_scores_as_api(repo, flag, in_template, settings):
    repo.commit({".geneseed/loop.yaml": settings})
    repo.init("--test", "true", "--contracts", flag, graph=plain_template(contracts=in_template))
    assert rules(repo.iterate()) == {"contract"}


def test_a_later_card_is_scored_again_and_does_not_cover_earlier_changes(repo):
    repo.init()
    repo.begin()
    repo.write({"other.txt": "early\n"})
    assert repo.declare("other.txt", "new.txt", actions="format")["score"] == 0.1
    repo.write({"new.txt": "late\n", "app.txt": "two\n"})
    repo.answer("pass")
    findings = repo.answer("pass")["awaiting"]["findings"]
    [outside] = [finding for finding in findings if finding["rule"] == "outside-write-set"]
    assert outside["files"] == ["other.txt"]


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("src", "src/a/b.py", "src2/a.py"),
        ("./src/", "src/a.py", "a/src/a.py"),
        ("src/*.py", "src/.hidden.py", "src/a/b.py"),
        ("src/**", "src/.a/b", "lib/a"),
        ("src/**/a?.py", "src/ab.py", "src/x/abc.py"),
        ("**/go.sum", "a/b/go.sum", "a/go.sum2"),
        ("a/**/b/**/c", "a/b/x/b/c", "a/c/b"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[id]/*.{a,b}", "app/[id]/x.{a,b}", "app/[id]/x.a"),
        ("x" + "*a" * 30 + "b", "x" + "a" * 60 + "b", "x" + "a" * 60),
    ],
)
def test_globs(glob, inside, outside):
    assert inside in PathSet([glob])
    assert outside not in PathSet([glob])


def test_earlier_untracked_files_and_by_products_stay_out_even_when_staged(repo):
    repo.write({"notes.txt": "mine\n"})
    repo.init()
    repo.begin()
    repo.write({"app.txt": "two\n", "__pycache__/a.pyc": "x", ".coverage": "x", "notes.txt": "mine\n"})
    repo.git("add", "-A")
    repo.answer("pass")
    repo.answer("pass")
    assert repo.committed_files() == {"LOOP.md", "app.txt"}
    assert repo.read("notes.txt") == "mine\n"


def test_an_edit_to_an_earlier_untracked_file_is_scored_and_setting_aside_undoes_it(repo):
    repo.write({"notes.txt": "mine\n"})
    repo.init()
    assert "outside-write-set" in rules(repo.iterate({"notes.txt": "overwritten\n"}, "app.txt"))
    ref = repo.decide("no")["setAside"]
    assert repo.read("notes.txt") == "mine\n"
    assert repo.git("show", f"{ref}:notes.txt") == "overwritten"
    assert repo.iterate()["iteration"] == 2
    assert "notes.txt" not in repo.committed_files()


def test_files_that_were_ignored_stay_out_when_their_rule_goes(repo):
    repo.commit({".gitignore": "private/\n"})
    repo.write({"private/key.txt": "mine\n"})
    repo.init()
    repo.iterate({".gitignore": "# nothing\n"})
    assert repo.committed_files() == {"LOOP.md", ".gitignore"}


def test_an_ignore_rule_that_hides_new_work_is_a_guardrail_finding(repo):
    repo.init()
    reply = repo.iterate({".gitignore": "hidden.txt\n", "hidden.txt": "x\n"}, ".gitignore")
    assert "guardrail" in rules(reply)
    repo.decide("no")
    assert not (repo.path / "hidden.txt").exists()
    saved = repo.git("for-each-ref", "--format=%(refname)", "refs/loop").split()
    assert repo.git("show", f"{saved[-1]}:hidden.txt") == "x"
    assert rules(repo.iterate({".gitignore": "*.log\n"})) == set()


def test_a_huge_diff_lists_the_first_few_and_a_count(repo):
    repo.init()
    files = {f"many/{n}.txt": f"{n}\n" for n in range(300)}
    reasons = repo.iterate(files, "app.txt")["awaiting"]["reasons"]
    assert len(reasons) < 25
    assert "outside-write-set (0.8): and 292 more" in reasons


def test_findings_can_be_rescored_or_turned_off(repo):
    repo.init(graph=plain_template(findings={"file-removed": 0.5, "deleted-lines": "off"}))
    repo.iterate({"long.txt": None})
    assert repo.trailers()["Loop-Risk-Actual"] == "0.5"


def test_a_secret_asks_under_every_preset_and_card_and_is_never_shown(repo):
    repo.init("--preset", "aggressive", "--test", "cat app.txt")
    repo.begin(actions=",".join(WEIGHTS), intent=f"Add {TOKEN}")
    repo.decide("ok")
    repo.write({"app.txt": f"token = {TOKEN}\n"})
    repo.answer("pass", "--note", f"I used {TOKEN}")
    reply = repo.answer("pass")
    assert rules(reply) == {"secret"}
    assert reply["awaiting"]["findings"][0]["line"] == 1
    assert TOKEN not in str(reply)
    assert TOKEN not in repo.read("LOOP.md")
    assert TOKEN not in repo.loop("status")
