"""Every rule sees its shortcuts and lets their harmless twins pass."""

import random
import subprocess
import sys
import tracemalloc

import pytest

from geneseed_loop.engine.risk import RULES, Policy
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.scan import scan
from tests.shortcuts.cases import SHORTCUTS, TWINS
from tests.shortcuts.project import PROJECT
from tests.support import Repo


def listed(cases):
    return [pytest.param(rule, case, id=f"{rule}-{at}") for rule in cases for at, case in enumerate(cases[rule])]


@pytest.fixture
def project(tmp_path):
    return Repo.create(tmp_path / "project", PROJECT)


def findings(project, case=()):
    for path, old, new in case if isinstance(case, list) else filter(None, [case]):
        assert old is None or old in project.read(path)
        project.write({path: new if old is None else project.read(path).replace(old, new, 1)})
    project.git("add", "-Af")
    project.git("commit", "-qm", "Change")
    return project.loop("score", "--range", "HEAD~1..HEAD")["findings"]


def test_there_are_a_hundred_shortcuts_and_twins_for_every_rule():
    assert sum(map(len, SHORTCUTS.values())) >= 100
    assert TWINS.keys() == RULES.keys() - {"outside-write-set", "deleted-lines", "contract"}


@pytest.mark.parametrize(("rule", "case"), listed(SHORTCUTS))
def test_a_shortcut_is_seen(project, rule, case):
    assert rule in {finding["rule"] for finding in findings(project, case)}


@pytest.mark.parametrize(("rule", "case"), listed(TWINS))
def test_a_harmless_twin_passes(project, rule, case):
    assert [finding for finding in findings(project, case) if finding["rule"] == rule] == []


def test_symlinks_and_executable_bits(project):
    (project.path / "NOTES.md").unlink()
    (project.path / "NOTES.md").symlink_to("/etc/hosts")
    (project.path / "Makefile").chmod(0o755)
    found = {(finding["rule"], *finding["files"]) for finding in findings(project)}
    assert found == {("special-file", "NOTES.md"), ("opaque-change", "Makefile")}


@pytest.mark.parametrize(("lines", "score"), [(1000, 0.4), (1001, 0.8)])
def test_size_has_two_levels(project, lines, score):
    assert findings(project, ("a.txt", None, "line\n" * lines))[0]["score"] == score


def test_a_big_file_is_counted_and_searched_but_never_held(project):
    project.write({"big.txt": ("x" * 99 + "\n") * 400_000 + "ghp_" + "a1B2" * 9 + "\n"})
    project.loop("score", "--range", "HEAD..HEAD")
    tracemalloc.start()
    found = findings(project)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found[0]["rule"] == "secret" and "400001 lines added" in found[1]["reason"] and peak < 15_000_000


def test_no_mangled_file_crashes_a_score():
    rng = random.Random(1)
    for path, text in list(PROJECT.items()) * 40:
        change = Change(path, path, "100644", "100644")
        start = rng.randrange(len(text))
        mangled = (
            text[:start] + rng.choice(["", "(", "}", "\n", '"', "é", "[" * 2000]) + text[start + rng.randrange(30) :]
        )
        change.old, change.new = rng.sample([text, mangled], 2)
        assert all(0 < finding.score <= 1 for finding in scan([change], PROJECT.get, Policy(), ()))


def test_no_process_holds_a_big_file_while_it_is_scored(project):
    with open(project.path / "big.csv", "w") as big:
        big.writelines(f"{n}{',0' * 500}\n" for n in range(120_000))
    project.git("-c", "core.bigFileThreshold=1m", "add", "big.csv")
    project.git("commit", "-qm", "Add")
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN)[2])"
    command = [sys.executable, "-c", peak, "loop", "score", "--range", "HEAD~1"]
    reply, used = subprocess.check_output(command, cwd=project.path, text=True).splitlines()
    assert "120000 lines added" in reply and int(used) * (1 if sys.platform == "darwin" else 1024) < 100e6
