"""Git's answers to what a rule looks up around a diff."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from geneseed_loop.git.command import Git, GitError
from geneseed_loop.git.diff import Diff
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.paths import is_test_code
from geneseed_loop.signals.surroundings import Surroundings

ADDING = ("log", "--first-parent", "--no-show-signature", "-1", "--no-follow", "--diff-filter=A", "--no-patch")
GREP = ("grep", "-l", "-z", "-F", "-a", "--all-match", "--no-color", "--no-recurse-submodules")
MOST_NAMED = 60_000  # characters of paths, which any command line can hold


def own_work_began(git: Git, base: str) -> str:
    """The commit since which all that `base` has gained is its loop's work: the loop's start, or its last merge.

    It follows from history alone, so the engine and an audit agree, also in a clone and after a rebase.
    """
    if not git.has_loop_file(base):
        return base
    first = git(*ADDING, "--format=%H", base, "--", LOOP_FILE)
    start = git.resolve(f"{first}^")
    if not start:
        return base
    return git("rev-list", "--first-parent", "--merges", "-1", f"{start}..{base}") or start


class Around(Surroundings):
    def __init__(self, diff: Diff) -> None:
        self._diff = diff
        self._git = diff.git

    def changes(self) -> Iterable[Change]:
        return self._diff

    def earlier_changes(self) -> Iterable[Change]:
        return self._earlier

    @cached_property
    def _earlier(self) -> Iterable[Change]:
        base = self._diff.old
        start = own_work_began(self._git, base)
        if start == base:
            return ()
        return Diff(self._git, start, base)

    def files_with(self, texts: Sequence[str]) -> list[str]:
        return self._grep(texts, paths=())

    def tests_with(self, texts: Sequence[str], also: str) -> list[str]:
        paths = {*self._test_files, also}
        if sum(map(len, paths)) > MOST_NAMED:
            return [path for path in self.files_with(texts) if path in paths]
        return self._grep(texts, paths)

    @cached_property
    def _test_files(self) -> list[str]:
        paths = self._git.fields("ls-tree", "-r", "-z", "--name-only", self._diff.new)
        return list(filter(is_test_code, paths))

    def _grep(self, texts: Sequence[str], paths: Iterable[str]) -> list[str]:
        pathspecs = [f":(literal){path}" for path in paths]
        patterns = [word for text in texts for word in ("-e", text.replace("\0", ""))]
        tree = self._diff.new
        try:
            names = self._git.fields(*GREP, *patterns, tree, "--", *pathspecs)
        except GitError:  # it fails where nothing matches
            return []
        return [name.removeprefix(f"{tree}:") for name in names]
