"""What a clean checkout shares with the worktree, and what the worktree has that git does not record."""

import os

import pytest

from geneseed_loop.evidence import installers
from geneseed_loop.git.command import Git
from tests.support import eventually

HOOK = "$(git rev-parse --git-common-dir)/hooks/pre-commit"
INSTALLERS = {
    "script": f'h={HOOK}; rm -f $h; echo "exec $PWD/tool.sh" > $h; chmod +x $h',
    "link": f"ln -sf $PWD/tool.sh {HOOK}",
    "setting": "git config core.hooksPath $PWD/hooks",
}
OWN_HOOK = "true the user wrote this"


def start(repo, prepare):
    repo.commit({".geneseed/loop.yaml": f"prepareReads: []\nprepare: |\n  {prepare}\n"})
    repo.init()
    repo.iterate()


def kill_final_proof(repo, marker):
    """Returns the call."""
    call = ("record", "--step", repo.loop("next")["step"], "--outcome", "done", "--advance")
    with repo.spawn(*call) as process:
        eventually(marker.exists)
        process.kill()
    return call


def hangs_once_in_a_clean_checkout(marker):
    return f"test -d .git || test -e {marker} || {{ touch {marker}; sleep 60; }}"


@pytest.mark.parametrize("ending", ["true", "test -d .git"])
def test_a_shared_install_names_the_worktree_after_the_final_proof(repo, tmp_path, ending):
    start(repo, f"pwd >> {tmp_path}/installs; {ending}")
    assert repo.answer("done")["terminal"] == "$close"
    installs = (tmp_path / "installs").read_text().splitlines()
    assert "loop-clean-" in installs[0]
    assert installs[-1] == str(repo.path)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_hooks_end_as_they_were(repo, installer):
    repo.hook("pre-commit", OWN_HOOK)
    before = repo.read(".git/hooks/pre-commit")
    start(repo, INSTALLERS[installer])
    assert repo.answer("done")["terminal"] == "$close"
    assert repo.read(".git/hooks/pre-commit") == before
    assert "hooksPath" not in repo.read(".git/config")


def test_the_next_call_mends_what_a_killed_proof_left_and_keeps_the_users_new_hook(repo, tmp_path):
    marker = tmp_path / "inside"
    start(repo, f"pwd > {tmp_path}/install; {INSTALLERS['script']}; {hangs_once_in_a_clean_checkout(marker)}")
    call = kill_final_proof(repo, marker)
    repo.hook("post-merge", OWN_HOOK)
    step = repo.loop(*call)
    assert step["awaiting"]["reason"].endswith(": the hook post-merge")
    assert not (repo.path / ".git/hooks/pre-commit").exists()
    assert OWN_HOOK in repo.read(".git/hooks/post-merge")


def test_a_shared_install_names_the_worktree_after_a_killed_proof(repo, tmp_path):
    marker = tmp_path / "inside"
    start(repo, f"pwd > {tmp_path}/install; {hangs_once_in_a_clean_checkout(marker)}")
    kill_final_proof(repo, marker)
    repo.iterate()
    assert (tmp_path / "install").read_text() == f"{repo.path}\n"


def needing(condition):
    return f"! grep needy app.txt || {condition}"


def work(repo, make, *write_set):
    """An iteration in which `make` does what git does not see. Returns the last reply."""
    repo.begin("app.txt", *write_set)
    repo.write({"app.txt": repo.read("app.txt") + "needy\n"})
    make()
    repo.answer("pass")
    return repo.answer("pass")


@pytest.mark.parametrize(
    "package",
    ["node_modules/dep", "node_modules/@scope/dep", "web/node_modules/dep", ".venv/lib/python3.12/site-packages/dep"],
)
def test_a_pass_that_rests_on_an_undeclared_package_is_no_pass(repo, package):
    base = repo.commit({".gitignore": "node_modules\n.venv\n", "web/page.txt": "x\n"})
    repo.write({f"{os.path.dirname(package)}/old/index": "x\n"})
    repo.init("--test", needing(f"cat {package}/index"))
    step = work(repo, lambda: repo.write({f"{package}/index": "x\n"}))
    assert package in "".join(step["notes"])
    assert repo.git("diff", "--name-only", base, "HEAD", "--", "app.txt") == ""


def test_a_package_that_comes_with_its_manifest_needs_no_clean_checkout(repo, tmp_path):
    repo.commit({".gitignore": "node_modules\n"})
    repo.init("--test", f"pwd >> {tmp_path}/runs")
    repo.iterate({"setup.cfg": "[options]\n", "node_modules/dep/index": "x\n"}, "setup.cfg")
    assert repo.trailers()["Loop-Verified"] == "test"
    assert "loop-clean-" not in (tmp_path / "runs").read_text()


@pytest.mark.parametrize("folder", ["results", "web/results", "new/deep/results"])
def test_a_pass_that_rests_on_an_empty_folder_is_no_pass(repo, folder):
    repo.commit({"web/page.txt": "x\n"})
    repo.init("--test", needing(f"ls {folder}"))
    step = work(repo, lambda: os.makedirs(repo.path / folder))
    assert f"({folder})" in "".join(step["notes"])
    assert "Loop-Verified" not in repo.trailers()


def test_an_empty_folder_is_blamed_also_where_the_start_is_red(repo):
    repo.init("--test", "ls results")
    repo.decide("amend", "--note", "Make it pass")
    assert "(results)" in "".join(work(repo, (repo.path / "results").mkdir)["notes"])


def test_an_empty_folder_from_an_earlier_unit_still_counts(repo):
    repo.init("--test", needing("ls results"))
    (repo.path / "results").mkdir()
    repo.iterate()
    assert repo.trailers()["Loop-Verified"] == "test"
    assert "(results)" in "".join(work(repo, lambda: None)["notes"])


def test_an_unrecorded_executable_bit_is_no_pass_until_git_is_told(repo):
    repo.git("config", "core.fileMode", "false")
    repo.commit({"tool.sh": "#!/bin/sh\n"})
    repo.init("--test", needing("./tool.sh"))
    step = work(repo, lambda: os.chmod(repo.path / "tool.sh", 0o755), "tool.sh")
    assert "(tool.sh)" in "".join(step["notes"])
    repo.git("add", "--chmod=+x", "tool.sh")
    repo.answer("pass")
    repo.answer("pass")
    assert repo.trailers()["Loop-Verified"] == "test"
    assert repo.git("ls-tree", "HEAD", "tool.sh").startswith("100755")


def test_prepare_runs_again_when_a_file_changes_that_its_script_names(repo):
    script = {"tools/make.sh": "cp spec/source.in made\n", "spec/source.in": "good\n", ".gitignore": "made\n"}
    repo.commit({".geneseed/loop.yaml": "prepare: sh ./tools/make.sh\n", **script})
    repo.write({"made": "good\n"})
    repo.init("--test", "grep good made")
    assert repo.iterate({"spec/source.in": "bad\n"})["node"] == "apply"
    assert repo.read("made") == "bad\n"


def test_an_edit_inside_an_installed_package_is_no_pass(repo):
    prepare = "mkdir -p node_modules/dep/lib; cd node_modules/dep; touch index; echo sound > lib/code"
    repo.commit({".gitignore": "node_modules\n", ".geneseed/loop.yaml": f"prepare: {prepare}\nprepareReads: []\n"})
    repo.write({"node_modules/dep/index": "", "node_modules/dep/lib/code": "sound\n"})
    repo.init("--test", needing("grep patched node_modules/dep/lib/code"))
    step = work(repo, lambda: repo.write({"node_modules/dep/lib/code": "patched\n"}))
    assert "(node_modules/dep)" in "".join(step["notes"])


@pytest.mark.parametrize("made", ["node_modules/dep/code", "node_modules/new/index", "lib/new.js"])
def test_hidden_work_is_found_where_no_clean_checkout_has_the_users_packages(repo, made):
    repo.commit({".gitignore": "node_modules\nlib\n", "package.json": '{"dependencies": {"dep": "1"}}'})
    repo.write({"node_modules/dep/index": "x\n", "node_modules/dep/code": "sound\n"})
    repo.init("--test", "cat node_modules/dep/index && { " + needing(f"grep patched {made}") + "; }")
    assert "fails without what git ignores" in "".join(work(repo, lambda: repo.write({made: "patched\n"}))["notes"])


@pytest.mark.parametrize("made", ["node_modules/dep/index", "dist/built.js"])
def test_installing_or_building_again_what_the_user_had_is_no_fault(repo, made):
    repo.commit({".gitignore": "node_modules\ndist\n", "package.json": '{"dependencies": {"dep": "1"}}'})
    repo.write({made: "x\n"})
    repo.init("--test", f"cat {made}")
    work(repo, lambda: repo.write({made: "y\n"}))
    assert repo.trailers()["Loop-Verified"] == "test"


def test_a_package_that_is_installed_beside_a_declared_one_is_no_pass(repo):
    prepare = (
        "for name in $(cat requirements.txt); do mkdir -p node_modules/$name; touch node_modules/$name/index; done"
    )
    repo.commit({".gitignore": "node_modules\n", "requirements.txt": "", ".geneseed/loop.yaml": f"prepare: {prepare}"})
    repo.init("--test", needing("cat node_modules/extra/index"))
    files = {"requirements.txt": "dep\n", "node_modules/dep/index": "", "node_modules/extra/index": ""}
    step = work(repo, lambda: repo.write(files), "requirements.txt")
    assert "node_modules/extra" in "".join(step["notes"])


@pytest.mark.parametrize("made", ["data/sample.log", "tmp/fixture.json", "target/release/tool", "build/data.json"])
def test_a_pass_that_rests_on_a_file_that_looks_like_output_is_no_pass(repo, made):
    repo.commit({".gitignore": "*.log\ntmp\ntarget\nbuild\n"})
    repo.init("--test", "mkdir -p build target/debug; touch target/debug/built; " + needing(f"cat {made}"))
    assert f"({made})" in "".join(work(repo, lambda: repo.write({made: "x\n"}))["notes"])


def test_a_folder_that_the_check_only_writes_into_is_no_pass(repo):
    repo.commit({".gitignore": "*.log\n", "a/b/c/page.txt": "x\n"})
    repo.init("--test", needing("touch a/b/c/results/run.log"))
    assert "(a/b/c/results)" in "".join(work(repo, (repo.path / "a/b/c/results").mkdir)["notes"])


def test_what_was_built_from_a_removed_file_is_no_pass(repo):
    repo.commit({".gitignore": "*.o\n", "part.c": "x\n"})
    repo.init("--test", "test -f part.o || cp part.c part.o")
    step = work(repo, lambda: repo.write({"part.c": None}), "part.c")
    assert "(part.o)" in "".join(step["notes"])


def test_work_that_comes_to_need_the_users_untracked_code_is_no_pass(repo):
    repo.write({"helper.py": "x = 1\n"})
    repo.init("--test", needing("cat helper.py"))
    assert "(helper.py)" in "".join(work(repo, lambda: None)["notes"])


def test_an_executable_bit_is_blamed_also_undeclared_and_where_the_start_is_red(repo):
    repo.git("config", "core.fileMode", "false")
    repo.commit({"tool.sh": "#!/bin/sh\n"})
    repo.init("--test", "sh -c ./tool.sh || exit 1")
    repo.decide("amend", "--note", "Make it pass")
    assert "(tool.sh)" in "".join(work(repo, lambda: os.chmod(repo.path / "tool.sh", 0o755))["notes"])


def test_what_an_agents_own_build_leaves_costs_at_most_one_clean_checkout(repo, tmp_path):
    build = r"mkdir -p target/debug; test -f tool || printf 'x\0' > tool; touch run.log target/debug/first"
    repo.commit({".gitignore": "tool\ntarget\n*.log\n"})
    repo.init("--test", f"pwd >> {tmp_path}/runs; {build}")
    for number in range(3):
        built = {"tool": f"{number}\0", "run.log": "ran\n", f"target/debug/{number}/part": "x"}
        work(repo, lambda built=built: repo.write(built))
    assert len(repo.state["history"]) == 3
    assert (tmp_path / "runs").read_text().count("loop-clean-") == 1


@pytest.mark.parametrize("prepare", ["cat spec/*.in > made", "make made", "npm install --offline"])
def test_prepare_runs_again_whichever_way_it_finds_its_input(repo, prepare):
    files = {
        "Makefile": "made: $(wildcard spec/*.in)\n\tcat $^ > $@\n",
        "package.json": {"scripts": {"postinstall": "cat spec/*.in > made"}},
        ".gitignore": "made\npackage-lock.json\n",
    }
    repo.commit({".geneseed/loop.yaml": f"prepare: {prepare}\n", "spec/source.in": "good\n", **files})
    repo.write({"made": "good\n"})
    repo.init("--test", "grep good made")
    assert repo.iterate({"spec/source.in": "bad\n"})["node"] == "apply"


def test_the_settings_can_name_all_that_prepare_reads(repo, tmp_path):
    repo.commit({".geneseed/loop.yaml": f"prepare: pwd >> {tmp_path}/runs\nprepareReads: [spec/**]\n"})
    repo.init()
    repo.iterate()
    assert not (tmp_path / "runs").exists()
    repo.iterate({"spec/source.in": "new\n"})
    assert (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("line", "changed", "is_due"),
    [
        ("npm ci && cd web && pnpm install --frozen-lockfile", "src/a.js", False),
        ("python3 -m venv .venv; .venv/bin/pip install -q -e '.[test]' -r tools/dev.txt", "src/a.py", False),
        ("uv sync", "src/a.py", False),
        ("uv sync", "src/fast.pyx", True),
        ("uv sync --no-editable", "src/a.py", True),
        ("pip install .", "src/a.py", True),
        ("pip install -q packages/core", "src/a.py", True),
        ("pip install -r dev.list", "dev.list", True),
        ("pip install $(cat needs)", "src/a.py", True),
        ("yarn", "src/a.js", False),
        ("yarn build", "src/a.js", True),
        ("npm ci && npm run build", "src/a.js", True),
    ],
)
def test_only_a_plain_install_is_known_not_to_read_the_source(repo, line, changed, is_due):
    repo.commit({"package.json": {"scripts": {"prepare": "husky"}}})
    assert installers.may_read(line, [changed], Git(str(repo.path))) is is_due


@pytest.mark.parametrize(("attributes", "written"), [("* text=auto", "a\r\n"), ("*.csv eol=crlf", "a\n")])
def test_a_pass_that_rests_on_bytes_that_git_converts_is_no_pass(repo, attributes, written):
    repo.commit({".gitattributes": f"{attributes}\n"})
    repo.init("--test", needing(f"test $(wc -c < row.csv) = {len(written)}"))
    step = work(repo, lambda: repo.write({"row.csv": written}), "row.csv")
    assert "(row.csv)" in "".join(step["notes"])


@pytest.mark.parametrize("written", ["a\n", "a\r\n"])
def test_autocrlf_alone_costs_no_clean_checkout(repo, tmp_path, written):
    repo.git("config", "core.autocrlf", "true")
    repo.init("--test", f"pwd >> {tmp_path}/runs")
    repo.iterate({"app.txt": written})
    assert repo.trailers()["Loop-Verified"] == "test"
    assert "loop-clean-" not in (tmp_path / "runs").read_text()
