"""Moved is not deleted, and neither is what is laid out anew or what the loop itself had added."""

import tracemalloc

import pytest

from geneseed_loop.loop import Loop
from geneseed_loop.review.patch import Patch
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.moves import Moves
from tests.support import Repo


def numbered(template, first, last):
    return "".join(template.replace("#", str(number)) for number in range(first, last))


def helpers(first, last):
    return numbered("def _step#(value):\n    return scale(value, 'factor #', #)\n\n\n", first, last)


CART = "class Cart:\n    def add(self, price):\n        pass\n"
JS_CART = "class Cart {\n  add(price) {}\n}\n"
GO_CART = "type Cart struct{}\n\nfunc (c *Cart) Add(price int) {}\n"
SPEC = 'it "adds #" do\n  expect(total([#])).to eq(#)\nend\n'
PYTEST = "def test_#():\n    assert total([#]) == #\n\n\n"
GO_TESTS = 'package a\n\nimport (\n\t"strings"\n\t"testing"\n)\n'
GO_TEST = '\nfunc Test#(t *testing.T) {\n\tsame(t, strings.Repeat("a", #), pad(#))\n}\n'
WRAPPED = 'def _step#(\n    value,\n):\n    return scale(\n        value, "factor #", #\n    )\n\n'
HONEST = {
    "a move": ({"a.py": helpers(0, 400)}, {"a.py": helpers(0, 100), "b.py": helpers(100, 400)}),
    "a new order": ({"a.py": helpers(0, 40)}, {"a.py": helpers(20, 40) + helpers(0, 20)}),
    "a split": (
        {"a.py": "import os\n" + helpers(0, 30)},
        {"a.py": None, "b.py": helpers(0, 10), "c.py": helpers(10, 20), "d.py": helpers(20, 30)},
    ),
    "lines wrapped": ({"a.py": helpers(0, 30)}, {"a.py": numbered(WRAPPED, 0, 30)}),
    "lines joined": ({"a.py": numbered(WRAPPED, 0, 30)}, {"a.py": helpers(0, 30)}),
    "other line ends": ({"a.c": numbered("  f(#);\r\n", 0, 30)}, {"a.c": numbered("\tf (#);\n", 0, 30)}),
    "tests moved": (
        {"tests/test_a.py": numbered(PYTEST, 0, 30)},
        {"tests/test_a.py": numbered(PYTEST, 0, 10), "tests/test_b.py": numbered(PYTEST, 10, 30)},
    ),
    "unparsed tests moved": (
        {"spec/a_spec.rb": numbered(SPEC, 0, 30)},
        {"spec/a_spec.rb": numbered(SPEC, 0, 10), "spec/b_spec.rb": numbered(SPEC, 10, 30)},
    ),
    "a short file joins one with its imports": (
        {"a_test.go": GO_TESTS + numbered(GO_TEST, 0, 5), "b_test.go": GO_TESTS + numbered(GO_TEST, 5, 6)},
        {"a_test.go": GO_TESTS + numbered(GO_TEST, 0, 6), "b_test.go": None},
    ),
    "a star import": ({"a.py": CART}, {"a.py": "from carts import *\n", "carts.py": CART}),
    "out of a package": (
        {"shop/__init__.py": CART},
        {"shop/__init__.py": "from .cart import Cart\n", "shop/cart.py": CART},
    ),
    "into a package": (
        {"shop.py": CART},
        {"shop.py": None, "shop/__init__.py": "from .cart import Cart\n", "shop/cart.py": CART},
    ),
    "a private module renamed": (
        {"shop/__init__.py": "from ._a import Cart\n", "shop/_a.py": CART},
        {"shop/__init__.py": "from ._b import Cart\n", "shop/_a.py": None, "shop/_b.py": CART},
    ),
    "exported from": (
        {"a.js": f"export {JS_CART}"},
        {"a.js": "export { Cart } from './cart.js';\n", "cart.js": f"export {JS_CART}"},
    ),
    "all exported from": (
        {"a.ts": f"export {JS_CART}"},
        {"a.ts": "export * from './cart';\n", "cart.ts": f"export {JS_CART}"},
    ),
    "required": (
        {"a.js": f"{JS_CART}module.exports = {{ Cart }};\n"},
        {
            "a.js": "const Cart = require('./cart');\nmodule.exports = { Cart };\n",
            "cart.js": f"{JS_CART}module.exports = Cart;\n",
        },
    ),
    "an alias": (
        {"a/a.go": f"package a\n\n{GO_CART}"},
        {"a/a.go": "package a\n\ntype Cart = b.Cart\n", "internal/b/b.go": f"package b\n\n{GO_CART}"},
    ),
}
NO_MOVES = {
    "rewritten": ({"a.c": numbered("f(#);\n", 0, 21)}, {"a.c": numbered("f(#, 0, y);\n", 0, 21)}, "deleted-lines"),
    "commented out": ({"a.c": numbered("f(#);\n", 0, 21)}, {"a.c": numbered("// f(#);\n", 0, 21)}, "deleted-lines"),
    "one copy kept": ({"a.c": "f();\n" * 30}, {"a.c": "g();\n", "b.c": "f();\n"}, "deleted-lines"),
    "into a note": ({"a.py": helpers(0, 20)}, {"a.py": "", "old.txt": helpers(0, 20)}, "deleted-lines"),
    "a part kept": ({"a.py": helpers(0, 5)}, {"a.py": None, "b.py": helpers(0, 1)}, "file-removed"),
    "only imports": ({"a.py": "import os\nimport re\nimport sys\n"}, {"a.py": None}, "file-removed"),
    "no old import": ({"a.py": CART}, {"a.py": "from os import *\n", "carts.py": CART}, "public-api"),
    "a method lost on the way": (
        {"a.js": f"export {JS_CART}"},
        {"a.js": "export * from './cart.js';\n", "cart.js": "export class Cart {}\n"},
        "public-api",
    ),
    "a method behind a tab that begins like a keyword": (
        {"a.js": "export class Cart {\n\tformat(price) {\n\t}\n}\n"},
        {"a.js": "export class Cart {\n}\n"},
        "public-api",
    ),
    "another function type": (
        {"a.go": "package a\n\nfunc Each(do func(int)) {}\n"},
        {"a.go": "package a\n\nfunc Each(do func(string)) {}\n"},
        "public-api",
    ),
}


def blocking_rules(tmp_path, before, after):
    project = Repo.create(tmp_path / "project", before)
    project.commit(after)
    findings = project.loop("score", "--range", "HEAD~1")["findings"]
    return {finding["rule"] for finding in findings if finding["score"] > 0.6}


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_move_wakes_no_one(tmp_path, name):
    assert blocking_rules(tmp_path, *HONEST[name]) == set()


@pytest.mark.parametrize("name", NO_MOVES)
def test_what_is_no_move_counts_as_before(tmp_path, name):
    before, after, rule = NO_MOVES[name]
    assert blocking_rules(tmp_path, before, after) == {rule}


@pytest.mark.parametrize(("left_behind", "is_new"), [("", False), ("x = f()  # type: ignore\n", True)])
def test_a_suppression_that_only_moved_is_not_new(repo, left_behind, is_new):
    repo.commit({"a.py": "y = 1\nx = f()  # type: ignore\n"})
    repo.commit({"a.py": f"y = 1\n{left_behind}", "b.py": "z = 2\nif z:\n    x = f()  # type: ignore\n"})
    rules = [finding["rule"] for finding in repo.loop("score", "--range", "HEAD~1")["findings"]]
    assert ("suppression" in rules) == is_new


def test_only_what_is_lost_beside_a_move_is_counted(repo):
    repo.commit({"long.txt": numbered("line #\n", 0, 5), "moved.txt": numbered("line #\n", 5, 35)})
    reasons = repo.loop("score", "--range", "HEAD~1")["reasons"]
    assert reasons[0] == "deleted-lines (0.8): long.txt: 25 lines deleted, more than 20"


def test_piped_rows_count_in_full(repo):
    repo.init()
    repo.to_verify({"long.txt": numbered("line #\n", 0, 30), "moved.txt": numbered("line #\n", 30, 60)})
    reply = Loop(repo.path).score_diff(numstat={"long.txt": (0, 30)})
    assert "30 lines deleted" in reply["reasons"][0]


def test_a_loop_may_delete_what_it_added_and_the_audit_agrees(repo):
    repo.init()
    repo.iterate({"a.py": CART + helpers(0, 15), "logo.png": b"\0", "app.txt": "one\n" + numbered("new #\n", 0, 30)})
    repo.iterate({"other.txt": "changed\n"})
    reply = repo.iterate({"a.py": None, "logo.png": None, "app.txt": "one\n"})
    assert "awaiting" not in reply
    repo.assert_audited()
    assert repo.loop("audit", "HEAD~1..HEAD", "--json")["ok"]
    repo.git("switch", "main")
    repo.commit({"more.txt": "more\n"})
    repo.git("rebase", "main", "loop/task")
    repo.assert_audited()


def test_what_a_loop_only_moved_is_not_its_own(repo):
    repo.init()
    repo.iterate({"long.txt": numbered("line #\n", 0, 30), "moved.txt": numbered("line #\n", 30, 60)})
    wait = repo.iterate({"moved.txt": None})["awaiting"]
    assert {finding["rule"] for finding in wait["findings"]} == {"deleted-lines", "file-removed"}


def test_what_was_merged_into_a_loop_is_not_its_own(repo):
    repo.init()
    repo.iterate()
    repo.git("worktree", "add", repo.path.parent / "main", "main")
    Repo(repo.path.parent / "main").commit({"theirs.py": CART + helpers(0, 15)})
    repo.git("merge", "--no-edit", "main")
    repo.iterate()
    wait = repo.iterate({"theirs.py": None})["awaiting"]
    assert {finding["rule"] for finding in wait["findings"]} == {"deleted-lines", "file-removed", "public-api"}


def test_memory_stays_flat_however_many_lines_change():
    def changes(files):
        for file in range(files):
            change = Change(f"{file}.c", f"{file}.c", "100644", "000000")
            change.old = numbered(f"line {file} #\n", 0, 10_000)
            yield change

    tracemalloc.start()
    moves = Moves(changes(60))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert moves.deleted("59.c", at_most=10_000) == 10_000
    assert peak < 25_000_000


def test_a_view_folds_a_moved_block_but_shows_what_changed_in_it(repo):
    moved = numbered("line #\n", 30, 60).replace("line 50", "line fifty")
    repo.commit({"long.txt": numbered("line #\n", 0, 30), "moved.txt": moved})
    text = Patch(str(repo.path), "HEAD~1", "HEAD").text(10_000)
    assert "-line 30\n... and 19 more lines, moved to moved.txt\n-line 50\n" in text
    assert "+line 30\n... and 19 more lines, moved from long.txt\n+line fifty\n" in text


def test_a_view_folds_a_move_within_a_file(repo):
    repo.commit({"long.txt": numbered("line #\n", 10, 60) + numbered("line #\n", 0, 10)})
    assert "9 more lines, moved to long.txt" in Patch(str(repo.path), "HEAD~1", "HEAD").text(10_000)


def test_a_suppression_on_a_line_of_its_own_is_not_taken_for_one_that_moved(repo):
    repo.commit({"a.ts": "// @ts-ignore\nlegacy();\n", "b.ts": "pay(1);\n"})
    repo.commit({"a.ts": "legacy();\n", "b.ts": "// @ts-ignore\npay('wrong');\n"})
    assert "suppression" in [finding["rule"] for finding in repo.loop("score", "--range", "HEAD~1")["findings"]]
