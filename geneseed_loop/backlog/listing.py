"""How far each task of a file has come, here or on another machine. This needs no agent, and starts nothing."""

from pathlib import Path

from geneseed_loop.backlog.terms import terms_of
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.models import Task
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.protocol import ListedTask, TaskListing, TaskStage
from geneseed_loop.task_loops import TaskLoops, begun_elsewhere


def listing(path: str, file: Path) -> TaskListing:
    loops = TaskLoops(path, file)
    tasks: list[Task] = []
    Catalog(loops.root, folder=path).tasks(file, lambda task, _: tasks.append(task))
    branches = loops.branches()
    entries = {task.name: _look_up(loops, task, task.name in branches) for task in tasks}
    for task in tasks:
        lacking = [name for name in task.after if entries[name]["stage"] != "done"]
        if lacking and entries[task.name]["stage"] == "ready":
            entries[task.name] = _entry(task, "held", f"It comes after {first_few(lacking)}")
    return {
        "ok": all(entry["stage"] != "error" for entry in entries.values()),
        "ready": [name for name, entry in entries.items() if entry["stage"] == "ready"],
        "tasks": list(entries.values()),
    }


def _look_up(loops: TaskLoops, task: Task, has_branch: bool) -> ListedTask:
    try:
        found = loops.find(task.name, task.requirement or "", terms_of(task), has_branch)
    except LoopError as error:
        return _entry(task, "error", str(error))
    match found.stage:
        case "new":
            return _entry(task, "ready")
        case "begun":
            return _entry(task, "begun", f"In {found.worktree}")
        case "elsewhere":
            return _entry(task, "elsewhere", begun_elsewhere(task.name))
        case "finished":
            return _entry(task, "done")


def _entry(task: Task, stage: TaskStage, reason: str = "") -> ListedTask:
    return {"name": task.name, "stage": stage, "reason": reason}
