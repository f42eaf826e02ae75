"""All the bricks, templates and settings that one project can use."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, cast

from geneseed_loop.catalog import bricks, origins, settings, tasks, templates
from geneseed_loop.catalog.documents import Invalid, Problem, invalid
from geneseed_loop.catalog.models import Settings, Task
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph import Graph
from geneseed_loop.protocol import CatalogCheck, ListedBrick, Override

T = TypeVar("T")
Kind = Literal["brick", "template"]
FOLDERS: dict[Kind, tuple[str, str]] = {"brick": ("bricks", ".md"), "template": ("loops", ".json")}


class Entry(NamedTuple):
    origin: str
    path: Path
    overrides: tuple[str, ...]


class _Attempts:
    """Loads one thing after another and keeps the problems, so that one run lists them all."""

    def __init__(self, subject: str) -> None:
        self._subject = subject  # what a problem is laid to that names no file
        self.problems: list[Problem] = []

    def load(self, loader: Callable[..., T], *arguments: object) -> T | None:
        try:
            return loader(*arguments)
        except Invalid as error:
            self.problems += error.problems
        except LoopError as error:
            self.problems.append(Problem(self._subject, 1, str(error)))
        return None


class Catalog:
    def __init__(self, root: str | Path, with_global: bool = True) -> None:
        self.root = Path(root)
        self.origins = origins.origins(root)
        if not with_global:
            del self.origins["global"]
        self.entries = {kind: self._find(kind) for kind in FOLDERS}
        self._names = {kind: sorted(entries) for kind, entries in self.entries.items()}
        self._bricks: dict[str, bricks.LoadedBrick] = {}

    def _find(self, kind: Kind) -> dict[str, Entry]:
        folder, suffix = FOLDERS[kind]
        entries: dict[str, Entry] = {}
        for origin, base in self.origins.items():
            for name, path in origins.files(base / folder, suffix).items():
                hidden = entries.get(name)
                overrides = (*hidden.overrides, hidden.origin) if hidden else ()
                entries[name] = Entry(origin, path, overrides)
        return entries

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
        if templates.is_file_name(name_or_file):
            return self._template_at(Path(folder or "", name_or_file))
        entry = self.entry("template", name_or_file)
        template, graph = self._template_at(entry.path.absolute())
        return templates.LoadedTemplate(template, graph._replace(name=name_or_file))

    def _template_at(self, path: Path) -> templates.LoadedTemplate:
        return templates.load(path, lambda name: self.brick(name).brick)

    def settings(self) -> Settings:
        return settings.load(folder for origin, folder in self.origins.items() if origin != "shipped")

    def tasks(self, path: Path, take: Callable[[Task, Graph], None] = lambda task, graph: None) -> None:
        """Reads a task file, and hands each task to `take` with its template's graph."""
        configured = self.settings()
        load = cache(self.template)

        def try_task(task: Task) -> None:
            graph = load(task.template, path.parent).graph
            settings.require_known_checks(task.checks, graph, configured)
            take(task, graph)

        tasks.read(path, try_task)

    def check(
        self, files: Sequence[str] = (), graph: str | None = None, folder: Path | None = None
    ) -> tuple[list[Problem], CatalogCheck]:
        """Every problem of the given files or template; with neither, of everything, and a listing too."""
        attempts = _Attempts(graph or "")
        reply = CatalogCheck(ok=False, problems=[])
        for file in files:
            attempts.load(self._check_file, Path(folder or "", file))
        if graph:
            attempts.load(self.template, graph, folder)
        if not files and not graph:
            attempts.load(self.settings)
            listed_bricks = self._listed_bricks(attempts)
            reply["templates"] = self._names["template"]
            reply["descriptions"] = self._descriptions(attempts)
            reply["bricks"] = listed_bricks
            reply["overridden"] = self._overrides()
        problems = list(dict.fromkeys(attempts.problems))
        reply["ok"] = not problems
        reply["problems"] = [str(problem) for problem in problems]
        return problems, reply

    def _check_file(self, path: Path) -> None:
        if path.stem.upper() == "README" or path.name.startswith("_"):
            return
        match path.suffix.lower():
            case ".md" if path.parent.name == "bricks":
                bricks.load(path, path.stem)
            case ".md":
                bricks.load(path)
            case ".json":
                self._template_at(path)
            case ".yaml" | ".yml" if tasks.is_task_file(path):
                self.tasks(path)
            case ".yaml" | ".yml":
                settings.read(path)
            case _:
                raise invalid(path, 1, "not a brick (.md), a template (.json) or settings (.yaml)")

    def _listed_bricks(self, attempts: _Attempts) -> list[ListedBrick]:
        listed = []
        for name in self._names["brick"]:
            loaded = attempts.load(self.brick, name)
            if loaded is None:
                continue
            reason = bricks.unavailable(loaded.brick, self.root)
            brick = cast(ListedBrick, loaded.front.model_dump(by_alias=True, exclude_defaults=True))
            brick["origin"] = self.entry("brick", name).origin
            brick["available"] = reason is None
            brick["reason"] = reason
            listed.append(brick)
        return listed

    def _descriptions(self, attempts: _Attempts) -> dict[str, str]:
        descriptions = {}
        for name in self._names["template"]:
            loaded = attempts.load(self.template, name)
            if loaded:
                descriptions[name] = loaded.template.description
        return descriptions

    def _overrides(self) -> list[Override]:
        return [
            Override(kind=kind, name=name, origin=entry.origin, overrides=list(entry.overrides))
            for kind, entries in self.entries.items()
            for name, entry in entries.items()
            if entry.overrides
        ]
