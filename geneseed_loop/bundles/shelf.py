"""Adding, updating and removing the bundles of one origin. Each is done whole or not at all."""

import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from geneseed_loop.bundles import copies, fetching, sources
from geneseed_loop.bundles.resolution import Resolver, Selection, source_of
from geneseed_loop.bundles.sources import Source
from geneseed_loop.bundles.trial import Trial
from geneseed_loop.catalog import bundles
from geneseed_loop.catalog.bundles import FOLDER, PIN
from geneseed_loop.catalog.documents import shown
from geneseed_loop.catalog.models import Pin
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.text import first_few
from geneseed_loop.git.command import Git
from geneseed_loop.protocol import BundleChange, BundleChanges


@contextmanager
def opened(home: Path, is_global: bool, force: bool) -> Iterator["Shelf"]:
    """With `force`, edits to a copy may be lost."""
    with copies.locked(home) as lock:
        yield Shelf(home, lock, is_global, force)


class Shelf:
    """The bundles of one origin. It reads them once, so it serves for a single change."""

    def __init__(self, home: Path, lock: int, is_global: bool, force: bool) -> None:
        self._home = home
        self._lock = lock
        self._force = force
        self._relative_to = None if is_global else home.parent
        self._here = bundles.copied_to(home)
        self._resolver = Resolver(self._here, home.parent)
        self._sources = {name: source_of(bundle, home.parent) for name, bundle in self._here.items()}
        self._asked = {name: self._sources[name] for name, bundle in self._here.items() if bundle.pin.asked}

    def add(self, spelled: str) -> BundleChanges:
        source = sources.parse(spelled, Path.cwd())
        name = self._resolver.download(source).name
        taken = self._asked.get(name)
        if taken and taken.location != source.location:
            raise LoopError(f"There is already a bundle `{name}`, from {taken}. First `loop bundle remove {name}`.")
        return self._settle(self._asked | {name: source}, renewed={name})

    def update(self, spelled: Sequence[str]) -> BundleChanges:
        """Each is `NAME[@REF]`. With none, all."""
        asked = dict(self._asked)
        names = []
        for word in spelled:
            name, has_ref, ref = word.partition("@")
            self._require_here(name)
            names.append(name)
            if has_ref:
                asked[name] = self._sources[name]._replace(ref=sources.checked_ref(ref))
        return self._settle(asked, renewed=bundles.with_needs(names or self._here, self._here))

    def remove(self, names: Sequence[str]) -> BundleChanges:
        for name in names:
            self._require_here(name)
        asked = {name: source for name, source in self._asked.items() if name not in names}
        for needer in asked:
            needed = sorted(bundles.with_needs([needer], self._here).intersection(names))
            if needed:
                raise LoopError(f"`{needer}` needs `{needed[0]}`. Remove that too, or keep both.")
        return self._settle(asked, renewed=())

    def _require_here(self, name: str) -> None:
        if "/" in name or ":" in name:
            raise LoopError("Give a bundle's name, as `loop bundle list` shows it, and not its source.")
        if not self._here:
            raise LoopError(f"{shown(self._home)} has no bundles. `loop bundle list` shows which need --global.")
        if name not in self._here:
            raise LoopError(f"There is no bundle `{name}`; {did_you_mean(name, self._here)}")

    def _settle(self, asked: Mapping[str, Source], renewed: Collection[str]) -> BundleChanges:
        chosen = self._resolver.resolve(asked.values(), renewed)
        pins = {name: selection.pin(self._relative_to) for name, selection in chosen.items()}
        copied = [name for name, selection in chosen.items() if self._must_copy(name, selection)]
        removed = [name for name in self._here if name not in chosen]
        self._require_unedited([*copied, *removed])
        changed = [name for name in chosen if name in copied or pins[name] != self._here[name].pin]
        changes = [self._change(name, pins.get(name)) for name in (*changed, *removed)]
        warnings = list(_uncommitted(chosen))
        if changes:
            written = {name: {PIN: _as_file(pins[name])} for name in changed}
            for name in copied:
                written[name].update(chosen[name].candidate.files or {})
            warnings += self._replace([*copied, *removed], written)
            warnings += self._ignored(copied)
        return {"changes": changes, "warnings": warnings}

    def _replace(self, cleared: list[str], written: Mapping[str, copies.Files]) -> list[str]:
        """First on trial, and then for good. Returns the trial's warnings."""
        present = self._home / FOLDER
        with tempfile.TemporaryDirectory(prefix="loop-bundle-") as scratch:
            trial = Trial(self._home, Path(scratch))
            copies.copy_without((), present, trial.bundles)
            known = trial.problems()
            shutil.rmtree(trial.bundles)
            copies.copy_without(cleared, present, trial.bundles)
            for name, files in written.items():
                copies.write(trial.bundles / name, files)
            trial.require_no_new(known)
            copies.swap_in(trial.bundles, self._home, self._lock)
            return list(trial.warnings(cleared))

    def _must_copy(self, name: str, selection: Selection) -> bool:
        bundle = self._here.get(name)
        if bundle is None or selection.candidate.digests != bundle.pin.files:
            return True
        was_fetched = selection.candidate.files is not None
        return self._force and was_fetched and bool(copies.edits(bundle))

    def _require_unedited(self, names: list[str]) -> None:
        if self._force:
            return
        for name in sorted(self._here.keys() & names):
            edited = copies.edits(self._here[name])
            if edited:
                raise LoopError(
                    f"The copy of `{name}` was edited here: {first_few(edited)}. Move what you want to keep to "
                    f"`bricks/` or `loops/` in {shown(self._home)}, where it overrides the bundle. Then give --force."
                )

    def _change(self, name: str, pin: Pin | None) -> BundleChange:
        change: BundleChange = {"name": name, "folder": shown(self._home / FOLDER / name), "from": None, "to": None}
        if name in self._here:
            change["from"] = bundles.version(self._here[name].pin)
        if pin:
            change["to"] = bundles.version(pin)
        return change

    def _ignored(self, names: list[str]) -> Iterator[str]:
        if self._relative_to is None:
            return
        for name in names:
            if Git(str(self._home)).maybe("check-ignore", f"{FOLDER}/{name}/{PIN}"):
                yield f"git ignores the copy of `{name}`, so clones, CI and `audit` will lack it. Mend .gitignore."


def _as_file(pin: Pin) -> bytes:
    return f"{pin.model_dump_json(indent=2)}\n".encode()


def _uncommitted(chosen: Mapping[str, Selection]) -> Iterator[str]:
    for name, selection in chosen.items():
        candidate = selection.candidate
        is_a_checkouts_head = candidate.source.is_folder and candidate.commit and not candidate.source.ref
        if is_a_checkouts_head and candidate.files and fetching.differs(candidate.source, candidate.digests):
            yield f"`{name}` is taken from the last commit of {candidate.source}, without the changes made there since."
