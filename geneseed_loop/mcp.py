"""`loop mcp`: the agent's commands as typed tools. Verdicts are a person's, so there is no tool for them."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Literal, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Action, Model
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.replies import Reply
from geneseed_loop.engine.risk import Preset
from geneseed_loop.engine.text import safe_json
from geneseed_loop.git import locate
from geneseed_loop.loop import Loop

P = ParamSpec("P")
server = MCPServer(
    "loop",
    instructions="Call `init`, then `next`. Do each step's prompt and answer with `record`, or with `score` where "
    "`validate` is true. Stop at `awaiting` or `terminal`, and show it to the person.",
    log_level="WARNING",
)


class Card(Model):
    intent: str
    actions: list[Action]
    write_set: list[str]


def tool(function: Callable[P, Reply]) -> None:
    @wraps(function)
    def answering(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return safe_json(json.dumps(function(*args, **kwargs), ensure_ascii=False, separators=(",", ":"))).decode()
        except (LoopError, OSError) as error:
            raise ToolError(str(error)) from None

    # Text alone: a structured copy would double what the agent reads.
    server.tool(function.__name__.rstrip("_"), structured_output=False)(answering)


@tool
def check(worktree: str, graph: str | None = None, brick: str | None = None) -> Reply:
    """List the templates and bricks, or validate one template (name or file) or brick (file)."""
    checkout = locate.find(worktree)
    _, reply = Catalog(checkout.root if checkout else worktree).check([brick] if brick else [], graph, Path(worktree))
    return dict(reply)


@tool
def init(
    worktree: str,
    title: str,
    requirement: str,
    graph: str,
    preset: Preset | None = None,
    contracts: list[str] | None = None,
    test: str | None = None,
    new_worktree: bool = False,
) -> Reply:
    """Start a loop. With new_worktree, give the reply's `worktree` to the other tools."""
    chosen = {"title": title, "requirement": requirement, "graph": graph}
    checks = {"test": test} if test else {}
    return Loop.init(worktree, **chosen, preset=preset, contracts=contracts or (), checks=checks, worktree=new_worktree)


@tool
def next_(worktree: str, advance: bool = True) -> Reply:
    """The step to do now."""
    return Loop(worktree).next(advance)


@tool
def record(
    worktree: str, step: str, outcome: str, note: str = "", card: Card | None = None, advance: bool = True
) -> Reply:
    """Report a step's outcome, and get the next step."""
    given = card.model_dump(by_alias=True) if card else None
    return Loop(worktree).record(outcome, step=step, note=note, card=given, advance=advance)


@tool
def score(
    worktree: str,
    what: Literal["declared", "diff"] = "declared",
    card: Card | None = None,
    advance: bool = True,
) -> Reply:
    """Score the card before a node changes files, or score and commit the unit's diff."""
    if what == "diff":
        return Loop(worktree).score_diff(advance=advance)
    return Loop(worktree).score_declared(card.model_dump(by_alias=True) if card else None, advance)


@tool
def status(worktree: str) -> Reply:
    """Where the loop stands."""
    return Loop(worktree).status()
