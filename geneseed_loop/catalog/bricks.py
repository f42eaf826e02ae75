"""Reading one brick."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from geneseed_loop import hosts
from geneseed_loop.catalog import frontmatter
from geneseed_loop.catalog.documents import Invalid
from geneseed_loop.catalog.models import BrickFile
from geneseed_loop.catalog.validation import validate
from geneseed_loop.engine.errors import did_you_mean
from geneseed_loop.engine.graph import ERROR, Brick


class LoadedBrick(NamedTuple):
    front: BrickFile
    brick: Brick


def load(path: Path, name: str | None = None) -> LoadedBrick:
    """`name` is what the catalogue knows the file by."""
    document, body = frontmatter.read(path)
    front = validate(BrickFile, document)
    problems = [document.problem((key,), message) for key, message in _contradictions(front)]
    if name not in (None, front.name):
        problems.append(document.problem(("name",), f"must be `{name}`, as the file is named; or rename the file"))
    if not body:
        problems.append(document.problem((), "the brick has no prompt; write one below the frontmatter"))
    if problems:
        raise Invalid(problems)
    gate_on = []
    if front.gate:
        gate_on = front.gate_on or front.outcomes
    brick = Brick(
        name=front.name,
        effect=front.effect,
        outcomes=tuple(front.outcomes),
        prompt=body,
        agent=front.agent,
        skill=front.skill,
        gate_on=tuple(gate_on),
        check=front.check,
        expect_failure=front.expect_failure,
        repeat=front.repeat,
        context=tuple(front.context),
    )
    return LoadedBrick(front, brick)


def _contradictions(front: BrickFile) -> Iterator[tuple[str, str]]:
    outcomes = set(front.outcomes)
    if (front.agent is None) == (front.skill is None):
        yield "skill" if front.skill else "agent", "give exactly one of `agent` and `skill`"
    if not outcomes or len(outcomes) < len(front.outcomes):
        yield "outcomes", "list at least one outcome, and each once"
    if front.gate_on and not front.gate:
        yield "gateOn", "narrows a gate; add `gate: human`"
    for outcome in front.gate_on:
        if outcome not in (*outcomes, ERROR):
            yield "gateOn", f"`{outcome}` is not an outcome; {did_you_mean(outcome, front.outcomes)}"
    if front.check and not (outcomes >= {"pass", "fail"} or outcomes >= {"stable", "flaky"}):
        yield "check", "needs the outcomes `pass, fail` (or `stable, flaky`)"
    if front.check and front.check == front.expect_failure:
        yield "expectFailure", "one check cannot both pass and fail; remove this or `check`"
    if front.repeat and not front.check:
        yield "repeat", "repeats a check; add `check: NAME`"


def without_command(bricks: Iterable[Brick], commands: Collection[str]) -> list[str]:
    """A warning for each `context` that names none of the commands."""
    return [
        f"The brick `{brick.name}` names the context `{name}`, which has no command. Add one to `context` in loop.yaml."
        for brick in dict.fromkeys(bricks)
        for name in brick.context
        if name not in commands
    ]


def unavailable(brick: Brick, root: Path) -> str | None:
    """Why no host could follow this brick, if so."""
    if brick.skill is None:
        return None
    if any(Path(folder, brick.skill).is_dir() for folder in hosts.skill_folders(str(root))):
        return None
    return f"the skill `{brick.skill}` is in no host's skill folder; install it, or override `{brick.name}`"
