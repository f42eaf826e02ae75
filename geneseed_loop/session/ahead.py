"""Work that has gone ahead of a verdict: writing its record in the rehearsal, and reading it in any loop that lands it.

Landing sends the recorded answers through the machine again, so every score, wait and trailer is the real loop's own.
Only what took a program's run is recalled, and only for the very tree and command that it was found for.
"""

import filecmp
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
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
from geneseed_loop.engine.text import first_few
from geneseed_loop.evidence import git_watch, preparation
from geneseed_loop.evidence.manifests import is_manifest
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import merging, set_aside
from geneseed_loop.git.branch import Branch
from geneseed_loop.git.by_products import INSTALLS, comes_and_goes
from geneseed_loop.git.locate import checkout_at, first_line
from geneseed_loop.session.loop_file_keeper import LoopFileKeeper
from geneseed_loop.store import codec
from geneseed_loop.store.local_state import Ahead
from geneseed_loop.store.record import Answer, Found, Record, Said, Unfinished, copy_files
from geneseed_loop.store.store import Store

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

    def _begin_to_send(self, number: int, onto: str) -> None:
        self._scene.local.ahead = self._ahead._replace(landed=number + 1, sent_at=_turn(self._scene.state), onto=onto)

    # Writing

    def note_answer(self, said: Said) -> None:
        """Before it is sent, so that a kill during its check costs no call."""
        scene = self._scene
        covered = PathSet(scene.worktree.bounds().write_set)
        hidden = [path for path in scene.snapshot.hidden if path in covered or not comes_and_goes(path)]
        files = self.record.keep_files(scene.git.root, hidden)
        before = self.keep(scene.state.unit.seen)
        tree = self.keep(scene.snapshot.tree)
        encoded = json.dumps(codec.encode(said))
        self._begin_to_send(len(self.record.answers), before)
        self.record.add(Answer(_question(scene.state), before, tree, type(said).__name__, encoded, files))

    def note_unfinished_call(self) -> None:
        """In the real loop: what its copy holds beyond the last answer, if there is a copy."""
        root = first_line(self._scene.files.rehearsal)
        with suppress(LoopError):  # it may be half made, or half removed
            store = Store(checkout_at(root))
            if not (store.load() and store.state.brick and store.local.ahead):
                return
            answers = len(self.record.answers)
            is_up_to_date = (store.local.ahead.record, store.local.ahead.landed) == (self._ahead.record, answers)
            before = store.state.unit.seen
            tree = Scene(store).snapshot.tree
            if is_up_to_date and tree != before and tree not in self.record.trees:
                self.record.add(Unfinished(answers, self.keep(before), self.keep(tree)))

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
        copy_files(self.record.place_of(found.files), self._scene.files.tests, self.record.files_in(found.files))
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

    @property
    def goes_on_in_this_iteration(self) -> bool:
        answers = self.record.answers[self._next :]
        return not answers or answers[0].asked.startswith(f"{self._scene.state.iteration} ")

    def next_answer(self) -> tuple[Said | None, list[str]]:
        """For the node that is handed out, with its files put in place. Also gives what could not be brought."""
        number = self._next
        was_cut_off = number < self._ahead.landed
        scene = self._scene
        onto = scene.snapshot.tree
        if was_cut_off:
            onto = self._ahead.onto
        elif onto in self.record.trees:  # and so holds nothing of a person's
            onto = scene.state.unit.seen
        if number == len(self.record.answers):
            self._carry(self.record.unfinished[number], onto)
            if not self._ahead.rehearses:
                scene.local.ahead = None
            return None, []
        answer = self.record.answers[number]
        if answer.asked != _question(scene.state):
            raise DoesNotFit("the loop has taken another way")
        self._begin_to_send(number, self.keep(onto) if onto != scene.state.unit.seen else onto)
        self._keeper.save()
        self._carry(answer, onto)
        if was_cut_off:  # perhaps between the files and the index
            self._branch.reset_index()
        return answer.event, [*self._give_ignored_files(number), *self._packages_lacking(answer)]

    def _carry(self, work: Answer | Unfinished, onto: str) -> None:
        tree = merging.carried(self._scene.git, work.before, work.tree, onto)
        if tree is None:
            raise DoesNotFit("it conflicts with what has been changed since")
        try:
            self._put_in_worktree(tree)
        except set_aside.FilesKeepChanging:
            self._put_in_worktree(onto)
            raise DoesNotFit("its files cannot be checked out here") from None

    def _give_ignored_files(self, number: int) -> Iterator[str]:
        """A file that the worktree has is replaced only if an earlier answer brought it, as it may be the person's."""
        scene = self._scene
        places = [self.record.place_of(answer.files) for answer in self.record.answers[: number + 1]]
        paths = self.record.files_in(self.record.answers[number].files)
        in_the_way = [path for path in paths if not _is_free_or_from(places, scene.git.root, path)]
        copy_files(places[-1], scene.git.root, set(paths).difference(in_the_way))
        copy_files(places[-1], scene.files.not_landed, in_the_way)
        if paths:
            scene.worktree.forget()
        if in_the_way:
            yield (
                f"work ahead changed ignored files, which stay as they were here: {first_few(in_the_way)}. "
                "Its versions are in `not-landed`, in the loop's folder of the git directory"
            )

    def _packages_lacking(self, answer: Answer) -> Iterator[str]:
        scene = self._scene
        has_an_install = any(os.path.basename(path) in INSTALLS for path in scene.snapshot.status.ignored)
        if has_an_install and not scene.local.preparation and answer.before != answer.tree:
            manifests = list(filter(is_manifest, scene.git.changed(answer.before, answer.tree)))
            if manifests:
                yield f"work ahead changed {first_few(manifests)}; with no `prepare`, install its packages here again"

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
        if git_watch.is_unchanged(scene):
            self.note_unfinished_call()
        saved = None
        if self.has_more:
            ref = f"refs/loop/{scene.state.slug}/{scene.state.id}-ahead-{self._ahead.record}"
            parents = (scene.git.head(), scene.git.resolve(f"{self._kept}/ahead"))
            set_aside.save(scene.git, self.record.newest_work, built_on, parents, ref)
            saved = SetAsideAhead(ref, reason)
        scene.local.ahead = None
        return saved


def _is_free_or_from(places: Sequence[str], root: str, path: str) -> bool:
    if not os.path.lexists(f"{root}/{path}"):
        return True
    return any(filecmp.cmpfiles(place, root, [path], shallow=False)[0] for place in places)


def _turn(state: State) -> str:
    return f"{state.step} {state.must_declare}"


def _question(state: State) -> str:
    """Unlike a step's id, this is the same however many waits have come before."""
    assert state.brick
    return f"{state.iteration} {state.brick.name} {state.must_declare}"
