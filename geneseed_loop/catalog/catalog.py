"""All the bricks, templates and settings that one project can use."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar, cast

from geneseed_loop.catalog import bricks, bundles, origins, settings, subfolder, tasks, templates
from geneseed_loop.catalog.bundles import Layer
from geneseed_loop.catalog.documents import Invalid, Problem, invalid, shown
from geneseed_loop.catalog.models import Settings, Task
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph import Brick, Graph
from geneseed_loop.protocol import CatalogCheck, ListedBrick, Override

T = TypeVar("T")
Kind = Literal["brick", "template"]
FOLDERS: dict[Kind, str] = {"brick": "bricks", "template": "loops"}
SUFFIXES: dict[Kind, str] = {"brick": ".md", "template": ".json"}


class Entry(NamedTuple):
    layer: Layer
    path: Path
    hidden: tuple[Layer, ...]  # the earlier ones that give this name

    @property
    def origin(self) -> str:
        return self.layer.label

    @property
    def overrides(self) -> tuple[str, ...]:
        return tuple(layer.label for layer in self.hidden)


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
    def __init__(self, root: str | Path, with_global: bool = True, folder: str | Path | None = None) -> None:
        """As it is seen from `folder`, which may belong to a project in a subfolder."""
        self.root = Path(root)
        self.origins = origins.origins(root)
        self.subfolder = subfolder.nearest(root, folder or root)
        if self.subfolder:
            self.origins["repository"] = self.origins.pop("project")
            self.origins["project"] = Path(root, self.subfolder, origins.PROJECT)
        if not with_global:
            del self.origins["global"]
        self._layers: list[Layer] = []
        self._of_bundles = _Attempts("")
        for origin, home in self.origins.items():
            self._layers += self._of_bundles.load(bundles.layers, origin, home) or ()
            self._layers.append(Layer(origin, home))
        self.entries = {kind: self._find(kind) for kind in FOLDERS}
        self._names = {kind: sorted(entries) for kind, entries in self.entries.items()}
        self._bricks: dict[str, bricks.LoadedBrick] = {}

    def _find(self, kind: Kind) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        for layer in self._layers:
            for name, path in origins.files(layer.folder / FOLDERS[kind], SUFFIXES[kind]).items():
                earlier = entries.get(name)
                hidden = (*earlier.hidden, earlier.layer) if earlier else ()
                entries[name] = Entry(layer, path, hidden)
        return entries

    def entry(self, kind: Kind, name: str) -> Entry:
        if name not in self.entries[kind]:
            self._require_bundles()
            raise LoopError(f"there is no {kind} `{name}`; {did_you_mean(name, self._names[kind])}")
        entry = self.entries[kind][name]
        rivals = [layer.label for layer in entry.hidden if layer.folder in entry.layer.rivals]
        if rivals:
            own = shown(self.origins[entry.layer.origin] / FOLDERS[kind] / entry.path.name)
            cure = f"put the one you want at {own}, or have one bundle need the other"
            raise invalid(entry.path, 1, f"the {rivals[0]} gives the {kind} `{name}` too; {cure}")
        return entry

    def _require_bundles(self) -> None:
        if self._of_bundles.problems:
            raise Invalid(self._of_bundles.problems)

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
        self._require_bundles()
        layers = [layer for layer in self._layers if layer.origin != "shipped"]
        merged = settings.load(layers)
        if not self.subfolder:
            return merged
        *above, own = layers
        return subfolder.seen_from_root(merged, settings.load([own]), settings.load(above), self.subfolder)

    def contexts_without_command(self, checked: Iterable[Brick]) -> list[str]:
        """These are no problems, as a check may get its command when a loop starts."""
        configured = _Attempts("").load(self.settings)
        if configured is None:
            return []
        return bricks.without_command(checked, {*configured.context, *configured.checks})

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
        checked: list[Brick] = []
        for file in files:
            checked += attempts.load(self._check_file, Path(folder or "", file)) or ()
        if graph:
            loaded = attempts.load(self.template, graph, folder)
            if loaded:
                checked += loaded.graph.bricks.values()
        if not files and not graph:
            attempts.load(self.settings)
            listed_bricks = self._listed_bricks(attempts)
            reply["templates"] = self._names["template"]
            reply["descriptions"] = self._descriptions(attempts)
            reply["bricks"] = listed_bricks
            reply["overridden"] = self._overrides()
            checked += [self.brick(brick["name"]).brick for brick in listed_bricks]
            self._list_bundles(reply)
        warnings = self.contexts_without_command(checked)
        if warnings:
            reply["warnings"] = warnings
        problems = list(dict.fromkeys(attempts.problems))
        reply["ok"] = not problems
        reply["problems"] = [str(problem) for problem in problems]
        return problems, reply

    def _check_file(self, path: Path) -> Iterable[Brick]:
        """Returns the bricks that it holds or names."""
        if path.stem.upper() == "README" or path.name.startswith("_"):
            return ()
        match path.suffix.lower():
            case ".md" if path.parent.name == FOLDERS["brick"]:
                return [bricks.load(path, path.stem).brick]
            case ".md":
                return [bricks.load(path).brick]
            case ".json" if path.name == bundles.PIN and path.parent.parent.name == bundles.FOLDER:
                bundles.pin_in(path.parent)
            case ".json":
                return self._template_at(path).graph.bricks.values()
            case ".yaml" if path.name == bundles.MANIFEST:
                bundles.read_manifest(path)
            case ".yaml" | ".yml" if tasks.is_task_file(path):
                self.tasks(path)
            case ".yaml" | ".yml":
                settings.read(path)
            case _:
                raise invalid(path, 1, "not a brick (.md), a template (.json) or settings (.yaml)")
        return ()

    def _list_bundles(self, reply: CatalogCheck) -> None:
        for layer in self._layers:
            if layer.bundle is None:
                continue
            listed = layer.bundle.listed(layer.origin)
            listed["bricks"] = self._given_by(layer, "brick")
            listed["templates"] = self._given_by(layer, "template")
            reply.setdefault("bundles", []).append(listed)

    def _given_by(self, layer: Layer, kind: Kind) -> list[str]:
        return [name for name in self._names[kind] if self.entries[kind][name].layer is layer]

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
