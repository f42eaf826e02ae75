"""Reading a bundle's files from its source. Nothing is checked out, so no hook or filter of the source can run."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from geneseed_loop.bundles.copies import digest
from geneseed_loop.bundles.sources import PROTOCOLS, Source
from geneseed_loop.catalog import origins
from geneseed_loop.catalog.bundles import MANIFEST
from geneseed_loop.catalog.catalog import FOLDERS, SUFFIXES
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import one_line
from geneseed_loop.git.command import Git, GitError
from geneseed_loop.signals.secret import mask

MOST_FILES = 500
MOST_BYTES = 8 * 1024 * 1024
SUFFIX_BY_FOLDER = {FOLDERS[kind]: SUFFIXES[kind] for kind in FOLDERS}
MISNAMED = "bundle.yml"
PLAIN_MODES = ("100644", "100755")
PLAIN_NAME = r"\w[\w.-]{0,110}"


class Fetched(NamedTuple):
    commit: str | None  # a plain folder has none
    files: dict[str, bytes]


class Offered(NamedTuple):
    """Something that a source holds."""

    path: str
    is_plain: bool  # no link, submodule or device
    size: int
    read: Callable[[], bytes]


def fetch(source: Source) -> Fetched:
    folder = Path(source.location)
    if not source.is_folder or _is_repository(folder):
        return _from_git(source)
    if not folder.is_dir():
        raise LoopError(f"There is no folder {folder}. Give a git URL, or a folder with `bricks/` or `loops/`.")
    if source.ref:
        raise LoopError(f"{folder} is not the root of a git repository, so it has no `{source.ref}`. Leave that out.")
    return Fetched(None, _taken(source, _in_folder(folder)))


def differs(source: Source, digests: dict[str, str]) -> bool:
    """Whether a repository's folder holds other files than these. Its own git is not asked, as that may run filters."""
    folder = Path(source.location)
    if not (folder / ".git").exists():
        return False
    present = [item for item in _in_folder(folder) if _belongs(item) and item.is_plain and item.size <= MOST_BYTES]
    return {item.path: digest(item.read()) for item in present} != digests


def _is_repository(folder: Path) -> bool:
    is_bare = (folder / "HEAD").is_file() and (folder / "objects").is_dir()
    return is_bare or (folder / ".git").exists()


def _from_git(source: Source) -> Fetched:
    with tempfile.TemporaryDirectory(prefix="loop-bundle-") as clone:
        git = Git(clone)
        git.env.setdefault("GIT_ALLOW_PROTOCOL", ":".join(PROTOCOLS))
        options = ["--quiet", "--bare", "--no-local", "--template=", f"--config=core.hooksPath={os.devnull}"]
        if not source.ref:  # a ref may be any commit of the history
            options.append("--depth=1")
        try:
            git("clone", *options, "--", source.location, ".")
        except GitError as error:
            cause = one_line(mask(str(error)), 400)
            raise LoopError(
                f"{source.location} cannot be fetched: {cause} Check the address and your access."
            ) from None
        git.env["GIT_DIR"] = clone  # `safe.bareRepository` may forbid git to find it
        commit = git.resolve(f"{source.ref or 'HEAD'}^{{commit}}")
        if not commit:
            raise LoopError(f"{source.location} has no `{source.ref or 'HEAD'}`. Name a branch, tag or commit of it.")
        return Fetched(commit, _taken(source, _in_commit(git, commit)))


def _in_commit(git: Git, commit: str) -> Iterator[Offered]:
    for row in git.fields("ls-tree", "-r", "-z", "--long", commit, "--", MANIFEST, MISNAMED, *SUFFIX_BY_FOLDER):
        about, _, path = row.partition("\t")
        mode, _, blob, size = about.split()
        read = partial(git.raw, "cat-file", "blob", blob)
        yield Offered(path, mode in PLAIN_MODES, int(size.replace("-", "0")), read)


def _in_folder(folder: Path) -> Iterator[Offered]:
    paths = [folder / MANIFEST, folder / MISNAMED]
    for name in SUFFIX_BY_FOLDER:
        if (folder / name).is_symlink():
            paths.append(folder / name)
        else:
            paths += sorted((folder / name).glob("*"))
    for path in filter(os.path.lexists, paths):
        is_plain = path.is_file() and not path.is_symlink()
        yield Offered(str(path.relative_to(folder)), is_plain, path.lstat().st_size, path.read_bytes)


def _taken(source: Source, offered: Iterable[Offered]) -> dict[str, bytes]:
    wanted = [item for item in offered if _belongs(item)]
    fault = next(_faults(wanted), None)
    if fault:
        raise LoopError(f"{source} is no bundle: {one_line(fault, 400)}.")
    return {item.path: item.read() for item in wanted}


def _belongs(item: Offered) -> bool:
    path = PurePosixPath(item.path)
    match item.path.split("/"):
        case [name]:
            return name in (MANIFEST, MISNAMED) or not item.is_plain
        case [folder, _] if folder in SUFFIX_BY_FOLDER:
            return origins.is_entry(path, SUFFIX_BY_FOLDER[folder])
    return False


def _faults(wanted: list[Offered]) -> Iterator[str]:
    if not wanted:
        yield f"it needs `bricks/NAME.md`, `loops/NAME.json` or `{MANIFEST}` at its top, in a commit if it has any"
    if len(wanted) > MOST_FILES:
        yield f"it has over {MOST_FILES} files; split it"
    if sum(item.size for item in wanted) > MOST_BYTES:
        yield f"its files are over {MOST_BYTES // 1024**2} MiB; split it"
    folded = set()
    for item in wanted:
        if item.path == MISNAMED:
            yield f"rename `{MISNAMED}` to `{MANIFEST}`"
        if not item.is_plain:
            yield f"`{item.path}` is a link, a submodule or the like; put the files themselves there"
        if not re.fullmatch(PLAIN_NAME, PurePosixPath(item.path).name):
            yield f"`{item.path}` needs a short name of letters, digits and `-`"
        if item.path.lower() in folded:
            yield f"`{item.path}` differs from another file only in case; rename one"
        folded.add(item.path.lower())
