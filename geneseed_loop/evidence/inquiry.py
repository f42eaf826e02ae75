"""The facts found out for one event. `NeedSomeFact` is answered by `find` in the module `some_fact`."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, cast

from geneseed_loop.engine.facts import Fact, Facts, Need, NeedCheck, NeedTree, Result
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.evidence.scene import Scene

Recall = Callable[[Need[Any], Callable[[], Any]], Any]  # gives a fact that is known already, or has it found


def module_for(kind: type[Need[Any]]) -> str:
    words = re.findall("[A-Z][a-z]*", kind.__name__.removeprefix("Need"))
    return f"geneseed_loop.evidence.{'_'.join(words).lower()}"


def find(need: Need[Fact], scene: Scene) -> Fact:
    module = import_module(module_for(type(need)))
    return cast(Fact, module.find(need, scene))


class Inquiry:
    def __init__(self, scene: Scene, recall: Recall = lambda need, find: find()) -> None:
        self._scene = scene
        self._recall = recall
        self._known: dict[Need[Any], object] = {}
        self._files_have_changed = False
        self.facts = Facts(self._known)

    def learn(self, need: Need[Any]) -> None:
        if isinstance(need, NeedCheck):
            self._known[need] = self._check(need)
        else:
            self._known[need] = self._recall(need, partial(find, need, self._scene))

    def _check(self, need: NeedCheck) -> Result:
        """A result holds for one tree. Where the run itself changed that, it is repeated once."""
        before = self.facts[NeedTree()]
        result: Result = self._recall(need, partial(self._prepare_and_run, need))
        after = self._scene.snapshot.tree
        if after == before:
            return result
        for outdated in [known for known in self._known if not known.outlasts_changes]:
            del self._known[outdated]
        self._known[NeedTree()] = after
        if not self._files_have_changed:
            self._files_have_changed = True
            return self._check(need)
        changed = one_line(first_few(self._scene.git.changed(before, after)))
        return Result("error", f"{changed} changed again while the check `{need.check}` ran")

    def _prepare_and_run(self, need: NeedCheck) -> Result:
        scene = self._scene
        if scene.local.preparation:
            from geneseed_loop.evidence import preparation

            failure = preparation.refresh(scene)
            if failure:
                scene.local.feedback = failure
                return Result("fail", "`prepare` fails", trouble="crashed", still_red=True)
        return find(need, scene)
