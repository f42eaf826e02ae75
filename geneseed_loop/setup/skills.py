"""The shipped skills in a host's folder. One that somebody has edited is never touched."""

import re
from collections.abc import Iterator
from pathlib import Path

from geneseed_loop import disk, hosts
from geneseed_loop.catalog.origins import SHIPPED
from geneseed_loop.setup.edits import Edits

OURS = "source: geneseed-loop"
LEFT_ALONE = "{} was edited or is another skill of that name, and was left as it is."


def folder_of(name: str, project: str | None) -> Path:
    # Resolved, as people link these folders to one another.
    return Path(hosts.named(name).places(project).skills).resolve()


def install(edits: Edits, folder: Path) -> list[str]:
    """Returns notes for the user, as does `remove`."""
    notes = []
    for source, target in _sources_and_targets(folder):
        if _is_untouched(_text(edits, target)):
            edits.put(target, _sealed(source.read_text(encoding="utf-8")))
        else:
            notes.append(LEFT_ALONE.format(target))
    return notes


def remove(edits: Edits, folder: Path) -> list[str]:
    notes = []
    for _, target in _sources_and_targets(folder):
        present = _text(edits, target)
        if _is_untouched(present):
            edits.put(target, None)
        elif OURS in present:
            notes.append(LEFT_ALONE.format(target))
    return notes


def _sources_and_targets(folder: Path) -> Iterator[tuple[Path, Path]]:
    shipped = SHIPPED / "skills"
    for source in sorted(shipped.glob("*/SKILL.md")):
        yield source, folder / source.relative_to(shipped)


def _text(edits: Edits, path: Path) -> str:
    text = edits.text(path) or ""
    return text.replace("\r\n", "\n")


def _is_untouched(skill: str) -> bool:
    if not skill:
        return True
    return OURS in skill and skill == _sealed(skill)


def _sealed(skill: str) -> str:
    """The skill with a checksum of itself, so that a later setup can tell whether someone has edited it."""
    bare = re.sub(rf"{OURS}.*", OURS, skill, count=1)
    return bare.replace(OURS, f"{OURS} {disk.checksum(bare.encode())}", 1)
