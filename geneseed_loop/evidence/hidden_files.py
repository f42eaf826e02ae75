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
            scene.local.given = unique(*scene.local.given, *_Search(scene).below(""))[:MOST_REMEMBERED]
    else:
        search = _Search(scene)
        found = [*search.below(""), *_executable_only_here(search.written, scene), *_converted(search, scene)]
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
        self.written: list[str] = []  # of the tree's own files, those that have changed
        self.has_attributes = False

    def below(self, folder: str, is_outside: bool = False) -> Iterator[str]:
        entries = [entry for entry in _entries(f"{self._root}/{folder}") if not is_never_needed(entry.name)]
        if not entries and self._is_new(f"{self._root}/{folder}"):
            yield folder
        for entry in entries:
            path = os.path.join(folder, entry.name)
            is_hidden = (is_outside or path in self._outside) and path not in self._changed
            if entry.is_dir(follow_symlinks=False):
                yield from self._in_folder(path, is_hidden)
            elif is_hidden:
                if self._is_new(entry.path) or _stem(path) in self._removed_stems:
                    yield path
            elif self._is_new(entry.path):
                self.written.append(path)
            if entry.name == ".gitattributes":
                self.has_attributes = True

    def _in_folder(self, folder: str, is_outside: bool) -> Iterable[str]:
        if os.path.basename(folder) in INSTALLS:
            from geneseed_loop.evidence import packages

            return packages.changed_since(self._since, folder, self._scene)
        if os.path.lexists(f"{self._root}/{folder}/.git"):
            # Git does not say what is untracked in a submodule. Any other repository is no part of the project.
            return () if is_outside else self.below(folder, is_outside=True)
        if is_outside and self._is_a_tools_own(folder):
            return filter(_is_hand_written_code, self.below(folder, is_outside))
        return self.below(folder, is_outside)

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


def _is_hand_written_code(path: str) -> bool:
    return language_of(path) is not None and {"target", "coverage", ".next"}.isdisjoint(path.split("/"))


def _stem(path: str) -> str:
    """What a source file shares with what was built from it."""
    return os.path.splitext(os.path.basename(path))[0]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _converted(search: _Search, scene: Scene) -> list[str]:
    if not search.written or not (search.has_attributes or git_watch.may_convert_files(scene)):
        return []
    from geneseed_loop.git import conversions

    return conversions.checked_out_otherwise(scene.git, scene.snapshot.tree, search.written)


def _executable_only_here(paths: list[str], scene: Scene) -> list[str]:
    """Under `core.fileMode=false`, git records the bit only when it is told to."""
    executables = [path for path in paths if os.access(f"{scene.git.root}/{path}", os.X_OK)]
    if not executables or scene.git.maybe("config", "--type=bool", "core.fileMode") != "false":
        return []
    entries = scene.git.fields("ls-tree", "-r", "-z", scene.snapshot.tree)
    plain = {entry.partition("\t")[2] for entry in entries if entry.startswith(PLAIN_FILE)}
    return sorted(plain.intersection(executables))
