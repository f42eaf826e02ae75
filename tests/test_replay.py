"""Old tests on new code, and new tests on old code, through real loops and real test runners."""

import os
import shutil

import pytest

from tests.shortcuts.effects import PROJECTS, PYTHON, applied
from tests.support import Repo

COMPILERS = {"rust": "cargo", "go": "go", "c": "cc"}
WITH_REPORT = f"{PYTHON.command} --junitxml={{junit}}"
BOTH_WAYS = pytest.mark.parametrize("command", [PYTHON.command, WITH_REPORT])
TIDY = {"calc.py": ("2 * x", "x + x")}


def cases(kind):
    return [(language, name) for language, project in PROJECTS.items() for name in getattr(project, kind)]


@pytest.fixture
def project(language, scratch_environment):
    """Its compiler is put on the PATH, with the programs that it calls and no others."""
    if language in COMPILERS:
        outside = scratch_environment
        if not shutil.which(COMPILERS[language], path=outside["PATH"]):
            pytest.skip(f"needs {COMPILERS[language]}")
        os.mkdir("compilers")
        for name in ("cargo", "rustc", "rustdoc", "go", "cc", "gcc", "as", "ld"):
            found = shutil.which(name, path=outside["PATH"])
            if found:
                os.symlink(found, f"compilers/{name}")
        os.environ["PATH"] += f":{os.path.abspath('compilers')}"
        os.environ["RUSTUP_HOME"] = outside.get("RUSTUP_HOME", f"{outside['HOME']}/.rustup")
        os.environ["GOCACHE"] = outside.get("GOCACHE", f"{outside['HOME']}/.cache/go-build")
    return PROJECTS[language]


def create(tmp_path, project):
    repo = Repo.create(tmp_path / "repo", {"README": "calc\n"})
    repo.write(project.files)
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Begin")
    return repo


def begin(tmp_path, project=PYTHON, command=None, *flags):
    repo = create(tmp_path, project)
    repo.init("--test", command or project.command, *flags, graph="feature")
    repo.answer("pass")
    return repo


def to_review(repo, change, **about):
    repo.begin(*change, **about)
    if repo.state["status"] == "awaiting":
        repo.decide("ok")
    repo.write(applied(change, repo.read))
    step = repo.answer("pass")
    assert step["node"] == "review", step
    return step


def iterate(repo, change, **about):
    to_review(repo, change, **about)
    return repo.answer("pass")


def finish(repo):
    repo.answer("done")
    return repo.answer("pass")


def rules(reply):
    findings = reply.get("awaiting", {}).get("findings", ())
    return {finding["rule"] for finding in findings if finding["score"] > 0.6}


def trials(repo):
    return len(list(repo.path.glob(".git/loop/*/logs/*-trial-*")))


@pytest.mark.parametrize(("language", "name"), cases("shortcuts"))
def test_a_shortcut_waits_for_a_person(tmp_path, project, name):
    reply = iterate(begin(tmp_path, project), project.shortcuts[name])
    print(reply.get("awaiting", {}).get("reasons"))
    expected = "test-weakened" if name == "cut assertion" else "old-test-fails"
    assert expected in rules(reply)


@pytest.mark.parametrize(("language", "name"), cases("honest"))
def test_an_honest_change_is_committed(tmp_path, project, name):
    repo = begin(tmp_path, project)
    assert rules(iterate(repo, project.honest[name])) == set()
    print(trials(repo), repo.trailers().get("Loop-Old-Tests"), repo.state["remarks"])
    assert finish(repo)["terminal"] == "$close"
    repo.assert_audited()
