"""Work that has gone ahead of a verdict: writing its record in the rehearsal, and reading it in any loop that lands it.

Landing sends the recorded answers through the machine again, so every score, wait and trailer is the real loop's own.
Only what took a program's run is recalled, and only for the very tree and command that it was found for.
"""

import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from geneseed_loop.engine import trailers
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.events import SetAsideAhead
from geneseed_loop.engine.facts import (
    CleanRun,
    Need,
    NeedAssessment,
    NeedCheck,
    NeedCleanRun,
    NeedHiddenFiles,
    NeedReplay,
    Result,
)
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.happenings import Committed, DiffPassed, Happening
from geneseed_loop.engine.outlook import Milestone
from geneseed_loop.engine.state import State
from geneseed_loop.evidence import git_watch, preparation
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import set_aside
from geneseed_loop.git.branch import Branch
from geneseed_loop.git.by_products import comes_and_goes
from geneseed_loop.session.loop_file_keeper import LoopFileKeeper
from geneseed_loop.store import codec
from geneseed_loop.store.local_state import Ahead
from geneseed_loop.store.record import Answer, Found, Record, Said

RECALLED: dict[type[Need[Any]], Any] = {NeedCheck: Result, NeedCleanRun: CleanRun, NeedHiddenFiles: tuple[str, ...]}
# These depend on who has approved what, and so are found anew. The runs that they need are among the results' files.
FOUND_ANEW = (NeedReplay, NeedAssessment)


class DoesNotFit(Exception):
    pass


class WorkAhead:
    def __init__(self, scene: Scene, keeper: LoopFileKeeper, branch: Branch) -> None:
        self._scene = scene
        self._keeper = keeper
        self._branch = branch
        self.record = Record(scene.store)
        self._kept = f"refs/loop-keep/{self._ahead.loop}"  # until the real loop is closed

    @property
    def _ahead(self) -> Ahead:
        assert self._scene.local.ahead
        return self._scene.local.ahead

    @property
    def _next(self) -> int:
        """An answer has landed only once the loop has moved."""
        if self._ahead.sent_at == _turn(self._scene.state):
            return self._ahead.landed - 1
        return self._ahead.landed

    @property
    def has_more(self) -> bool:
        return self._next < len(self.record.answers) or self._next in self.record.unfinished

    def _begin_to_send(self, number: int) -> None:
        self._scene.local.ahead = self._ahead._replace(landed=number + 1, sent_at=_turn(self._scene.state))

    # Writing

    def note_answer(self, said: Said) -> None:
        """Before it is sent, so that a kill during its check costs no call."""
        scene = self._scene
        covered = PathSet(scene.worktree.bounds().write_set)
        hidden = [path for path in scene.snapshot.hidden if path in covered or not comes_and_goes(path)]
        files = self.record.keep_files(scene.git.root, hidden)
        tree = self.keep(scene.snapshot.tree)
        self._begin_to_send(len(self.record.answers))
        self.record.add(
            Answer(_question(scene.state), tree, type(said).__name__, json.dumps(codec.encode(said)), files)
        )

    def note_commit(self, before: State, happened: Sequence[Happening]) -> None:
        made = next((happening for happening in happened if isinstance(happening, Committed)), None)
        if made is None:
            return
        verified = trailers.parse(f"\n{made.trailers}").get(trailers.VERIFIED, "")
        state = self._scene.state
        passed = next(happening for happening in reversed(happened) if isinstance(happening, DiffPassed))
        commit = Milestone(
            kind="commit",
            answers=self._ahead.landed,
            iteration=before.iteration,
            tree=self.keep(state.unit.start),
            card=before.card,
            text=state.history[-1].intent,
            score=passed.score,
            findings=passed.findings,
            verified=tuple(filter(None, verified.split(","))),
        )
        self.record.add(commit)

    def keep(self, tree: str) -> str:
        if tree not in self.record.trees:
            set_aside.add_to_chain(self._scene.git, tree, f"{self._kept}/ahead")
        return tree

    # Facts

    def recall(self, need: Need[Any], find: Callable[[], Any]) -> Any:
        kind = RECALLED.get(type(need))
        if kind is None and not isinstance(need, FOUND_ANEW):
            return find()
        name = self._name_of(need)
        found = self.record.found.get(name)
        if found is None:
            return self._find_and_note(name, find, is_recalled=kind is not None)
        self.record.give_files(found.files, self._scene.files.tests)
        if kind is None:
            return find()
        self._scene.local.just_passed.clear()
        self._scene.local.feedback = found.feedback
        self._put_in_worktree(found.tree)
        if git_watch.has_commit_hook(self._scene):
            preparation.refresh(self._scene)
        return codec.decode(kind, json.loads(found.fact))

    def _name_of(self, need: Need[Any]) -> str:
        scene = self._scene
        asked = {} if isinstance(need, FOUND_ANEW) else vars(need)
        commands = (scene.local.checks, scene.local.final_checks, scene.local.preparation)
        place = (self._ahead.landed, scene.state.iteration, scene.state.position)
        return repr((type(need).__name__, asked, scene.snapshot.tree, place, commands))

    def _find_and_note(self, name: str, find: Callable[[], Any], is_recalled: bool) -> Any:
        if not self._ahead.rehearses:
            return find()
        scene = self._scene
        since = self.record.last_written
        fact = find()
        written = [entry.name for entry in os.scandir(scene.files.tests) if entry.stat().st_mtime_ns >= since]
        files = self.record.keep_files(scene.files.tests, written)
        encoded = json.dumps(codec.encode(fact)) if is_recalled else ""
        self.record.add(Found(name, encoded, self.keep(scene.snapshot.tree), scene.local.feedback, files))
        return fact

    # Landing

    def next_answer(self) -> Said | None:
        """For the node that is handed out, with its files put in place."""
        number = self._next
        was_cut_off = number < self._ahead.landed
        scene = self._scene
        is_untouched = was_cut_off or scene.snapshot.tree in (scene.state.unit.seen, *self.record.trees)
        if not is_untouched:
            raise DoesNotFit("the files have changed since")
        if number == len(self.record.answers):
            self._put_in_worktree(self.record.unfinished[number])
            if not self._ahead.rehearses:
                scene.local.ahead = None
            return None
        answer = self.record.answers[number]
        if answer.asked != _question(scene.state):
            raise DoesNotFit("the loop has taken another way")
        self._begin_to_send(number)
        self._keeper.save()
        try:
            self._put_in_worktree(answer.tree)
        except set_aside.FilesKeepChanging:
            self._put_in_worktree(scene.state.unit.seen)
            raise DoesNotFit("its files cannot be checked out here") from None
        if was_cut_off:  # perhaps between the files and the index
            self._branch.reset_index()
        self.record.give_files(answer.files, scene.git.root)
        scene.worktree.forget()
        return answer.event

    def _put_in_worktree(self, tree: str) -> None:
        scene = self._scene
        if scene.snapshot.tree != tree:
            set_aside.restore(scene.worktree, self._branch, tree, f"{self._kept}/landing", head=None)
            self._branch.reset_index()
            scene.worktree.forget()

    def end(self, reason: str, built_on: str) -> SetAsideAhead | None:
        """Saves what has not landed."""
        scene = self._scene
        if self._ahead.rehearses:
            raise LoopError(f"The work ahead cannot be taken up again, as {reason}.")
        saved = None
        if self.has_more:
            ref = f"refs/loop/{scene.state.slug}/{scene.state.id}-ahead-{self._ahead.record}"
            parents = (scene.git.head(), scene.git.resolve(f"{self._kept}/ahead"))
            set_aside.save(scene.git, self.record.newest_work, built_on, parents, ref)
            saved = SetAsideAhead(ref, reason)
        scene.local.ahead = None
        return saved


def _turn(state: State) -> str:
    return f"{state.step} {state.must_declare}"


def _question(state: State) -> str:
    """Unlike a step's id, this is the same however many waits have come before."""
    assert state.brick
    return f"{state.iteration} {state.brick.name} {state.must_declare} {state.unit.start} {state.unit.seen}"
