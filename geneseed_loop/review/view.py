"""A loop as it stood when it was read. This is all that the faces see of one."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from geneseed_loop import disk, replies
from geneseed_loop.engine import risk
from geneseed_loop.engine.state import Awaiting
from geneseed_loop.git.names import REHEARSAL_PREFIX
from geneseed_loop.review import status
from geneseed_loop.store import behind
from geneseed_loop.store.store import Store

if TYPE_CHECKING:
    from geneseed_loop.engine.outlook import Outlook
    from geneseed_loop.execute.job import Job, Role
    from geneseed_loop.protocol import Answered, LoopStatus
    from geneseed_loop.review.patch import Patch


class LoopView:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.state = store.state
        self.root = store.checkout.root
        self.in_own_worktree = store.checkout.is_linked
        self.files = store.files
        self.sandbox = store.local.sandbox
        self.settings_root = store.local.settings_root
        self.subfolder = store.local.subfolder

    @cached_property
    def _outlook(self) -> Outlook | None:
        """Read once, so that the diff that is shown is the one that the wait's id names."""
        return behind.outlook_of(self._store)

    def status(self) -> LoopStatus:
        return status.status(self._store, self._outlook)

    def has_moved_on(self) -> bool:
        """Whether the loop is at another step by now. This takes no lock, and does not look at LOOP.md."""
        if behind.is_called_off(self._store):
            return True
        now = Store(self._store.checkout, self._store.branch)
        return now.load() and now.state.step != self.state.step

    def went_with_a_rehearsal(self, path: str) -> bool:
        """Whether the path lay in the copy of a rehearsal other than this one."""
        return f"/{REHEARSAL_PREFIX}" in path and not path.startswith(f"{self.root}/")

    def waiting_patch(self) -> Patch:
        """What the verdict is about: the stray change, or else the unit's diff."""
        from geneseed_loop.review.patch import Patch
        from geneseed_loop.store import whole_findings

        wait = self.state.at
        assert isinstance(wait, Awaiting)
        wait = behind.with_its_diff(wait, self._outlook)
        old = self.state.unit.seen if wait.kind == "stray" else self._store.local.diff_base
        findings = whole_findings.of_tree(self._store.checkout, self.state.id, wait.tree)
        if risk.abridge(findings) != wait.findings:
            findings = wait.findings
        return Patch(self.root, old, wait.tree, findings, self.state.preset)

    def answer_to(self, wait_id: str) -> Answered | None:
        """The verdict that a wait has had on this machine."""
        given: list[Answered] = disk.entries(self.files.verdicts)
        return next((entry for entry in reversed(given) if replies.is_same_wait(entry["wait"], wait_id)), None)

    def unit_patch(self) -> Patch:
        from geneseed_loop.review.patch import Patch

        return Patch(self.root, self._store.local.diff_base, self.state.unit.seen)

    def job(self, role: Role, argv: tuple[str, ...], timeout: float, log: str) -> Job:
        """A program that is to run in the loop's worktree."""
        from geneseed_loop.store.jobs import job_in_worktree

        return job_in_worktree(self._store, role, argv, timeout, log)
