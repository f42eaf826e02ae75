"""Noticing a change to git's hooks or settings before git gets to run any of it."""

import json

from geneseed_loop import disk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few, one_line
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git import set_up
from geneseed_loop.git.set_up import SetUp

NAME = "user.name"


class GitChanged(LoopError):
    def __init__(self, changes: list[str]) -> None:
        self.what = one_line(first_few(changes, 10), 400)
        super().__init__(f"Git's own set-up has changed: {self.what}. `loop next --advance` asks for a verdict on it.")


def _accepted(scene: Scene) -> SetUp | None:
    stored = disk.read(scene.files.git_set_up)
    return SetUp(*json.loads(stored)) if stored else None


def _read(scene: Scene) -> SetUp:
    return set_up.read(scene.git, scene.store.checkout)


def _keep(scene: Scene, accepted: SetUp) -> None:
    disk.replace(scene.files.git_set_up, json.dumps(accepted).encode())


def is_untouched(scene: Scene) -> bool:
    accepted = _accepted(scene)
    return accepted is not None and accepted.is_untouched()


def is_unchanged(scene: Scene) -> bool:
    try:
        require_unchanged(scene)
    except GitChanged:
        return False
    return True


def has_commit_hook(scene: Scene) -> bool:
    accepted = _accepted(scene)
    return accepted is not None and any(name.startswith("the hook ") and "commit" in name for name in accepted.parts)


def require_unchanged(scene: Scene) -> None:
    if is_untouched(scene):
        return
    accepted = _accepted(scene)
    now = _read(scene)
    changes = accepted.differences(now) if accepted else []
    if changes:
        raise GitChanged(changes)
    _keep(scene, now)


def surely_sees_modes(scene: Scene) -> bool:
    """As `git init` sets it up. This starts no git."""
    accepted = _accepted(scene)
    return accepted is not None and accepted.parts.get("core.filemode") == set_up.checksum_of(["true"])


def may_convert_files(scene: Scene) -> bool:
    """By a setting, or by attributes from outside the worktree."""
    accepted = _accepted(scene)
    return accepted is None or any(name == "core.autocrlf" or "attributes" in name for name in accepted.parts)


def accept(scene: Scene, by_a_person: bool = False) -> None:
    """Take the set-up as it is now. Only where a person made the change does the approver's name follow it."""
    accepted = _accepted(scene)
    now = _read(scene)
    _keep(scene, now)
    is_renamed = accepted is None or NAME in accepted.differences(now)
    if by_a_person and (is_renamed or not scene.local.approver):
        scene.local.approver = one_line(scene.git.maybe("config", NAME) or scene.git.identity("AUTHOR"))
