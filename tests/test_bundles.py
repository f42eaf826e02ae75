"""`loop bundle`, with real repositories as sources."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from tests.support import TOKEN, WAYS_TO_SAVE, Repo, brick, eventually, plain_template, template

COPIES = ".geneseed/bundles"
HOUSE = template(
    "identify more>apply done>$close; apply pass>test; test pass>style fail>apply; style pass>identify fail>apply",
    "identify apply test style",
    ("apply test style", 3),
    weights={"delete": 0.3},
)


@pytest.fixture
def source(tmp_path):
    def create(name, files=None, needs=()):
        files = files or {f"bricks/{name}-step.md": brick(f"{name}-step")}
        if needs:
            files["bundle.yaml"] = f"needs: {json.dumps(list(needs))}\n"
        return Repo.create(tmp_path / name, files)

    return create


def bundle(repo, *args):
    return repo.loop("bundle", *args, "--json")


def changed(reply):
    return [change["name"] for change in reply["changes"]]


def listed(repo):
    return {entry["name"]: entry for entry in bundle(repo, "list")["bundles"]}


def contents(repo):
    paths = (repo.path / ".geneseed").rglob("*")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def refused(repo, *args):
    """The error, of a command that leaves all as it was."""
    before = contents(repo)
    error = repo.error("bundle", *args)
    assert contents(repo) == before
    return error


def test_three_repositories_share_a_bundle_that_needs_another(source, tmp_path):
    base = source("base", {"bricks/style.md": brick("style"), "bundle.yaml": "rules: Write plainly, always\n"})
    base.git("tag", "v1")
    team = source("team", {"loops/house.json": HOUSE, "bundle.yaml": "needs: ../base@v1\nrules: [Log nothing]\n"})
    projects = [Repo.create(tmp_path / name) for name in ("shop", "bank", "mail")]
    for project, spelled in zip(projects, (f"file://{team.path}", "../team", f"{team.path}@main"), strict=True):
        assert changed(bundle(project, "add", spelled)) == ["base", "team"]
        project.commit({".geneseed/loop.yaml": "rules: [Keep it small]\n"})
        project.git("add", ".geneseed")
        project.git("commit", "-m", "Add the bundles")
    shutil.rmtree(base.path)
    shutil.rmtree(team.path)
    for project in projects:
        project.git("clone", ".", f"{project.path}-clone")
        clone = Repo(f"{project.path}-clone")
        clone.init(graph="house")
        assert clone.loop("next")["rules"] == ["Write plainly, always", "Log nothing", "Keep it small"]
        clone.iterate({"long.txt": "short\n"}, actions="logic,delete")
        assert clone.read("long.txt") == clone.git("show", "HEAD:long.txt") + "\n"
        # Only the bundle's template lets so many lines go, so the audit has found it.
        clone.assert_audited()


def test_check_shows_the_origin_and_version_and_own_files_override(repo, source):
    team = source("team", {"bricks/style.md": brick("style"), "bricks/review.md": brick("review")})
    team.git("tag", "-a", "v1", "-m", "First")
    reply = bundle(repo, "add", "../team@v1")
    assert reply["warnings"] == ["The brick `review` of `team` overrides the shipped one."]
    repo.write({".geneseed/bricks/review.md": brick("review")})
    text = repo.loop("check", "--format", "text")
    assert f"The project bundle `team` is at v1 ({team.head[:12]}), from ../team\n  Bricks: style\n" in text
    assert "The project brick `review` overrides the shipped and project bundle team one." in text
    assert repo.loop("show", "style", "--json")["origin"] == "project bundle team"
    assert repo.loop("check", f"{COPIES}/team/pin.json")["ok"]


def test_a_global_bundle_serves_every_project_and_yields_to_its_bundles(repo, source, home):
    source("mine", {"bricks/style.md": brick("style")})
    source("team", {"bricks/style.md": brick("style")})
    bundle(repo, "add", "../mine", "--global")
    assert not (repo.path / ".geneseed").exists()
    assert listed(Repo(home))["mine"]["source"] == str(repo.path.parent / "mine")
    bundle(repo, "add", "../team")
    assert repo.loop("show", "style", "--json")["overrides"] == ["global bundle mine"]


def test_a_pin_holds_until_an_update_which_says_where_scores_fall(repo, source):
    base = source("base")
    team = source("team", needs=["../base"])
    source("other", needs=["../base"])
    bundle(repo, "add", "../team")
    first = base.head
    base.commit({"bricks/base-step.md": None, "bricks/newer.md": brick("newer")})
    assert changed(bundle(repo, "add", "../other")) == ["other"]
    assert listed(repo)["base"]["version"] == first[:12]
    risk = {"weights": {"api": 0.2, "logic": 0.9}, "findings": {"secret": "off"}, "ignoreDeletions": ["src/**"]}
    team.commit({"loops/lax.json": plain_template(**risk)})
    reply = bundle(repo, "update", "team")
    assert changed(reply) == ["base", "team"]
    assert [warning.removeprefix("The template `lax` of `team` ") for warning in reply["warnings"]] == [
        "lowers the weight of `api` from 0.8 to 0.2.",
        "lowers the finding `secret` from 1 to off.",
        "does not count the lines deleted from src/**.",
    ]
    assert os.listdir(repo.path / COPIES / "base/bricks") == ["newer.md"]
    assert changed(bundle(repo, "update")) == []


def test_a_ref_may_be_a_short_commit_or_hold_a_slash(repo, source):
    team = source("team")
    first = team.head
    team.commit({"bricks/newer.md": brick("newer")})
    team.git("branch", "release/2")
    bundle(repo, "add", f"../team@{first[:7]}")
    assert listed(repo)["team"]["version"] == first[:12]
    bundle(repo, "update", "team@release/2")
    assert listed(repo)["team"]["version"] == f"release/2 ({team.head[:12]})"
    assert "has no `v9`" in refused(repo, "update", "team@v9")


def test_a_plain_folder_is_pinned_by_its_files_and_only_known_ones_are_taken(repo, tmp_path):
    folder = Repo(tmp_path / "@us/Our Loops")
    others = {"loop.yaml": "prepare: touch ran\n", "bricks/run.sh": "", "bricks/README.md": "", "bricks/a/b.md": ""}
    folder.write({"bricks/style.md": brick("style"), **others})
    bundle(repo, "add", folder.path)
    copied = {path.name for path, content in contents(repo).items() if content is not False}
    assert copied == {"style.md", "pin.json"}
    first = listed(repo)["our-loops"]["version"]
    folder.write({"bricks/style.md": brick("style", effect="mutate")})
    (change,) = bundle(repo, "update")["changes"]
    assert change["from"] == first
    assert change["to"] != first
    assert "not the root of a git repository" in refused(repo, "update", "our-loops@v1")


def test_what_a_person_would_miss_is_said(repo, source):
    team = source("team", {"bricks/style.md": brick("style", context="survey")})
    team.write({"bricks/uncommitted.md": brick("uncommitted")})
    repo.write({".gitignore": "bundles/\n"})
    uncommitted, context, ignored = bundle(repo, "add", "../team")["warnings"]
    assert "from the last commit" in uncommitted
    assert "`survey`, which has no command" in context
    assert "git ignores the copy of `team`" in ignored


def test_a_circle_and_a_missing_need_are_named(repo, source):
    source("one", needs=["../two"])
    source("two", needs=["../one"])
    source("lonely", needs=["../gone"])
    assert "one needs two needs one" in refused(repo, "add", "../one")
    assert f"`lonely` needs {repo.path.parent}/gone" in refused(repo, "add", "../lonely")
    assert not (repo.path / ".geneseed").exists()


def test_different_commits_of_a_third_are_refused_and_can_be_moved_together(repo, source):
    base = source("base")
    base.git("tag", "v1")
    base.commit({"bricks/newer.md": brick("newer")})
    base.git("tag", "v2")
    needers = [source(name, needs=["../base@v1"]) for name in ("one", "two")]
    bundle(repo, "add", "../one")
    bundle(repo, "add", "../two")
    for needer in needers:
        needer.commit({"bundle.yaml": "needs: ../base@v2\n"})
    error = refused(repo, "update", "one")
    assert f"`one` needs {base.path}@v2" in error
    assert f"`two` needs {base.path}@v1" in error
    assert changed(bundle(repo, "update", "one", "two")) == ["base", "one", "two"]


def test_a_persons_ref_holds_for_a_need_that_names_none(repo, source):
    base = source("base")
    base.git("tag", "v1")
    base.commit({"bricks/newer.md": brick("newer")})
    source("team", needs=["../base"])
    bundle(repo, "add", "../base@v1")
    assert changed(bundle(repo, "add", "../team")) == ["team"]
    assert changed(bundle(repo, "remove", "team")) == ["team"]
    assert listed(repo)["base"]["version"].startswith("v1")


def test_two_bundles_give_one_name_only_if_one_needs_the_other_or_the_project_chooses(repo, source):
    for name, needs in {"one": [], "two": [], "above": ["../one"]}.items():
        source(name, {"bricks/style.md": brick("style")}, needs)
    bundle(repo, "add", "../above")
    assert repo.loop("show", "style", "--json")["origin"] == "project bundle above"
    assert "gives the brick `style` too" in refused(repo, "add", "../two")
    repo.loop("new", "brick", "style")
    bundle(repo, "add", "../two")
    repo.write({".geneseed/bricks/style.md": None})
    assert "gives the brick `style` too" in repo.error("show", "style")


def test_a_name_is_not_taken_over_by_another_source(repo, source):
    source("team")
    source("fork", {"bundle.yaml": "name: team\n"})
    bundle(repo, "add", "../team")
    assert "already a bundle `team`" in refused(repo, "add", "../fork")


def test_what_is_needed_stays_and_goes_with_its_last_needer_with_no_source_at_hand(repo, source):
    sources = [source("base"), source("one", needs=["../base"])]
    sources.append(source("two", needs=[f"file://{sources[0].path}"]))
    bundle(repo, "add", "../one")
    bundle(repo, "add", "../two")
    for gone in sources:
        shutil.rmtree(gone.path)
    assert "`one` needs `base`" in refused(repo, "remove", "base")
    assert "did you mean `one`" in refused(repo, "remove", "onee")
    assert changed(bundle(repo, "remove", "one")) == ["one"]
    assert changed(bundle(repo, "remove", "two")) == ["base", "two"]
    assert contents(repo) == {}


def test_a_change_that_breaks_the_catalogue_is_refused(repo, source):
    team = source("team", {"bricks/style.md": brick("style")})
    bundle(repo, "add", "../team")
    repo.write({".geneseed/loops/house.json": HOUSE})
    assert ".geneseed/loops/house.json" in refused(repo, "remove", "team")
    team.commit({"bricks/style.md": brick("style", effect="often")})
    assert f"\n{COPIES}/team/bricks/style.md:4: effect" in refused(repo, "update")


@pytest.mark.parametrize(
    "edit", [{"bricks/team-step.md": "Mine"}, {"bricks/team-step.md": None}, {"notes.txt": "Mine"}]
)
def test_edits_to_a_copy_are_lost_only_by_force(repo, source, edit):
    team = source("team")
    bundle(repo, "add", "../team")
    Repo(repo.path / COPIES / "team").write(edit)
    assert listed(repo)["team"]["edited"] == list(edit)
    team.commit({"bricks/newer.md": brick("newer")})
    for command in (["update"], ["remove", "team"], ["add", "../team"]):
        assert f"was edited here: {next(iter(edit))}" in refused(repo, *command)
    bundle(repo, "update", "--force")
    assert listed(repo)["team"]["edited"] == []


def test_other_line_endings_are_no_edit_and_other_bundles_keep_theirs(repo, source):
    source("team")
    source("other")
    bundle(repo, "add", "../team")
    file = f"{COPIES}/team/bricks/team-step.md"
    repo.write({file: brick("team-step").replace("\n", "\r\n")})
    assert listed(repo)["team"]["edited"] == []
    repo.write({file: brick("team-step") + "Mine\n"})
    bundle(repo, "add", "../other")
    assert repo.read(file).endswith("Mine\n")


def test_a_deleted_need_and_a_damaged_pin_are_named(repo, source):
    source("base")
    source("team", needs=["../base"])
    bundle(repo, "add", "../team")
    shutil.rmtree(repo.path / COPIES / "base")
    (problem,) = repo.loop("check", code=1)["problems"]
    assert "needs the bundle `base`" in problem
    bundle(repo, "update")
    assert repo.loop("check")["ok"]
    repo.write({f"{COPIES}/team/pin.json": "<<<<<<< HEAD\n"})
    assert "restore this file" in repo.error("init", "--title", "T", "--requirement", "R", "--graph", "bugfix")


def test_a_problem_that_was_there_before_stops_nothing(repo, source):
    repo.write({".geneseed/loops/house.json": HOUSE})
    source("team", {"bricks/styles.md": brick("styles")})
    assert changed(bundle(repo, "add", "../team")) == ["team"]


def test_a_copy_cannot_be_a_link(repo, source):
    source("team")
    bundle(repo, "add", "../team")
    copy = repo.path / COPIES / "team"
    copy.symlink_to(copy.rename(repo.path.parent / "elsewhere"))
    assert "is a link" in refused(repo, "update")


@pytest.mark.parametrize("save", WAYS_TO_SAVE)
def test_a_manifest_however_it_is_saved(repo, source, save):
    source("base")
    source("team", {"bundle.yaml": save("name: ours\nneeds:\n  - ../base\n")})
    assert changed(bundle(repo, "add", "../team")) == ["base", "ours"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"README.md": "Hello"}, "it needs `bricks/NAME.md`"),
        ({"bundle.yaml": "checks:\n  test: touch ran\n"}, "bundle.yaml:1: checks: unknown key"),
        ({"bundle.yaml": "name: ../../out\n"}, "kebab-case"),
        ({"bundle.yml": "rules: Be kind\n", "bricks/a.md": brick("a")}, "rename `bundle.yml`"),
        ({"bricks/big.md": "x" * (9 * 1024 * 1024)}, "over 8 MiB"),
        ({f"bricks/b{number}.md": "" for number in range(501)}, "over 500 files"),
        ({"bricks/a\\..\\b.md": ""}, "needs a short name"),
        ({"bricks/a.md": b"\xff"}, "not UTF-8"),
    ],
)
def test_what_is_no_bundle_is_refused(repo, source, files, cause):
    source("team", files)
    assert cause in refused(repo, "add", "../team")


@pytest.mark.parametrize("link", ["bricks/style.md", "loops", "bundle.yaml"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_link_is_not_followed(repo, source, link, is_committed):
    team = source("team")
    (team.path / link).symlink_to(repo.path / "app.txt")
    team.git("add", ".")
    team.git("commit", "-m", "Link")
    if not is_committed:
        shutil.rmtree(team.path / ".git")
    assert f"`{link}` is a link" in refused(repo, "add", "../team")


def test_a_submodule_is_refused_and_a_tree_cannot_lead_out(repo, source):
    team = source("team")

    def tree(*rows):
        made = subprocess.run(["git", "mktree"], cwd=team.path, input="\n".join(rows), text=True, capture_output=True)
        return made.stdout.strip()

    blob = team.git("rev-parse", "HEAD:bricks/team-step.md")
    step = f"100644 blob {blob}\tteam-step.md"
    bricks = tree(step, f"040000 tree {tree(step)}\t..")
    team.git("tag", "out", team.git("commit-tree", "-m", "Out", tree(f"040000 tree {bricks}\tbricks")))
    team.git("tag", "sub", team.git("commit-tree", "-m", "Sub", tree(f"160000 commit {team.head}\tbricks")))
    assert "`bricks` is a link, a submodule" in refused(repo, "add", "../team@sub")
    bundle(repo, "add", "../team@out")
    assert list(repo.path.parent.glob("repo/**/team-step.md")) == [repo.path / COPIES / "team/bricks/team-step.md"]


def test_no_hook_or_filter_runs(repo, source, tmp_path):
    team = source("team", {"bricks/style.md": brick("style"), ".gitattributes": "* filter=mark\n"})
    mark = f"touch {tmp_path}/ran"
    for hook in ("post-checkout", "reference-transaction"):
        team.hook(hook, mark)
    for setting in ("core.fsmonitor", "uploadpack.packObjectsHook"):
        team.git("config", setting, mark)
    team.git("config", "--global", "filter.mark.smudge", mark)
    team.git("config", "--global", "core.hooksPath", team.path / ".git/hooks")
    team.git("config", "--global", "safe.bareRepository", "explicit")
    assert changed(bundle(repo, "add", "../team")) == ["team"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("--upload-pack=touch ran", "cannot begin with `-`"),
        ("../base@--output=ran", "must be a branch, a tag or a commit"),
        ("ext::sh -c touch% ran", "no URL that a bundle can come from"),
        ("ssh://-oProxyCommand=false/x", "no URL that a bundle can come from"),
        (f"https://{TOKEN}@example.invalid/x.git", "credentials"),
        (f"ssh://me:{TOKEN}@example.invalid/x.git@v1", "credentials"),
        (f"https://me:a/{TOKEN}@example.invalid/x.git", "no URL that a bundle can come from"),
        (f"https://example.invalid/x.git?token={TOKEN}", "credentials"),
    ],
)
def test_a_bad_source_never_reaches_git_from_a_person_or_a_bundle(repo, source, spelled, cause):
    os.environ["GIT_ALLOW_PROTOCOL"] = "file"  # should this fail, git still calls no one
    source("team", needs=[spelled])
    for given in (spelled, "../team"):
        error = refused(repo, "add", "--", given)
        assert cause in error
        assert TOKEN not in error


@pytest.mark.parametrize("server", ["https://example.invalid/us/", "git@example.invalid:us/"])
def test_a_bundle_from_a_server_needs_its_neighbour_but_no_folder_of_ours(repo, source, tmp_path, server):
    repo.git("config", "--global", f"url.{tmp_path}/.insteadOf", server)
    os.environ["GIT_ALLOW_PROTOCOL"] = "file"
    base = source("base.git", {"bricks/style.md": brick("style")})
    source("team.git", {"loops/house.json": HOUSE}, needs=["../base.git@main"])
    source("nosy", needs=[str(base.path)])
    assert "cannot need a folder of this machine" in refused(repo, "add", f"{server}nosy")
    bundle(repo, "add", f"{server}team.git@main")
    assert listed(repo)["base"]["source"] == f"{server}base.git"


KILLED_AT_A_RENAME = """
import os, signal, sys
from geneseed_loop.cli.root import root
def hook(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
root(["bundle", "update"])
"""


@pytest.mark.parametrize("renamed", ["/bundles", "/new"])
def test_a_killed_update_leaves_what_was_there(repo, source, renamed, tmp_path):
    team = source("team")
    bundle(repo, "add", "../team")
    team.commit({"bricks/newer.md": brick("newer")})
    before = contents(repo)
    os.environ["TMPDIR"] = str(tmp_path)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, renamed], cwd=repo.path)
    assert killed.returncode == -signal.SIGKILL
    eventually(lambda: os.listdir(repo.path / ".geneseed") == ["bundles"])
    assert contents(repo) == before


def test_two_adds_at_once_both_stay(repo, source):
    names = ["one", "two"]
    for name in names:
        source(name)
    for process in [repo.spawn("bundle", "add", f"../{name}") for name in names]:
        process.communicate()
    assert list(listed(repo)) == names


def test_a_bundle_is_a_persons_to_change(repo, source):
    source("team")
    bundle(repo, "add", "../team")
    repo.git("add", ".")
    repo.git("commit", "-m", "Add a bundle")
    repo.init()
    assert "a person's command" in repo.loop("gate", "--command", "loop bundle -C . update")["reason"]
    assert repo.loop("gate", "--command", "loop bundle list")["decision"] == "pass"
    reply = repo.iterate({f"{COPIES}/team/bricks/team-step.md": brick("team-step", effect="mutate")})
    assert "guardrail" in [finding["rule"] for finding in reply["awaiting"]["findings"]]
