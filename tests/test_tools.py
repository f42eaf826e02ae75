"""Real third-party tools, and the package as users install it (`make test-tools`)."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import PATH
from tests.support import PROJECT, Repo, brick, template

pytestmark = pytest.mark.tools


@pytest.fixture
def node_modules(scratch_environment):
    return Path(scratch_environment["LOOP_TOOLS"], "node/node_modules")


@pytest.fixture
def online(scratch_environment):
    """Installers need the machine's own settings to find their packages."""
    return {**scratch_environment, "PRE_COMMIT_HOME": os.path.expanduser("~/pre-commit")}


@pytest.fixture
def source(tmp_path):
    """A repository of the project's files as they are now."""
    names = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", "-z"], cwd=PROJECT, text=True)
    files = {name: (PROJECT / name).read_bytes() for name in names.split("\0") if (PROJECT / name).is_file()}
    return Repo.create(tmp_path / "source", files)


@pytest.mark.parametrize("how", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(tmp_path, source, online, how):
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True)
    pip = [tmp_path / "venv/bin/pip", "-q"]
    package = f"git+file://{source.path}"
    if how == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", source.path], env=online, check=True)
        package = next(tmp_path.glob("*.whl"))
    subprocess.run([*pip, "install", package], env=online, check=True)
    shutil.rmtree(source.path)
    loop = tmp_path / "venv/bin/loop"
    assert "Loop-Approved" in subprocess.check_output([loop, "demo"], text=True)
    assert "brick-forge" in subprocess.check_output([loop, "setup", "--host", "pi"], text=True)


def test_the_pre_commit_hook(repo, source, online):
    def run_hook(files):
        repo.write(files)
        repo.git("add", "-A")
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, cwd=repo.path, env=online, capture_output=True, text=True)

    config = {"repos": [{"repo": str(source.path), "rev": source.head, "hooks": [{"id": "loop-check"}]}]}
    uses_it = template("identify more>mine done>$close; mine pass>identify fail>identify", "identify mine")
    repo.commit({".pre-commit-config.yaml": config, ".geneseed/loops/custom.json": uses_it})
    done = run_hook({".geneseed/bricks/mine.md": brick("mine", effect="raed")})
    assert "did you mean `read`?" in done.stdout
    assert done.returncode == 1
    done = run_hook({".geneseed/bricks/mine.md": brick("mine")})
    assert done.returncode == 0, done.stdout

    repo.git("commit", "-m", "Add a brick")
    done = run_hook({".geneseed/bricks/mine.md": None})
    assert "custom.json" in done.stdout
    assert done.returncode == 1


@pytest.mark.parametrize("subject", ["", 'subject: "fix({slug}): step {n}, {intent}"'])
def test_husky_with_commitlint(repo, node_modules, subject):
    (repo.path / "node_modules").symlink_to(node_modules)
    config = {
        ".commitlintrc.json": {"extends": ["@commitlint/config-conventional"]},
        ".geneseed/loop.yaml": subject,
    }
    repo.commit({**config, ".husky/commit-msg": 'commitlint --edit "$1"\n'})
    subprocess.run([node_modules / ".bin/husky"], cwd=repo.path, check=True)
    repo.init()
    reply = repo.iterate()
    if subject:
        repo.answer("done")
        repo.loop("close")
        assert repo.loop("audit", "--json")["commits"] == 1
    else:
        assert "type must be one of" in reply["awaiting"]["output"]


def test_the_example_workflows_pass_actionlint():
    actionlint = shutil.which("actionlint", path=PATH)
    if not actionlint:
        pytest.skip("actionlint is not installed")
    subprocess.run([actionlint, *(PROJECT / "docs/workflows").iterdir()], check=True)
