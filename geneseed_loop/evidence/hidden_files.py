"""What a check could rest on, and no commit would hold: ignored files, packages, empty folders, modes and bytes.

It is sought before each of our programs starts, among all that has changed since the last one ended. It counts for
as long as it is there, as a later unit may come to need it, or until a clean checkout turns out to have it too.
"""

import os
from collections.abc import Iterable, Iterator

from geneseed_loop.engine.facts import NeedHiddenFiles
from geneseed_loop.engine.text import unique
from geneseed_loop.evidence import git_watch
from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.by_products import INSTALLS, comes_and_goes, is_never_needed
from geneseed_loop.signals.languages import language_of

MOST_REMEMBERED = 1000
PLAIN_FILE = "100644"
NO_SOURCE = {"target", "coverage", ".next"}  # whatever code is in these, a tool has written


def find(need: NeedHiddenFiles, scene: Scene) -> tuple[str, ...]:
    local = scene.local
    if local.hidden:
        from geneseed_loop.evidence import outputs

        present = (path for path in local.hidden if os.path.lexists(f"{scene.git.root}/{path}"))
        local.hidden = tuple(path for path in present if not outputs.is_output(path, scene))
    return local.hidden


def look(scene: Scene) -> None:
    """Until the tests have been tried, all is the person's doing. Work may yet come to need their untracked code."""
    snapshot = scene.snapshot
    if scene.state.untried:
        found = [path for path in snapshot.left_out if language_of(path) and not comes_and_goes(path)]
        if scene.store.checkout.is_linked:
            scene.local.given = unique(*scene.local.given, *_Search(scene).everywhere())[:MOST_REMEMBERED]
    else:
        found = [*_Search(scene).everywhere(), *_executable_only_here(scene), *_converted(scene)]
    scene.local.hidden = unique(*find(NeedHiddenFiles(), scene), *found)[:MOST_REMEMBERED]


class _Search:
    def __init__(self, scene: Scene) -> None:
        snapshot = scene.snapshot
        self._scene = scene
        self._root = scene.git.root
        self._since = scene.worktree.left_out.last_program_ended()
        self._outside = {*snapshot.status.ignored, *snapshot.left_out}
        self._changed = set(snapshot.changed)
        self._removed_stems = {_stem(path) for path in snapshot.changed if not os.path.lexists(f"{self._root}/{path}")}

    def everywhere(self) -> Iterator[str]:
        yield from self._outside_git()
        yield from self._among_folders("")

    def _outside_git(self) -> Iterator[str]:
        for path in sorted(self._outside):
            *folders, name = path.split("/")
            is_in_a_cache = any(folder in INSTALLS or is_never_needed(folder) for folder in folders)
            if not is_in_a_cache and not is_never_needed(name):
                yield from self._at(path)

    def _among_folders(self, folder: str) -> Iterator[str]:
        """What git's status leaves out. There are many more files than folders, so no file is looked at here."""
        entries = _entries(f"{self._root}/{folder}")
        if all(is_never_needed(entry.name) for entry in entries) and self._is_new(f"{self._root}/{folder}"):
            yield folder
        for name in [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]:
            path = os.path.join(folder, name)
            if path in self._outside or is_never_needed(name):
                continue
            if name in INSTALLS:
                yield from self._at(path)
            elif os.path.lexists(f"{self._root}/{path}/.git"):
                yield from self._below(path)
            else:
                yield from self._among_folders(path)

    def _at(self, path: str) -> Iterable[str]:
        full = f"{self._root}/{path}"
        if os.path.islink(full) or not os.path.isdir(full):
            is_hidden = path not in self._changed and (self._is_new(full) or _stem(path) in self._removed_stems)
            return [path] if is_hidden else []
        if os.path.basename(path) in INSTALLS:
            from geneseed_loop.evidence import packages

            return packages.changed_since(self._since, path, self._scene)
        if os.path.lexists(f"{full}/.git"):  # it is no submodule, and so no part of the project
            return []
        if self._is_a_tools_own(path):
            return filter(language_of, self._below(path)) if NO_SOURCE.isdisjoint(path.split("/")) else []
        return self._below(path)

    def _below(self, folder: str) -> Iterator[str]:
        names = [entry.name for entry in _entries(f"{self._root}/{folder}") if not is_never_needed(entry.name)]
        if not names and self._is_new(f"{self._root}/{folder}"):
            yield folder
        for name in names:
            yield from self._at(f"{folder}/{name}")

    def _is_a_tools_own(self, folder: str) -> bool:
        """Such as `target/debug`, once a build has been there."""
        if not comes_and_goes(os.path.dirname(folder)):
            return False
        return not all(self._is_new(entry.path) for entry in _entries(f"{self._root}/{folder}"))

    def _is_new(self, full_path: str) -> bool:
        try:
            return os.lstat(full_path).st_ctime_ns >= self._since
        except OSError:
            return False


def _stem(path: str) -> str:
    """What a source file shares with what was built from it."""
    return os.path.splitext(os.path.basename(path))[0]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _converted(scene: Scene) -> list[str]:
    root = scene.git.root
    changed = scene.snapshot.changed
    folders = {""}
    for path in changed:
        while os.path.dirname(path) not in folders:
            path = os.path.dirname(path)
            folders.add(path)
    has_attributes = any(os.path.exists(f"{root}/{folder}/.gitattributes") for folder in folders)
    if not changed or not (has_attributes or git_watch.may_convert_files(scene)):
        return []
    from geneseed_loop.git import conversions

    return conversions.checked_out_otherwise(scene.git, scene.snapshot.tree, changed)


def _executable_only_here(scene: Scene) -> list[str]:
    """Under `core.fileMode=false`, git records the bit only when it is told to."""
    if git_watch.surely_sees_modes(scene) or scene.git.maybe("config", "--type=bool", "core.fileMode") != "false":
        return []
    root = scene.git.root
    since = scene.worktree.left_out.last_program_ended()
    entries = scene.git.fields("ls-tree", "-r", "-z", scene.snapshot.tree)
    plain = (entry.partition("\t")[2] for entry in entries if entry.startswith(PLAIN_FILE))
    executables = (path for path in plain if os.access(f"{root}/{path}", os.X_OK))
    return [path for path in executables if os.lstat(f"{root}/{path}").st_ctime_ns >= since]
