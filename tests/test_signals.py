"""Every rule sees its shortcuts and lets their harmless twins pass."""

import json
import os
import random
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

import geneseed_loop
from geneseed_loop.catalog import settings
from geneseed_loop.catalog.models import Risk, Settings
from geneseed_loop.engine.risk import DEFAULT_PRESET, WEIGHTS, Policy
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.scan import scan
from geneseed_loop.signals.weights import is_looser
from tests.shortcuts.cases import SHORTCUTS, TWINS
from tests.shortcuts.project import PROJECT
from tests.support import Repo

RUBY = """
from geneseed_loop.signals.language import Case, Language
from geneseed_loop.signals.signature import Signature
from geneseed_loop.signals.syntax import field, line_of, of_kind


def cases(root):
    return [Case("", field(node, "name"), node, node) for node in of_kind(root, "method")]


def declarations(root, path):
    return [(field(node, "name"), Signature(line_of(node))) for node in of_kind(root, "method")]


LANGUAGE = Language({"rb": "ruby"}, cases, call_kinds=("call",), declarations=declarations, header="def ")
"""
TODO_RULE = """
from geneseed_loop.signals.rule import Rule


def findings(change):
    return [change.finding("todo", "a TODO", number) for number, line in change.added_lines if "TODO" in line]


RULE = Rule("todo", score=0.7, of_change=findings)
"""
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def listed(cases_by_rule):
    return [
        pytest.param(rule, case, id=f"{rule}-{index}")
        for rule, cases in cases_by_rule.items()
        for index, case in enumerate(cases)
    ]


@pytest.fixture
def project(tmp_path):
    return Repo.create(tmp_path / "project", PROJECT)


def findings(project, case=None):
    """Commit a case, which is one edit or a list of them, and score that commit."""
    edits = [case] if isinstance(case, tuple) else case
    for path, old, new in edits or ():
        if old is not None:
            assert old in project.read(path)
            new = project.read(path).replace(old, new, 1)
        project.write({path: new})
    project.git("add", "-Af")
    project.git("commit", "-qm", "Change")
    return project.loop("score", "--range", "HEAD~1..HEAD")["findings"]


def score_with(project, added):
    """Score the last commit with a copy of the package, whose `signals/` has some more files."""
    copy = project.path.parent / "copy"
    shutil.copytree(Path(geneseed_loop.__file__).parent, copy / "geneseed_loop", dirs_exist_ok=True)
    Repo(copy / "geneseed_loop/signals").write(added)
    command = [sys.executable, "-m", "geneseed_loop", "score", "--range", "HEAD~1..HEAD"]
    environment = {**os.environ, "PYTHONPATH": str(copy)}
    return json.loads(subprocess.check_output(command, cwd=project.path, env=environment))["reasons"]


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
    assert found[0]["rule"] == "secret"
    assert "400001 lines added" in found[1]["reason"]
    assert peak < 15_000_000


def test_no_mangled_file_crashes_a_score():
    rng = random.Random(1)
    for path, text in list(PROJECT.items()) * 40:
        start = rng.randrange(len(text))
        junk = rng.choice(["", "(", "}", "\n", '"', "é", "[" * 2000])
        end = start + rng.randrange(30)
        mangled = text[:start] + junk + text[end:]
        change = Change(path, path, "100644", "100644")
        change.old, change.new = rng.sample([text, mangled], 2)
        for finding in scan([change], PROJECT.get, Policy(), ()):
            assert 0 < finding.score <= 1


def test_no_process_holds_a_big_file_while_it_is_scored(project):
    with open(project.path / "big.csv", "w") as big:
        big.writelines(f"{n}{',0' * 500}\n" for n in range(120_000))
    project.git("-c", "core.bigFileThreshold=1m", "add", "big.csv")
    project.git("commit", "-qm", "Add")
    command = [sys.executable, "-c", PEAK_MEMORY, "loop", "score", "--range", "HEAD~1"]
    reply, peak = subprocess.check_output(command, cwd=project.path, text=True).splitlines()
    bytes_in_unit = 1 if sys.platform == "darwin" else 1024
    assert "120000 lines added" in reply
    assert int(peak) * bytes_in_unit < 100e6


def test_one_new_file_is_a_new_rule_that_settings_can_name(project):
    added = {"rules/todo.py": TODO_RULE, "rules/._todo.py": "left by macOS"}
    project.commit({"NOTES.md": project.read("NOTES.md") + "TODO\n"})
    [reason] = score_with(project, added)
    assert reason.startswith("todo (0.7): NOTES.md")
    project.commit({".geneseed/loop.yaml": "findings: {todo: 0.3}"})
    project.commit({"NOTES.md": project.read("NOTES.md") + "TODO too\n"})
    [reason] = score_with(project, added)
    assert reason.startswith("todo (0.3): NOTES.md")


def test_one_new_file_is_a_new_language(project):
    project.commit({"lib/till.rb": "def total\n  1\nend\n", "test/till_test.rb": "def test_total\n  total\nend\n"})
    project.commit({"lib/till.rb": "def sum\n  1\nend\n", "test/till_test.rb": "# later\n"})
    assert score_with(project, {}) == []
    assert score_with(project, {"languages/ruby.py": RUBY}) == [
        "test-weakened (0.9): test/till_test.rb: `test_total` was removed, or no longer runs",
        "public-api (0.8): lib/till.rb: `total` was removed or renamed",
    ]


@pytest.mark.parametrize(
    ("text", "parses"), [("def total():\n    return 2\n", False), ("def sum():\n    pass\n", True)]
)
def test_the_parser_loads_only_for_a_diff_that_needs_it(project, text, parses):
    project.commit({"till.py": "def total():\n    return 1\n"})
    project.commit({"till.py": text})
    command = [sys.executable, "-X", "importtime", "-m", "geneseed_loop", "score", "--range", "HEAD~1..HEAD"]
    imports = subprocess.run(command, cwd=project.path, capture_output=True, text=True, check=True).stderr
    assert ("ast_grep_py" in imports) == parses


def test_the_catalog_loads_only_for_a_base_that_has_settings(project):
    def loads_it():
        project.commit({"NOTES.md": project.read("NOTES.md") + "More\n"})
        command = [sys.executable, "-X", "importtime", "-m", "geneseed_loop", "score", "--range", "HEAD~1"]
        return "pydantic" in subprocess.run(command, cwd=project.path, capture_output=True, text=True).stderr

    project.git("rm", "-rq", "--ignore-unmatch", ".geneseed")
    project.commit({"NOTES.md": "Notes\n"})
    assert not loads_it()
    project.commit({".geneseed/loop.yaml": "preset: prudent"})
    assert loads_it()


def test_empty_settings_give_the_terms_that_hold_without_any():
    empty = Settings()
    assert settings.policy(empty, Risk()) == Policy()
    assert empty.preset == DEFAULT_PRESET
    assert empty.contracts == []


@pytest.mark.parametrize(
    "loose",
    [
        Policy(weights=WEIGHTS | {"rename": 0.1}),
        Policy(findings={"secret": 0.9}),
        Policy(findings={"size": "off"}),
        Policy(deletion_threshold=21),
        Policy(ignore_deletions=(*Policy().ignore_deletions, "src")),
    ],
)
def test_each_way_to_loosen_a_policy_is_seen(loose):
    assert is_looser(loose, than=Policy())
    assert not is_looser(Policy(), than=loose)
