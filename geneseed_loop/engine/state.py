"""Where a loop stands. Only `machine` changes it.

This is the state block of LOOP.md, so its field names are a stored format.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from geneseed_loop.engine.card import Card
from geneseed_loop.engine.graph import Brick, Graph
from geneseed_loop.engine.risk import Finding, Policy, Preset

FORMAT = 1
SUBJECT = "loop({slug}): iteration {n} — {intent}"
EMPTY = "no changes"  # the decision on a unit that made no commit
Status = Literal["running", "awaiting", "stopped", "done", "closed"]
# A "finding" is what a node reported. The word is stored, and has nothing to do with a rule's `Finding`.
NoteKind = Literal["plan", "person", "finding"]
WaitKind = Literal["declared", "actual", "gate", "stray", "error", "git"]


class At(NamedTuple):
    """A node is handed out."""

    node: str
    phase: Literal["node"] = "node"


class Verify(NamedTuple):
    """The unit is complete, and its diff is to be scored. `then` is the head or `$close`."""

    then: str
    phase: Literal["verify"] = "verify"


class Awaiting(NamedTuple):
    """A person must give a verdict on this tree."""

    kind: WaitKind
    reason: str
    tree: str
    at: At | Verify
    outcome: str | None = None
    score: float | None = None
    findings: tuple[Finding, ...] = ()
    phase: Literal["awaiting"] = "awaiting"


class Stopped(NamedTuple):
    reason: str
    resume: At | Verify | Awaiting
    phase: Literal["stopped"] = "stopped"


class Done(NamedTuple):
    """The graph reached `$close` (done), or a person has removed LOOP.md (closed)."""

    phase: Literal["done", "closed"] = "done"


Phase = At | Verify | Awaiting | Stopped | Done


class Claim(NamedTuple):
    """A card of this unit. A later card keeps the tree it met: it does not cover earlier changes."""

    card: Card
    tree: str | None
    standing: Literal["new", "scored", "approved"] = "new"


class Proof(NamedTuple):
    """The newest run of one check in this unit."""

    node: str
    tree: str
    passed: bool
    known_failures: int = 0
    still_red: bool = False
    weakened: tuple[Finding, ...] = ()
    known: str = ""  # the names of the known failures

    def is_green_on(self, tree: str) -> bool:
        return self.tree == tree and not self.still_red


class Debt(NamedTuple):
    """A check that was proven red, and must be green before `$close`; by test, where there is a report."""

    check: str
    tests: tuple[str, ...] = ()
    tree: str = ""  # on which it was proven red
    iteration: int = 0  # in which


class FinalProof(NamedTuple):
    """What a clean checkout of the finished work showed."""

    passed: tuple[str, ...] = ()
    known: str = ""  # the names of the known failures
    lacking: tuple[str, ...] = ()  # for each check that has no such proof, why
    counted: str = ""  # how many tests passed and were skipped, for each check that tells

    def __str__(self) -> str:
        sentences = []
        if self.passed:
            sentences.append(f"Final proof: {', '.join(self.passed)} passed in a clean checkout.")
        if self.known:
            sentences.append(f"Known failures: {self.known}.")
        sentences += (f"No final proof: {reason}." for reason in self.lacking)
        return " ".join(sentences)


class Note(NamedTuple):
    iteration: int
    source: str
    kind: NoteKind
    text: str
    failure_at: str = ""  # the node whose failure it tells of. It holds until that node reports again.


class Row(NamedTuple):
    """A finished unit. By `trees`, `patch` and `seal` an audit tells whether its commit was changed."""

    iteration: int
    intent: str
    decision: str
    declared: float = 0.0
    actual: float = 0.0
    tests: str = "n/a"
    trees: str = ""
    patch: str = ""
    seal: str = ""
    unseen: bool = False  # it blocked, and a person saw only its card
    known: str = ""  # the names of the known failures
    edition: int = 1  # of the rules that scored it
    granted: tuple[str, ...] = ()  # the grants without which it would have waited
    why: tuple[str, ...] = ()  # what made it more than silent, riskiest first
    red: str = ""  # the names of the tests that it proved red

    @property
    def has_commit(self) -> bool:
        return bool(self.trees)

    @property
    def start(self) -> str:
        return self.trees.partition("..")[0]

    def ends_on(self, tree: str) -> bool:
        end = self.trees.partition("..")[2]
        return bool(end) and tree.startswith(end)


class Remark(NamedTuple):
    """Something to review that is not a commit, or work that was set aside under `ref`."""

    iteration: int
    text: str
    ref: str | None = None


class Round(NamedTuple):
    """A person has reopened the loop."""

    iteration: int  # its first
    note: str


@dataclass(eq=False, repr=False)
class Unit:
    """The work since the last commit. A tree here is the worktree's content without LOOP.md."""

    start: str  # the tree of its base
    seen: str  # the newest tree that the engine has accounted for
    bricks: tuple[str, ...] = ()  # the nodes that have reported
    noted: tuple[str, ...] = ()  # those of them whose newest report came with a note
    entries: dict[str, int] = field(default_factory=dict)  # what each node has used of its budget
    claims: tuple[Claim, ...] = ()
    proofs: dict[str, Proof] = field(default_factory=dict)
    debts: tuple[Debt, ...] = ()
    gates: tuple[str, ...] = ()
    tests: str = "n/a"
    last_mutate: str | None = None
    refusals: int = 0
    hook_refusals: int = 0
    amendments: int = 0
    approver: str = ""
    approved_tree: str | None = None
    unhooked_tree: str | None = None  # the tree that a person let past the commit hooks
    look_at: tuple[str, ...] = ()  # for the node that reviews
    merged: str = ""  # the commit of the base branch that its start has taken in
    taken_in: str = ""  # the intent of a unit that begins with a merge, or with a person's work
    by_hand: str = ""  # the tree as that person left it


@dataclass(eq=False, repr=False)
class State:
    """Members are replaced, never changed in place, so a shallow copy is a separate state."""

    preset: Preset
    contracts: tuple[str, ...]
    id: str
    title: str
    slug: str
    branch: str
    requirement: str
    at: Phase
    iteration: int
    ceiling: int
    unit: Unit
    graph: Graph
    policy: Policy
    checks: tuple[str, ...] = ()  # those that have a command, and so are run by the engine
    subject: str = SUBJECT
    base_branch: str = ""  # the one that the loop was started from, if it is known
    untried: bool = False  # the tests have yet to be tried, before any work
    started_green: bool = False
    disproven_tree: str = ""  # the newest tree that failed the final proof
    final_proof: FinalProof | None = None
    unfinished: str = ""  # once it is closed: why it had stopped, if it was not done
    serial: int = 1
    splits: int = 0  # attempts at this iteration that were set aside
    idle: int = 0  # iterations in a row that were to change something and did not
    debts: tuple[Debt, ...] = ()
    remarks: tuple[Remark, ...] = ()
    notes: tuple[Note, ...] = ()
    history: tuple[Row, ...] = ()
    rounds: tuple[Round, ...] = ()
    grants: dict[str, str] = field(default_factory=dict)  # who approved an action or a rule for the rest of the loop
    merged: str = ""  # the newest commit of the base branch that was taken in
    conflicts: tuple[str, ...] = ()  # the files of the open unit's merge that git could not merge

    @property
    def status(self) -> Status:
        if isinstance(self.at, At | Verify):
            return "running"
        return self.at.phase

    @property
    def position(self) -> At | Verify | None:
        """Where the walk is, or will go on from."""
        at = self.at
        if isinstance(at, Stopped):
            at = at.resume
        if isinstance(at, Awaiting):
            return at.at
        if isinstance(at, Done):
            return None
        return at

    @property
    def brick(self) -> Brick | None:
        """That of the node that is handed out."""
        if isinstance(self.at, At):
            return self.graph.bricks[self.at.node]
        return None

    @property
    def step(self) -> str:
        """Names the node that is handed out, or the wait. No name comes twice."""
        if isinstance(self.at, At):
            return f"{self.serial}-{self.at.node}"
        return f"{self.serial}-{self.at.phase}"

    @property
    def aside_ref(self) -> str:
        """Where work that is set aside now is saved."""
        return f"refs/loop/{self.slug}/{self.id}-{self.serial}"

    @property
    def card(self) -> Card | None:
        if not self.unit.claims:
            return None
        return self.unit.claims[-1].card

    @property
    def declared(self) -> float:
        return max((claim.card.score(self.policy) for claim in self.unit.claims), default=0.0)

    @property
    def main_check(self) -> str | None:
        """The one that runs the tests, if it has a command."""
        test_node = self.graph.bricks.get("test")
        for check in (test_node and test_node.check, "test"):
            if check in self.checks:
                return check
        return None

    @property
    def has_commits(self) -> bool:
        return any(row.has_commit for row in self.history)

    @property
    def past_ceiling(self) -> bool:
        return self.iteration > self.ceiling

    @property
    def between_units(self) -> bool:
        return isinstance(self.position, At) and not self.unit.bricks and not self.card

    @property
    def can_begin_a_unit(self) -> bool:
        """One that no card asks for."""
        if self.status == "done":
            return True
        return self.at == At(self.graph.head) and self.between_units and not self.untried

    @property
    def must_declare(self) -> bool:
        """A mutate node is handed out, and its card is missing or not yet scored."""
        if not (self.brick and self.brick.mutates):
            return False
        return not self.unit.claims or self.unit.claims[-1].standing == "new"

    @property
    def wants_card(self) -> bool:
        """The node that is handed out chooses the iteration's work, so its way forward comes with a card."""
        if self.brick is None or self.brick.check:
            return False
        if self.card or self.iteration == 0:
            return False
        return self.graph.leads_to_changes(self.brick.name)

    @property
    def engine_runs_node(self) -> bool:
        """A read node is handed out that a check decides, so it needs no agent."""
        if self.brick is None or self.brick.mutates:
            return False
        return self.brick.check in self.checks
