"""What the layout promises, beyond the import contract."""

import ast
from importlib.util import find_spec
from typing import Literal, NamedTuple

from geneseed_loop.engine.facts import Need
from geneseed_loop.engine.state import State, Unit
from geneseed_loop.evidence.inquiry import module_for
from geneseed_loop.store import codec
from tests.support import PROJECT


def assigned_attributes(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield ast.unparse(node)


def test_only_the_machine_changes_a_state():
    fields = {f"state.{name}" for name in State.__annotations__} | {f"unit.{name}" for name in Unit.__annotations__}
    writers = set()
    for path in (PROJECT / "geneseed_loop").rglob("*.py"):
        for target in assigned_attributes(path):
            if ".".join(target.split(".")[-2:]) in fields:
                writers.add(path.name)
    assert writers == {"machine.py", "draft.py"}


def test_each_need_has_its_file_of_evidence():
    lacking = [need for need in Need.__subclasses__() if not find_spec(module_for(need))]
    assert lacking == []


def test_a_record_of_a_union_may_gain_a_field():
    class One(NamedTuple):
        phase: Literal["one"] = "one"
        added: int = 0

    class Two(NamedTuple):
        phase: Literal["two"] = "two"

    assert codec.decode(One | Two, {"phase": "one"}) == One()
