"""From the bundles that a person asked for to all that they need, each once."""

import re
import tempfile
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.bundles import copies, fetching, sources
from geneseed_loop.bundles.sources import Source
from geneseed_loop.catalog import bundles
from geneseed_loop.catalog.bundles import Bundle
from geneseed_loop.catalog.documents import Invalid
from geneseed_loop.catalog.models import KEBAB, Manifest, Pin
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import slugify

MOST_BUNDLES = 50


class Candidate(NamedTuple):
    """One version of a bundle."""

    name: str
    source: Source
    commit: str | None
    digests: dict[str, str]
    needs: tuple[Source, ...]
    files: copies.Files | None = None  # None for a copy that is already here

    @property
    def identity(self) -> object:
        return self.commit or self.digests


class Selection(NamedTuple):
    candidate: Candidate
    needer: str | None  # None if a person asked for it
    needs: dict[str, Source]  # by name

    def pin(self, relative_to: Path | None) -> Pin:
        candidate = self.candidate
        source = candidate.source.seen_from(relative_to)
        return Pin(
            source=source.location,
            ref=source.ref,
            commit=candidate.commit,
            asked=self.needer is None,
            needs={name: str(need.seen_from(relative_to)) for name, need in self.needs.items()},
            files=candidate.digests,
        )


def source_of(bundle: Bundle, root: Path) -> Source:
    """A pin may have been edited, so it is held to the same rules as what a person types."""
    source = sources.parse(bundle.pin.source, root)
    if bundle.pin.ref:
        return source._replace(ref=sources.checked_ref(bundle.pin.ref))
    return source


def download(source: Source) -> Candidate:
    commit, files = fetching.fetch(source)
    manifest = _manifest_of(source, files)
    name = manifest.name or _name_from(source)
    if not re.fullmatch(KEBAB, name):
        raise LoopError(f"{source} needs a kebab-case `name` in its {bundles.MANIFEST}.")
    try:
        needs = tuple(sources.needed_by(source, spelled) for spelled in manifest.needs)
    except LoopError as error:
        raise LoopError(f"`{name}` has a wrong entry in `needs`. {error}") from None
    digests = {path: copies.digest(content) for path, content in sorted(files.items())}
    return Candidate(name, source, commit, digests, needs, files)


def _name_from(source: Source) -> str:
    location = source.location.removesuffix("/.git")
    last_part = re.split("[/:]", location)[-1]
    return slugify(last_part.removesuffix(".git"))


def _manifest_of(source: Source, files: copies.Files) -> Manifest:
    with tempfile.TemporaryDirectory() as folder:
        copies.write(Path(folder), files)
        try:
            return bundles.manifest_in(Path(folder))
        except Invalid as error:
            problems = [problem._replace(file=bundles.MANIFEST) for problem in error.problems]
            raise LoopError("\n".join([f"{source} is no bundle:", *map(str, problems)])) from None


class Resolver:
    def __init__(self, here: Mapping[str, Bundle], root: Path) -> None:
        self.download = cache(download)
        self._at_hand: dict[Source, Candidate] = {}
        self._asked_refs: dict[str, str] = {}
        self._chosen: dict[str, Selection] = {}
        candidates = {name: _as_copied(bundle, root) for name, bundle in here.items()}
        for name, bundle in here.items():
            self._at_hand[candidates[name].source] = candidates[name]
            # Two bundles may spell the source of a third differently.
            for needed, source in zip(bundle.pin.needs, candidates[name].needs, strict=True):
                if needed in candidates:
                    self._at_hand.setdefault(source, candidates[needed])

    def resolve(self, asked: Collection[Source], renewed: Collection[str]) -> dict[str, Selection]:
        """Each after those that it needs. What is here stays at its commit, unless it is among `renewed`."""
        self._at_hand = {source: copy for source, copy in self._at_hand.items() if copy.name not in renewed}
        self._asked_refs = {source.location: source.ref for source in asked}
        for source in asked:
            name = self._choose(source, ())
            selection = self._chosen[name]
            self._chosen[name] = selection._replace(candidate=selection.candidate._replace(source=source), needer=None)
        return self._chosen

    def _choose(self, source: Source, needers: tuple[str, ...]) -> str:
        needer = needers[-1] if needers else None
        candidate = self._candidate(source, needer)
        name = candidate.name
        if name in needers:
            circle = " needs ".join([*needers[needers.index(name) :], name])
            raise LoopError(f"Bundles need each other in a circle: {circle}. Take one of those out of `needs`.")
        if name in self._chosen:
            _require_same(self._chosen[name], Selection(candidate, needer, {}))
            return name
        if len(self._chosen) + len(needers) >= MOST_BUNDLES:
            raise LoopError(f"That makes over {MOST_BUNDLES} bundles. Join some of them.")
        needs = {self._choose(need, (*needers, name)): need for need in candidate.needs}
        self._chosen[name] = Selection(candidate, needer, needs)
        return name

    def _candidate(self, source: Source, needer: str | None) -> Candidate:
        if not source.ref:  # a person's choice holds for a need that makes none
            source = source._replace(ref=self._asked_refs.get(source.location, ""))
        try:
            return self._at_hand.get(source) or self.download(source)
        except LoopError as error:
            if needer is None:
                raise
            raise LoopError(f"`{needer}` needs {source}, which cannot be had. {error}") from None


def _as_copied(bundle: Bundle, root: Path) -> Candidate:
    needs = tuple(sources.parse(spelled, root) for spelled in bundle.pin.needs.values())
    return Candidate(bundle.name, source_of(bundle, root), bundle.pin.commit, bundle.pin.files, needs)


def _require_same(one: Selection, other: Selection) -> None:
    if one.candidate.identity != other.candidate.identity:
        raise LoopError(
            f"There can be only one `{one.candidate.name}`, but {_claim(one)}, and {_claim(other)}. "
            "Choose versions that agree; `loop bundle update NAME@REF NAME@REF` moves several at once."
        )


def _claim(selection: Selection) -> str:
    wanted = str(selection.candidate.source)
    if selection.candidate.commit:
        wanted += f" ({selection.candidate.commit[: bundles.SHORT]})"
    if selection.needer is None:
        return f"you asked for {wanted}"
    return f"`{selection.needer}` needs {wanted}"
