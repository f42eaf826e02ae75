"""The formats that people write. The JSON Schemas are generated from these types."""

import hashlib
import os
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator
from pydantic.alias_generators import to_camel

from geneseed_loop import hosts
from geneseed_loop.engine.risk import DEFAULT_PRESET, WEIGHTS, Policy, Preset
from geneseed_loop.engine.state import SUBJECT
from geneseed_loop.engine.text import comma_list
from geneseed_loop.signals.rules import all_rules

if TYPE_CHECKING:
    Action = str
    RuleName = str
    Host = str
else:
    Action = Literal[tuple(WEIGHTS)]
    RuleName = Literal[tuple(all_rules())]
    Host = Literal[hosts.names()]

KEBAB = r"^[a-z0-9]+(-[a-z0-9]+)*$"
WORD = r"^[^\s,|;&<>()$`'\x22\\/]+$"
TYPED = "^[^\u00a0]+$"
BRANCH_PART = r"^[A-Za-z0-9]+([._-][A-Za-z0-9]+)*$"
PATTERNS = {
    BRANCH_PART: "names a branch, so it takes only a to z and digits, joined by `-`, `_` or `.`",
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


def _as_list(value: object) -> object:
    if isinstance(value, str):
        return [value]
    return value


def _as_text(value: object) -> object:
    if isinstance(value, dict | list):
        raise ValueError("is not plain text to YAML, as it holds `: ` or starts with a symbol; put it in quotes")
    return value


# One text or several. Commas are part of the text.
Texts = Annotated[
    list[Annotated[Text, BeforeValidator(_as_text)]],
    BeforeValidator(_as_list, json_schema_input_type=list[str] | str),
]


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, defer_build=True)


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


class EdgeEntry(Model):
    source: Text = Field(alias="from")
    on: Text
    to: Text


class RingEntry(Model):
    name: Text
    nodes: list[Text] = Field(min_length=1)
    max: int = Field(ge=1, le=1000)
    iteration: bool = False


class Risk(Model):
    weights: dict[Action, Weight] = {}
    findings: dict[RuleName, Weight | Literal["off"]] = {}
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
    edges: list[EdgeEntry]
    loops: list[RingEntry]


class TimedCommand(Model):
    command: Line
    timeout: Seconds | None = None


class Widening(Model):
    """What is allowed beyond the sandbox's defaults."""

    write: Globs = Field([], description="Paths that may be written.")
    read: Globs = Field([], description="Paths of credentials that may be read.")
    variables: Words = Field([], description="Variables with credentials that are passed on; * stands for any text.")

    def resolved(self, root: str) -> Self:
        """With absolute paths. A relative one starts at `root`."""

        def absolute(paths: list[str]) -> list[str]:
            return [os.path.realpath(os.path.join(root, os.path.expanduser(path))) for path in paths]

        return self.model_copy(update={"write": absolute(self.write), "read": absolute(self.read)})


class Sandbox(Widening):
    """What is allowed beyond the sandbox's defaults, to every program of a loop."""

    git_hooks: bool = Field(True, description="Whether git's hooks run in the sandbox too.")


class Profile(Model):
    host: Host | None = None
    command: Line | None = Field(None, description="Any other agent, as for --agent-command.")
    model: Text | None = None
    args: list[str] = Field([], description="Further arguments for the host.")
    fallback: Text | None = Field(None, description="The profile that takes over in an outage.")
    sandbox: Widening = Field(default_factory=Widening.model_construct, description="For this profile alone.")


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
    preset: Preset = DEFAULT_PRESET
    rules: Texts = Field([], description="Sentences handed to every step.")
    deletion_threshold: int = Field(Policy().deletion_threshold, ge=0)
    checks: dict[Word, Line | TimedCommand] = {}
    check_timeout: Seconds = 900
    prepare: Line | TimedCommand | None = Field(None, description="Runs in a new worktree, and when due again.")
    prepare_reads: Globs | None = Field(None, description="Beside manifests, the only files that make `prepare` due.")
    worktree_include: Globs = Field([], description="Ignored files that a new worktree gets a copy of.")
    final_checks: Words | None = Field(None, description="The checks of the final proof; all general ones by default.")
    context: dict[Word, Line | TimedCommand] = Field({}, description="Commands that bricks may name.")
    subject: Text = SUBJECT
    push: Annotated[bool | Text, Field(union_mode="left_to_right")] = Field(False, description="Or a remote.")
    agent: Text | None = Field(None, description="The default profile of `loop run`.")
    profiles: dict[Word, Profile] = {}
    assign: dict[Text, Text | Assignment] = Field({}, description="From a brick or a role to a profile.")
    judges: dict[Text, Judges] = {}
    notify: Line | None = None
    sandbox: Sandbox = Field(default_factory=Sandbox.model_construct)

    @field_validator("subject")
    @classmethod
    def _has_known_fields(cls, subject: str) -> str:
        rest = subject
        for field in ("{slug}", "{n}", "{intent}"):
            rest = rest.replace(field, "")
        if "{" in rest or "}" in rest:
            raise ValueError("may hold only {slug}, {n} and {intent} in braces")
        return subject


class Manifest(Model):
    """bundle.yaml"""

    name: Name | None = Field(None, description="By default, the last part of its source.")
    description: Text | None = None
    needs: Texts = Field([], description="Other bundles, each as SOURCE[@REF].")
    rules: Texts = Field([], description="Sentences handed to every step.")


class Pin(Model):
    """What `loop bundle` writes beside the copy of a bundle."""

    source: Text
    ref: str
    commit: str | None  # a plain folder has none
    asked: bool  # by a person; otherwise it is here only while another needs it
    needs: dict[Name, Text]  # the source of each
    files: dict[str, str]  # the digest of each

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(sorted(self.files.items())).encode()).hexdigest()


class RunOptions(Model):
    """What the flags of `loop run` set, and so each task of a task file. A flag fills the field of its name."""

    base: Text | None = Field(None, description="The branch, tag or commit to start from.")
    preset: Preset | None = None
    contracts: Globs = Field([], description="Files that others rely on.")
    test: Line | None = Field(None, description="The command that runs the tests.")
    checks: dict[Word, Line] = Field({}, description="Any other check, as for --check.")
    agent: Text | None = Field(None, description="A profile.")
    agent_command: Line | None = Field(None, description="Any other agent.")
    model: Text | None = None
    max_calls: int | None = Field(None, ge=1)
    max_minutes: float | None = Field(None, gt=0)
    max_cost: float | None = Field(None, gt=0, description="In dollars.")
    node_timeout: Seconds | None = None
    ahead: int | None = Field(None, ge=0, description="Work on until this many waits are open.")
    no_sandbox: bool = Field(False, description="Give agents all your rights.")


class Task(RunOptions):
    name: Annotated[str, Field(pattern=BRANCH_PART, max_length=100, description="The branch is loop/<name>.")]
    template: Text = Field(description="A name, or a path from the task file's folder.")
    requirement: Text | None = None
    requirement_file: Text | None = Field(None, description="In place of it, a path from the task file's folder.")
    title: Text | None = None
    after: Words = Field([], description="The tasks from whose finished work it starts.")


class TaskFile(Model):
    """The backlog of `loop run --tasks`."""

    tasks: list[Task] = Field(min_length=1)
