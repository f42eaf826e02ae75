"""The git gate: what an agent may run on its own, and what a person must see first."""

import os
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from geneseed_loop.gate import file_rules, loop_rules, own_commit, shell
from geneseed_loop.gate.checkouts import loop_at
from geneseed_loop.gate.shell import Invocation
from geneseed_loop.git.locate import Checkout


class Opinion(NamedTuple):
    decision: Literal["allow", "ask", "deny", "pass"]
    reason: str


PASS = Opinion("pass", "nothing here concerns a loop")


def judge(line: str, cwd: str, on_work: Callable[[str], None] = lambda folder: None) -> Opinion:
    """`on_work` is told the folder of each `loop next`, `record` or `score` in the line."""
    cwd = os.path.abspath(cwd)
    start = loop_at(cwd)
    if start:
        parts = own_commit.parts_in(line, start)
        if parts:
            return _judge_own_commit(parts, start)
    for invocation in shell.invocations(line, cwd):
        folder = loop_rules.worked_folder(invocation)
        if folder:
            on_work(folder)
        reason = _objection(invocation, start)
        if reason:
            return Opinion("ask", reason)
    return PASS


def judge_edits(paths: Iterable[str], cwd: str) -> Opinion:
    """For a host's own edit tools."""
    for given in paths:
        path = os.path.join(cwd, os.path.expanduser(given))
        reason = file_rules.protection(path)
        if reason:
            return Opinion("ask", reason)
        node = _read_node_at(path)
        if node:
            return Opinion("deny", f"The loop is at `{node}`, which only reads. Put what you found in the note.")
    return PASS


def _judge_own_commit(parts: list[str], checkout: Checkout) -> Opinion:
    reason = own_commit.why_not_now(parts, checkout)
    if reason:
        return Opinion("ask", reason)
    return Opinion("allow", "the loop's own commit, on its own branch")


def _objection(invocation: Invocation, start: Checkout | None) -> str | None:
    if invocation.program in ("git", "gh"):
        from geneseed_loop.gate import git_rules

        return git_rules.objection(invocation, start)
    return loop_rules.objection(invocation) or file_rules.objection(invocation)


def _read_node_at(path: str) -> str | None:
    checkout = loop_at(path)
    if checkout is None:
        return None
    from geneseed_loop.gate import loop_state

    return loop_state.read_node(checkout)
