"""`loop mcp`: the agent's commands as typed tools. Verdicts are a person's, so there is no tool for them."""

import asyncio
import json
from collections.abc import Callable
from functools import wraps
from itertools import count
from pathlib import Path
from typing import Annotated, Any, Literal, ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult
from pydantic import ConfigDict, WithJsonSchema, with_config

from geneseed_loop.card_schema import card_schema
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import Preset
from geneseed_loop.engine.text import safe_json
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Card
from geneseed_loop.review.project import root_of

P = ParamSpec("P")
PROGRESS_SECONDS = 5


class PatientServer(MCPServer[None]):
    """Sends progress during a call. A check can take long, and a host may give up on a call that is silent."""

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if context is None:
            return await super().call_tool(name, arguments)
        reporting = asyncio.create_task(_report_progress(name, context))
        try:
            return await super().call_tool(name, arguments, context)
        finally:
            reporting.cancel()


async def _report_progress(tool_name: str, context: Context[None, Any]) -> None:
    for seconds in count(PROGRESS_SECONDS, PROGRESS_SECONDS):
        await asyncio.sleep(PROGRESS_SECONDS)
        await context.report_progress(seconds, message=f"`{tool_name}` has run for {seconds} s")


server = PatientServer(
    "loop",
    instructions="Call `init`, then `next`. Do each step's prompt and answer with `record`, or with `score` where "
    "`validate` is true. Stop at `awaiting` or `terminal`, and show it to the person.",
    log_level="WARNING",
)


# Pydantic would drop an unknown key in silence.
with_config(ConfigDict(extra="forbid"))(Card)
GivenCard = Annotated[Card, WithJsonSchema(card_schema())]


def tool(function: Callable[P, object]) -> None:
    @wraps(function)
    def answering(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            reply = function(*args, **kwargs)
        except (LoopError, OSError) as error:
            raise ToolError(str(error)) from None
        text = json.dumps(reply, ensure_ascii=False, separators=(",", ":"))
        return safe_json(text).decode()

    # Text alone: a structured copy would double what the agent reads.
    server.tool(function.__name__.rstrip("_"), structured_output=False)(answering)


@tool
def check(worktree: str, graph: str | None = None, brick: str | None = None) -> object:
    """List the templates and bricks, or validate one template (name or file) or brick (file)."""
    catalog = Catalog(root_of(worktree) or worktree, folder=worktree)
    bricks = [brick] if brick else []
    _, reply = catalog.check(bricks, graph, Path(worktree))
    return reply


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
    propose: bool = False,
) -> object:
    """Start a loop. With new_worktree, give the reply's `worktree` to the other tools.

    With propose, a project whose settings name no test command gets one from its files, and its packages installed.
    """
    checks = {"test": test} if test else {}
    return Loop.init(
        worktree,
        title=title,
        requirement=requirement,
        graph=graph,
        preset=preset,
        contracts=contracts or (),
        checks=checks,
        worktree=new_worktree,
        propose=propose,
    )


@tool
def next_(worktree: str, advance: bool = True) -> object:
    """The step to do now."""
    return Loop(worktree).next(advance)


@tool
def record(
    worktree: str, step: str, outcome: str, note: str = "", card: GivenCard | None = None, advance: bool = True
) -> object:
    """Report a step's outcome, and get the next step."""
    return Loop(worktree).record(outcome, step=step, note=note, card=card, advance=advance)


@tool
def score(
    worktree: str,
    what: Literal["declared", "diff"] = "declared",
    card: GivenCard | None = None,
    advance: bool = True,
) -> object:
    """Score the card before a node changes files, or score and commit the unit's diff."""
    if what == "diff":
        return Loop(worktree).score_diff(advance=advance)
    return Loop(worktree).score_declared(card, advance)


@tool
def status(worktree: str) -> object:
    """Where the loop stands."""
    return Loop(worktree).status()
