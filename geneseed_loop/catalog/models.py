"""The formats that people write. The JSON Schemas are generated from these types."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic.alias_generators import to_camel

from geneseed_loop.catalog.documents import Document, Invalid, Problem
from geneseed_loop.engine.errors import did_you_mean
from geneseed_loop.engine.graph_rules import Place
from geneseed_loop.engine.risk import RULES, WEIGHTS, Preset
from geneseed_loop.engine.state import SUBJECT
from geneseed_loop.engine.text import comma_list

if TYPE_CHECKING:
    Action = str
    Rule = str
else:
    Action, Rule = Literal[tuple(WEIGHTS)], Literal[tuple(RULES)]

KEBAB = r"^[a-z0-9]+(-[a-z0-9]+)*$"
WORD = r"^[^\s,|;&<>()$`'\x22\\/]+$"
TYPED = "^[^\u00a0]+$"
PATTERNS = {
    KEBAB: "must be kebab-case, like `my-name`",
    WORD: "must be one word; separate several with commas",
    TYPED: "holds a no-break space, as pasted text often does; type the command again",
}
Name = Annotated[str, Field(pattern=KEBAB, max_length=100)]
Word = Annotated[str, Field(pattern=WORD, max_length=100)]
Text = Annotated[str, Field(min_length=1)]
Line = Annotated[str, Field(pattern=TYPED)]
Weight = Annotated[float, Field(ge=0, le=1)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_commas = BeforeValidator(
    lambda value: comma_list(value) if isinstance(value, str) else value,
    json_schema_input_type=list[str] | str,
)
Words = Annotated[list[Word], _commas]
Globs = Annotated[list[Text], _commas]
Host = Literal["claude", "codex", "gemini", "opencode", "pi"]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, defer_build=True)


M = TypeVar("M", bound=Model)


class BrickFile(Model):
    """The frontmatter of a brick."""

    name: Name
    description: Text
    effect: Literal["read", "mutate"]
    agent: Text | None = Field(None, description="A role to dispatch.")
    skill: Text | None = Field(None, description="A skill to follow.")
    outcomes: Words
    gate: Literal["human"] | None = Field(None, description="Hold the transition for a person.")
    gate_on: Words = Field([], description="The outcomes that the gate holds; all by default.")
    check: Word | None = Field(None, description="The check that decides the outcome.")
    repeat: int | None = Field(None, ge=1, le=1000, description="Run the check this often, by exit status.")
    expect_failure: Word | None = Field(None, description="The check that must fail for the first outcome.")
    context: Words = Field([], description="Project commands whose output joins the prompt.")


class Edge(Model):
    source: Text = Field(alias="from")
    on: Text
    to: Text


class Ring(Model):
    name: Text
    nodes: list[Text] = Field(min_length=1)
    max: int = Field(ge=1, le=1000)
    iteration: bool = False


class Risk(Model):
    weights: dict[Action, Weight] = {}
    findings: dict[Rule, Weight | Literal["off"]] = {}
    contracts: list[Text] = []
    ignore_deletions: list[Text] | None = None


class Template(Risk):
    """A graph of bricks."""

    json_schema: str | None = Field(None, alias="$schema")
    name: Text
    description: str
    category: str | None = None
    rules: list[Text] = Field([], description="Sentences handed to every node.")
    nodes: list[Text] = Field(min_length=1)
    start: Text
    edges: list[Edge]
    loops: list[Ring]


class Command(Model):
    command: Line
    timeout: Seconds | None = None


class Profile(Model):
    host: Host | None = None
    command: Line | None = Field(None, description="Any other agent, as for --agent-command.")
    model: Text | None = None
    args: list[str] = Field([], description="Further arguments for the host.")
    fallback: Text | None = Field(None, description="The profile that takes over in an outage.")


class Assignment(Model):
    profile: Text
    model: Text | None = None


class Judges(Model):
    profiles: Annotated[list[Text], _commas, Field(min_length=1)]
    quorum: int | None = Field(None, ge=1, description="Votes for the first outcome; all by default.")


class Settings(Risk):
    """loop.yaml"""

    contracts: Globs = []
    ignore_deletions: Globs | None = None
    preset: Preset = "balanced"
    deletion_threshold: int = Field(20, ge=0)
    checks: dict[Word, Line | Command] = {}
    check_timeout: Seconds = 900
    prepare: Line | Command | None = Field(None, description="Runs once in a new worktree.")
    context: dict[Word, Line | Command] = Field({}, description="Commands that bricks may name.")
    subject: Text = SUBJECT
    push: Annotated[bool | Text, Field(union_mode="left_to_right")] = Field(False, description="Or a remote.")
    agent: Text | None = Field(None, description="The default profile of `loop run`.")
    profiles: dict[Word, Profile] = {}
    assign: dict[Text, Text | Assignment] = Field({}, description="From a brick or a role to a profile.")
    judges: dict[Text, Judges] = {}
    notify: Line | None = None

    @field_validator("subject")
    @classmethod
    def _has_known_fields(cls, subject: str) -> str:
        if {"{", "}"} & set(subject.replace("{slug}", "").replace("{n}", "").replace("{intent}", "")):
            raise ValueError("may hold only {slug}, {n} and {intent} in braces")
        return subject


def validate(model: type[M], document: Document) -> M:
    try:
        return model.model_validate(document.data)
    except ValidationError as error:
        schema = model.model_json_schema()
        problems: dict[Place, Problem] = {}
        for detail in error.errors():
            place = _place_in(document.data, detail["loc"], detail["type"] == "missing")
            problems.setdefault(place, document.problem(place, _explain(detail, schema, place)))
        # A union reports once for each member; the deepest report is about what was meant.
        outer = {place[:n] for place in problems for n in range(len(place))}
        raise Invalid(problem for place, problem in problems.items() if place not in outer) from None


def _place_in(data: Any, location: Place, missing: bool) -> Place:
    """A pydantic location without the names of union members."""
    place: list[str | int] = []
    for part in location:
        if (isinstance(data, dict) and part in data) or (isinstance(data, list) and isinstance(part, int)):
            data = data[part]  # type: ignore[index]
            place.append(part)
    return (*place, location[-1]) if missing else tuple(place)


def _explain(detail: Any, schema: dict[str, Any], place: Place) -> str:
    if detail["type"] == "extra_forbidden" or (detail["type"], detail["loc"][-1:]) == (
        "literal_error",
        ("[key]",),
    ):
        return unknown_key(schema, place)
    if detail["type"] == "literal_error":
        choices = detail["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"`{detail['input']}` is not known; {did_you_mean(str(detail['input']), choices)}"
    if detail["type"] == "string_pattern_mismatch":
        return f"`{detail['input']}` {PATTERNS[detail['ctx']['pattern']]}"
    if detail["input"] is None:
        return "is empty; give it a value, or remove it"
    plain = {"missing": "is required; add it", "model_type": "expected `key: value` lines"}
    return str(plain.get(detail["type"]) or detail["msg"].removeprefix("Value error, "))


def unknown_key(schema: dict[str, Any], place: Place) -> str:
    def resolve(part: dict[str, Any]) -> dict[str, Any]:
        part = max(part.get("anyOf", [part]), key=lambda member: "$ref" in member)
        return dict(schema["$defs"][part["$ref"].rpartition("/")[2]] if "$ref" in part else part)

    holder = schema
    for part in place[:-1]:
        any_key = holder.get("items") or holder.get("additionalProperties")
        holder = resolve(holder.get("properties", {}).get(part) or any_key or holder["patternProperties"][WORD])
    keys = list(holder.get("properties") or holder["propertyNames"]["enum"])
    return f"unknown key `{place[-1]}`: {did_you_mean(str(place[-1]), keys)}"
