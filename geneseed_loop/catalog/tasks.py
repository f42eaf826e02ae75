"""A task file: a backlog for `loop run --tasks`."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from geneseed_loop.catalog.documents import Document, Invalid, read_text
from geneseed_loop.catalog.models import Task, TaskFile
from geneseed_loop.catalog.origins import SETTINGS
from geneseed_loop.catalog.templates import is_file_name
from geneseed_loop.catalog.validation import validate
from geneseed_loop.catalog.yaml_document import parse_yaml
from geneseed_loop.engine.errors import LoopError, did_you_mean
from geneseed_loop.engine.graph_rules import Place
from geneseed_loop.engine.text import within_limit

LARGEST = 8 * 1024 * 1024
Fault = tuple[Place, str]


def is_task_file(path: Path) -> bool:
    """Of a YAML file, which may also hold settings."""
    if path.name == SETTINGS:
        return False
    data = _parse(path).data
    return path.stem == "tasks" or (isinstance(data, dict) and "tasks" in data)


def read(path: Path, take: Callable[[Task], object]) -> None:
    """`take` gets each task with its requirement. What it refuses is listed with the file's other problems."""
    document = _parse(path)
    tasks = validate(TaskFile, document).tasks
    faults = [*_repeated_names(tasks), *_unknown_names(tasks), *_circle(tasks)]
    for index, task in enumerate(tasks):
        try:
            take(_with_requirement(task, path.parent))
        except LoopError as error:
            faults.append((("tasks", index), _cause(error)))
    if faults:
        problems = [document.problem(place, message) for place, message in faults]
        raise Invalid(sorted(problems))


def template_of(task: Task, folder: Path) -> str:
    """Its name, or else a path that holds from any folder."""
    if is_file_name(task.template):
        return str(folder.absolute() / task.template)
    return task.template


def _parse(path: Path) -> Document:
    return parse_yaml(path, read_text(path, LARGEST))


def _cause(error: LoopError) -> str:
    if isinstance(error, Invalid):
        return str(error.problems[0])
    return str(error)


def _with_requirement(task: Task, folder: Path) -> Task:
    if bool(task.requirement) == bool(task.requirement_file):
        raise LoopError("give one of `requirement` and `requirementFile`")
    text = task.requirement or ""
    if task.requirement_file:
        text = read_text(folder / task.requirement_file)
    if not text.strip():
        raise LoopError("the requirement is empty; say what is to be done")
    return task.model_copy(update={"requirement": within_limit(text.strip(), "requirement")})


def _repeated_names(tasks: list[Task]) -> Iterator[Fault]:
    """Some file systems take names that differ in case for one branch."""
    seen = set()
    for index, task in enumerate(tasks):
        if task.name.lower() in seen:
            yield ("tasks", index, "name"), f"an earlier task is named `{task.name}` too; rename one"
        seen.add(task.name.lower())


def _unknown_names(tasks: list[Task]) -> Iterator[Fault]:
    names = dict.fromkeys(task.name for task in tasks)
    for index, task in enumerate(tasks):
        for position, name in enumerate(task.after):
            if name not in names:
                yield ("tasks", index, "after", position), f"there is no task `{name}`; {did_you_mean(name, names)}"


def _circle(tasks: list[Task]) -> Iterator[Fault]:
    try:
        TopologicalSorter({task.name: task.after for task in tasks}).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        index = [task.name for task in tasks].index(circle[0])
        yield ("tasks", index, "after"), f"a circle, in which none can start: {' after '.join(circle)}; break it"
