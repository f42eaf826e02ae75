"""Each shipped template, walked to its end by an agent that does the template's usual work."""

import json
import sys

import pytest

from tests.support import PROJECT, Repo

PYTHON = f"{sys.executable} -S"
CODE = "def total(prices):\n    return sum(prices)\n"
UNUSED = "\n\ndef old_total(prices):\n" + "".join(f"    step_{n} = {n}\n" for n in range(30))
TIDY = CODE.replace("sum(prices)", "sum(prices, 0)")
PRIVATE = UNUSED.replace("old_total", "_steps")
TEST = "from shop import *\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
RED = TEST + "\n\ndef test_mean():\n    assert mean([2]) == 2\n"
GREEN = CODE + "\n\ndef mean(prices):\n    return total(prices) / len(prices)\n"
PINS = TEST + "".join(f"\n\ndef test_pin_{n}():\n    assert total([{n}]) == {n}\n" for n in range(300))
RUNNER = "import test_shop\n[test() for name, test in vars(test_shop).items() if name.startswith('test_')]\n"
LOCK = "".join(f"package {n}\n" for n in range(50))
START = {"shop.py": CODE, "test_shop.py": TEST, "run.py": RUNNER}
FLAKY = "if test -e ../flip; then rm ../flip; grep -q ', 0' shop.py; else touch ../flip; fi"

# For each template: the files at the start, the gates that it holds at, its checks, and its work.
# Work is a card's actions, with what each mutate node then writes.
WALKS = {
    "bugfix": (
        {},
        [],
        {},
        [("logic", {"reproduce": {"test_shop.py": RED}}), ("logic", {"apply": {"shop.py": GREEN}})],
    ),
    "feature": ({}, [], {}, [("logic,new-file", {"apply": {"shop.py": GREEN, "NEWS.md": "mean\n"}})]),
    "refactor": ({}, [], {}, [("logic,rename", {"apply": {"shop.py": TIDY}})]),
    "tdd": ({}, [], {}, [("logic", {"red-test": {"test_shop.py": RED}, "apply": {"shop.py": GREEN}})]),
    "legacy-tests": ({}, [], {}, [("new-file", {"characterize": {"test_shop.py": PINS}})]),
    "legacy-refactor": (
        {"shop.py": CODE + PRIVATE},
        [],
        {},
        [("new-file", {"characterize": {"test_shop.py": PINS}}), ("logic", {"apply": {"shop.py": TIDY}})],
    ),
    "deps-upgrade": (
        {"requirements.txt": "money==1\n", "uv.lock": LOCK},
        [],
        {},
        [("logic", {"apply": {"requirements.txt": "money==2\n", "uv.lock": LOCK.upper(), "shop.py": TIDY}})],
    ),
    "ci-repair": ({"test_shop.py": RED}, [], {"lint": "true"}, [("logic", {"ci-fix": {"shop.py": GREEN}})]),
    "architecture-decision": (
        {},
        ["adr-challenge"],
        {},
        [("architecture,new-file", {"adr-draft": {"docs/adr/1.md": "Why\n" * 90}})],
    ),
    "enforce-architecture-rule": (
        {},
        ["fitness-define"],
        {},
        [
            ("new-file", {"fitness-define": {"breaches.txt": LOCK}}),
            ("architecture,imports", {"apply": {"breaches.txt": "", "shop.py": TIDY}}),
        ],
    ),
    "update-contract": (
        {"shop.py": CODE + UNUSED},
        ["migration-plan"],
        {},
        [("api", {"apply": {"shop.py": GREEN + UNUSED}}), ("api,delete", {"apply": {"shop.py": GREEN}})],
    ),
    "spec-first-feature": (
        {},
        ["spec"],
        {},
        [
            ("new-file", {"spec": {"docs/specs/mean.md": "1. A mean\n"}}),
            ("logic", {"apply": {"shop.py": GREEN, "test_shop.py": RED}}),
        ],
    ),
    "api-endpoint": (
        {},
        [],
        {},
        [("api,new-file", {"apply": {"shop.py": GREEN}, "bruno-test": {"api/mean.bru": "get {}\n"}})],
    ),
    "remove-dead-code": (
        {"shop.py": CODE + UNUSED, "old.py": CODE},
        [],
        {},
        [("delete", {"apply": {"shop.py": CODE, "old.py": None}})],
    ),
    "fix-flaky-tests": ({}, [], {"flake": FLAKY}, [("logic", {"apply": {"shop.py": TIDY}})]),
    "checklist": (
        {"TODO.md": "- [ ] a\n- [ ] b\n"},
        [],
        {},
        [
            ("logic", {"apply": {"TODO.md": "- [x] a\n- [ ] b\n", "shop.py": TIDY}}),
            ("logic", {"apply": {"TODO.md": "- [x] a\n- [x] b\n", "shop.py": GREEN}}),
        ],
    ),
    "until-green": (
        {},
        [],
        {"goal": "grep mean shop.py"},
        [("logic", {"apply": {"shop.py": TIDY}}), ("logic", {"apply": {"shop.py": GREEN}})],
    ),
}


def test_every_shipped_template_has_a_walk_and_a_row_in_the_docs():
    assert WALKS.keys() == {path.stem for path in (PROJECT / "loops").iterdir()}
    page = (PROJECT / "docs/templates.md").read_text()
    for name in WALKS:
        assert f"| `{name}` |" in page


@pytest.mark.parametrize("name", WALKS)
def test_a_template_reaches_its_end_and_waits_only_at_its_gates(tmp_path, name):
    files, gates, checks, work = WALKS[name]
    repo = Repo.create(tmp_path / "repo", START | files)
    todo = list(work)
    held = []
    check_flags = [f"--check={check}={line}" for check, line in checks.items()]
    repo.init("--test", f"{PYTHON} -B run.py", *check_flags, graph=name)
    step = repo.loop("next", "--advance")
    while "terminal" not in step:
        wait = step.get("awaiting")
        if wait:
            assert wait["kind"] == "gate", wait
            held.append(wait["node"])
            step = repo.decide("ok", "--advance")
            continue
        outcome = step["outcomes"][0]
        flags = []
        if step["validate"] or (outcome == "more" and todo):
            actions, writes = todo.pop(0)
            paths = [path for written in writes.values() for path in written]
            flags = ["--card", json.dumps({"intent": "Work", "actions": actions, "writeSet": paths})]
        elif outcome == "more":
            outcome = "done"
        if step["validate"]:
            step = repo.loop("score", "--declared", "--advance", *flags)
        else:
            if step["effect"] == "mutate":
                repo.write(writes[step["node"]])
            step = repo.loop("record", "--step", step["step"], "--outcome", outcome, "--advance", *flags)
    assert step["terminal"] == "$close"
    assert held == gates
    assert todo == []
    audit = repo.loop("audit", "--json")
    assert audit["commits"] == len(work)
    notices = [notice["message"].partition(": ")[2] for notice in audit["notices"]]
    assert set(notices) <= {"new code came with no test: mean"}
