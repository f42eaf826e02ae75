"""The type of every reply and event. Each is JSON as it stands, and docs/commands.md explains its keys.

An agent's calls import this module for the type checker alone, so it costs them no time.
"""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # before Python 3.12, pydantic takes no other

from geneseed_loop.engine.risk import Decision, Preset
from geneseed_loop.engine.state import NoteKind, Status, WaitKind


class Card(TypedDict):
    intent: str
    actions: list[str]
    writeSet: list[str]


class Finding(TypedDict):
    rule: str
    reason: str
    files: list[str]
    line: int | None
    action: str | None
    score: float
    covered: bool


class Resting(TypedDict):
    kind: str  # commit, wait or end
    iteration: int
    text: str


class Ahead(TypedDict):
    """A wait's place among those of a night, and what was built on it."""

    number: int
    of: int
    withDiff: bool  # the card comes with the diff that it led to
    rests: list[Resting]


class Awaiting(TypedDict):
    kind: WaitKind
    id: str
    iteration: int
    reason: str
    node: NotRequired[str]
    outcome: NotRequired[str]
    card: NotRequired[Card]
    score: NotRequired[float]
    reasons: NotRequired[list[str]]
    findings: NotRequired[list[Finding]]
    verdicts: dict[str, str]
    personRuns: str
    output: NotRequired[str]
    ahead: NotRequired[Ahead]


class ToReview(TypedDict):
    iteration: int
    intent: str
    score: NotRequired[float]


class SetAside(TypedDict):
    iteration: int
    reason: str
    ref: str
    restore: NotRequired[str]


class FinalProof(TypedDict):
    passed: list[str]
    knownFailures: str
    lacking: list[str]
    text: str


class Summary(TypedDict):
    iterations: int
    review: list[ToReview]
    notes: list[str]
    setAside: list[SetAside]
    finalProof: NotRequired[FinalProof]


class Event(TypedDict, total=False):
    """What one event of the machine led to. `events` lists these."""

    step: str
    verdict: str
    repeated: bool
    outcome: str
    check: str
    result: str
    stillRed: list[str]
    knownFailures: str
    finalProof: FinalProof
    refused: str
    score: float
    preset: Preset
    threshold: list[float]
    decision: Decision
    reasons: list[str]
    findings: list[Finding]
    empty: bool
    commit: bool
    message_file: str
    committed: str
    iteration: int
    trailers: str
    setAside: str
    landed: list[str]  # the commits of work that had gone ahead
    setAsideAhead: str
    merged: str  # the commit of the base branch
    conflicts: list[str]
    stale: bool
    dropped: bool
    resumed: bool
    pushed: bool
    pushError: str


class Reply(Event, total=False):
    """From the commands that walk a loop: an event with the position, or all that `next` hands out."""

    # The position is one of these five.
    node: str
    verify: bool
    awaiting: Awaiting
    stopped: str
    done: bool
    # From `next`, and with `--advance`
    effect: Literal["read", "mutate"]
    agent: str | None
    skill: str | None
    outcomes: list[str]
    requirement: str
    prompt: str
    card: Card | None
    notes: list[str]
    base: str
    validate: bool
    report: str
    first: str
    aboutCards: str  # where a card is asked for
    wholeDiff: str  # for a node that reviews with no diff of its own: a command that shows all the work
    passed: list[str]  # for a read node: the checks that the engine has seen pass on these files
    rules: list[str]
    lookAt: list[str]  # for a node that reviews: the diff's findings, and what its tests do not show
    checks: dict[str, str]
    run: str
    terminal: str
    reason: str
    summary: Summary
    personRuns: str
    output: str
    events: list[Event]


class Started(TypedDict):
    file: str
    graph: str
    preset: Preset
    status: Status
    branch: str
    worktree: NotRequired[str]
    warnings: list[str]


class Noted(TypedDict):
    noted: str  # as the agent will get it


class Retuned(TypedDict):
    preset: Preset
    threshold: list[float]


SyncResult = Literal["up to date", "later", "merged"]


class Synced(TypedDict):
    result: SyncResult
    events: list[Event]
    status: Status
    fetchError: str | None


class Rewound(TypedDict):
    rewound: int
    node: str
    setAside: str | None
    warning: NotRequired[str]


class Repaired(TypedDict):
    repaired: bool
    file: str


class Closed(TypedDict):
    closed: bool
    branch: str
    summary: Summary
    uncommitted: list[str]
    onlyHere: NotRequired[list[str]]  # what else would go with the worktree
    unscored: NotRequired[bool]
    pushed: NotRequired[bool]
    pushError: NotRequired[str]


class ShippedCommit(TypedDict):
    commit: str
    subject: str
    verified: str | None


class PullRequest(TypedDict):
    number: int
    url: str
    opened: bool  # or else it was updated


class Shipped(TypedDict):
    branch: str
    base: str  # the base branch's commit, against which the loop was audited
    commits: list[ShippedCommit]
    rewritten: bool  # it is no fast-forward of what the branch had
    warnings: list[str]
    pullRequest: NotRequired[PullRequest]


class Spent(TypedDict):
    """Tokens are None until a call reports some. The cost is None once a call has reported none."""

    calls: int
    tokensIn: int | None
    tokensOut: int | None
    cost: float | None
    knownCost: float  # of the calls that reported one
    unpricedCalls: int
    seconds: float


Activity = Literal["working", "paused", "budget", "no runner"]


class Work(TypedDict):
    """Whether anyone is at work on a loop. That is apart from its status: one that waits may be worked ahead."""

    activity: Activity | None
    doing: str  # the same in words
    pausedUntil: str | None
    spent: Spent | None  # under `loop run`


class Sighting(TypedDict):
    """One line of `watch`."""

    kind: Literal["standing", "began", "words", "tool", "output", "skipped"]
    source: str
    text: str


class Overview(Work):
    title: str
    status: Status
    where: str
    next: str
    iteration: int
    ceiling: int
    graph: str
    branch: str
    worktree: str


class Listed(Overview):
    id: str
    checkedOut: bool  # whether `worktree` is on its branch, and so takes commands for it
    laterWaits: list[Resting]  # those that work ahead has met


class Answered(TypedDict):
    """A verdict that was given, and what came of it."""

    wait: str
    verdict: str
    by: str
    event: Event
    failedAgain: bool  # what was tried again
    where: str  # the loop then stood


class Ring(TypedDict):
    name: str
    nodes: tuple[str, ...]
    max: int
    iteration: bool


class Budget(TypedDict):
    used: int
    of: int


class Note(TypedDict):
    iteration: int
    source: str
    kind: NoteKind
    text: str


class LoopStatus(Overview):
    requirement: str
    node: str | None
    preset: Preset
    threshold: list[float]
    rings: list[Ring]
    budgets: dict[str, Budget]
    card: Card | None
    declared: float
    checks: dict[str, str]
    output: str
    notes: list[Note]
    awaiting: Awaiting | None
    review: list[ToReview]


class Iteration(TypedDict):
    """The keys that may be absent come with a commit."""

    iteration: int
    intent: str
    decision: str | None
    commit: str | None
    declared: NotRequired[float]
    actual: NotRequired[float]
    tests: NotRequired[str | None]
    verified: NotRequired[str | None]
    claimed: NotRequired[bool]  # `tests` is only the agent's word
    knownFailures: NotRequired[str | None]
    reproduced: NotRequired[str | None]
    approved: NotRequired[str | None]
    base: NotRequired[str]
    why: NotRequired[list[str]]  # what made it more than silent
    unseen: NotRequired[bool]  # it blocked, and no person saw its diff
    granted: NotRequired[list[str]]
    redTests: NotRequired[str]
    stillRed: NotRequired[bool]  # what it reproduced


class Round(TypedDict):
    iteration: int
    note: str


LogOutcome = Literal["done", "stopped", "awaiting", "running", "unknown"]


class Log(TypedDict):
    title: str
    requirement: str
    branch: str
    iterations: list[Iteration]
    finalProof: FinalProof | None
    review: list[ToReview]
    setAside: list[SetAside]
    outcome: LogOutcome
    reason: str  # why it stopped or waits
    changedSinceProof: bool
    rounds: list[Round]
    lastNotes: list[Note]  # an agent's, at the end of each round
    notes: list[Note]  # the other notes of agents and people, as far as the loop keeps them
    spent: Spent | None
    files: str | None  # the folder with its whole notes and its logs
    earlier: list["Log"]  # the loops that were on this branch before it, oldest first


class Cleaned(TypedDict):
    branch: str
    worktree: str
    removed: bool
    reasons: list[str]  # for which it stays; a dry run removes none, and gives none for one that would go


class RangeScore(TypedDict):
    score: float
    decision: Decision
    reasons: list[str]
    findings: list[Finding]


class AuditEntry(TypedDict):
    commit: str
    subject: str
    message: str
    file: NotRequired[str]
    line: NotRequired[int | None]


class Audit(TypedDict):
    ok: bool
    range: str
    commits: int
    shipped: NotRequired[int]  # the commits of a shipped branch, which stand for those of the loop
    problems: list[AuditEntry]
    notices: list[AuditEntry]


# The catalogue


class ListedBrick(TypedDict):
    """The keys that its frontmatter sets, and where it stands in the catalogue."""

    name: str
    description: str
    effect: Literal["read", "mutate"]
    agent: NotRequired[str]
    skill: NotRequired[str]
    outcomes: list[str]
    gate: NotRequired[Literal["human"]]
    gateOn: NotRequired[list[str]]
    check: NotRequired[str]
    repeat: NotRequired[int]
    expectFailure: NotRequired[str]
    context: NotRequired[list[str]]
    origin: str
    available: bool
    reason: str | None


class Override(TypedDict):
    kind: Literal["brick", "template"]
    name: str
    origin: str
    overrides: list[str]


class ListedBundle(TypedDict):
    name: str
    origin: str
    source: str
    version: str
    needs: list[str]
    bricks: NotRequired[list[str]]  # from `check`: those that nothing overrides
    templates: NotRequired[list[str]]
    edited: NotRequired[list[str]]  # from `bundle list`


# A version is None where the bundle was added or removed.
BundleChange = TypedDict("BundleChange", {"name": str, "folder": str, "from": str | None, "to": str | None})


class BundleChanges(TypedDict):
    changes: list[BundleChange]
    warnings: list[str]


class CatalogCheck(TypedDict):
    """From `check`. The keys that may be absent come when the whole catalogue is checked."""

    ok: bool
    problems: list[str]
    templates: NotRequired[list[str]]
    descriptions: NotRequired[dict[str, str]]
    bricks: NotRequired[list[ListedBrick]]
    overridden: NotRequired[list[Override]]
    bundles: NotRequired[list[ListedBundle]]  # where there are any
    warnings: NotRequired[list[str]]  # likewise, whatever is checked


# Setup and doctor


class FileEdit(TypedDict):
    file: str
    action: Literal["create", "update", "remove"]


class Setup(TypedDict):
    hosts: list[str]
    changes: list[FileEdit]
    notes: list[str]


class Diagnosis(TypedDict):
    name: str
    ok: bool
    detail: str
    remedy: str | None


class Doctor(TypedDict):
    ok: bool
    checks: list[Diagnosis]


class GateOpinion(TypedDict):
    decision: Literal["allow", "ask", "deny", "pass"]
    reason: str


# The runner

RunOutcome = Literal["done", "waiting", "stopped", "budget", "error"]


class RunEnding(TypedDict):
    """All that is reported of a run that failed before it began, or whose loop cannot be read."""

    outcome: RunOutcome
    reason: str


class RunReport(RunEnding, Spent):
    title: str
    branch: str
    worktree: str
    commits: list[str]
    byNode: dict[str, Spent]
    byModel: dict[str, Spent]
    lastNotes: list[Note]
    ahead: Ahead | None


TaskState = Literal[RunOutcome, "queued", "working", "paused", "held"]


class TaskReport(TypedDict):
    name: str
    state: TaskState
    reason: str
    branch: str
    worktree: str | None
    warnings: list[str]
    lastNotes: list[Note]
    spent: Spent | None


TaskStage = Literal["ready", "held", "begun", "elsewhere", "done", "error"]


class ListedTask(TypedDict):
    name: str
    stage: TaskStage
    reason: str


class TaskListing(TypedDict):
    ok: bool
    ready: list[str]
    tasks: list[ListedTask]


class BacklogReport(RunEnding, Spent):
    counts: dict[TaskState, int]
    tasks: list[TaskReport]
    byModel: dict[str, Spent]
