"""All the bricks, templates and settings that one project can use."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from geneseed_loop.catalog import bricks, origins, settings, templates
from geneseed_loop.catalog.documents import Invalid, Problem, invalid
from geneseed_loop.catalog.models import Settings
from geneseed_loop.engine.errors import LoopError, did_you_mean

T = TypeVar("T")
Kind = Literal["brick", "template"]
FOLDERS: dict[Kind, tuple[str, str]] = {"brick": ("bricks", ".md"), "template": ("loops", ".json")}


class Entry(NamedTuple):
    origin: str
    path: Path
    overrides: tuple[str, ...]


class Catalog:
    def __init__(self, root: str | Path, with_global: bool = True) -> None:
        self.root = Path(root)
        self.origins = {name: at for name, at in origins.origins(root).items() if with_global or name != "global"}
        self.entries: dict[Kind, dict[str, Entry]] = {kind: {} for kind in FOLDERS}
        for origin, base in self.origins.items():
            for kind, (folder, suffix) in FOLDERS.items():
                for name, path in origins.files(base / folder, suffix).items():
                    hidden = self.entries[kind].get(name)
                    self.entries[kind][name] = Entry(origin, path, (*hidden.overrides, hidden.origin) if hidden else ())
        self._bricks: dict[str, bricks.LoadedBrick] = {}
        self._names = {kind: sorted(entries) for kind, entries in self.entries.items()}

    def entry(self, kind: Kind, name: str) -> Entry:
        if name not in self.entries[kind]:
            raise LoopError(f"there is no {kind} `{name}`; {did_you_mean(name, self._names[kind][:200])}")
        return self.entries[kind][name]

    def brick(self, name: str) -> bricks.LoadedBrick:
        if name not in self._bricks:
            self._bricks[name] = bricks.load(self.entry("brick", name).path, name)
        return self._bricks[name]

    def template(self, name_or_file: str, folder: Path | None = None) -> templates.LoadedTemplate:
        """A file is taken relative to `folder`."""
        if name_or_file.lower().endswith(".json") or "/" in name_or_file:
            return templates.load(Path(folder or "", name_or_file), lambda name: self.brick(name).brick)
        template, graph = self.template(str(self.entry("template", name_or_file).path.absolute()))
        return templates.LoadedTemplate(template, graph._replace(name=name_or_file))

    def settings(self) -> Settings:
        return settings.load(folder for origin, folder in self.origins.items() if origin != "shipped")

    def check(
        self, files: Sequence[str] = (), graph: str | None = None, folder: Path | None = None
    ) -> tuple[list[Problem], dict[str, Any]]:
        """Every problem of the given files or template; with neither, of everything, and a listing too."""
        problems: list[Problem] = []

        def attempt(load: Callable[[], T]) -> T | None:
            try:
                return load()
            except Invalid as error:
                problems.extend(error.problems)
            except LoopError as error:
                problems.append(Problem(graph or "", 1, str(error)))
            return None

        for file in files:
            attempt(partial(self._check_file, Path(folder or "", file)))
        if graph:
            attempt(partial(self.template, graph, folder))
        listing = {}
        if not files and not graph:
            attempt(self.settings)
            loaded = {name: attempt(partial(self.brick, name)) for name in self._names["brick"]}
            graphs = {name: attempt(partial(self.template, name)) for name in self._names["template"]}
            listing = {
                "templates": self._names["template"],
                "descriptions": {name: found.template.description for name, found in graphs.items() if found},
                "bricks": [self._describe(found) for found in loaded.values() if found],
                "overridden": [
                    {"kind": kind, "name": name, "origin": entry.origin, "overrides": list(entry.overrides)}
                    for kind, entries in self.entries.items()
                    for name, entry in entries.items()
                    if entry.overrides
                ],
            }
        problems = list(dict.fromkeys(problems))
        return problems, {"ok": not problems, "problems": [str(problem) for problem in problems], **listing}

    def _check_file(self, path: Path) -> None:
        match path.suffix.lower():
            case _ if path.stem.upper() == "README" or path.name.startswith("_"):
                pass
            case ".md":
                bricks.load(path, path.stem if path.parent.name == "bricks" else None)
            case ".json":
                self.template(str(path))
            case ".yaml" | ".yml":
                settings.read(path)
            case _:
                raise invalid(path, 1, "not a brick (.md), a template (.json) or settings (.yaml)")

    def _describe(self, loaded: bricks.LoadedBrick) -> dict[str, Any]:
        reason = bricks.unavailable(loaded.brick, self.root)
        front = loaded.front.model_dump(by_alias=True, exclude_defaults=True)
        origin = self.entries["brick"][loaded.brick.name].origin
        return {**front, "origin": origin, "available": reason is None, "reason": reason}
