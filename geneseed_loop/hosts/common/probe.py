"""How doctor asks a program or a settings file a question. Whatever goes wrong, the answer is empty."""

import json
import os
import threading
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from geneseed_loop import disk
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Job
from geneseed_loop.hosts.common.record import Json

PATIENCE = 20
MOST_OUTPUT = 8 * 1024 * 1024


def output(*argv: str, feed: str = "") -> str:
    with TemporaryDirectory() as folder:
        job = _job(argv, folder)
        disk.write(job.stdin, feed.encode())
        process.run(job)
        return _printed(job)


def conversation(*argv: str, feed: str, until: Callable[[str], bool]) -> str:
    """The output of a server that would quit at the end of its input. It is ended once it has said enough."""
    with TemporaryDirectory() as folder:
        job = _job(argv, folder)
        os.mkfifo(job.stdin)
        # Opened for reading too, a pipe does not wait for its reader.
        with open(job.stdin, "r+b", buffering=0) as pipe:
            pipe.write(feed.encode())
            answered = _Condition(lambda: until(_printed(job)))
            process.run(job._replace(cancel=answered))
        return _printed(job)


def settings(path: str) -> Json:
    try:
        data = json.loads(Path(path).read_bytes())
    except (OSError, ValueError):
        return {}
    if isinstance(data, dict):
        return data
    return {}


def _job(argv: tuple[str, ...], folder: str) -> Job:
    return Job(
        role="probe",
        argv=argv,
        cwd=".",
        env=os.environ,
        timeout=PATIENCE,
        log=f"{folder}/out",
        errors=f"{folder}/err",
        stdin=f"{folder}/in",
        most_output=MOST_OUTPUT,
    )


def _printed(job: Job) -> str:
    return disk.tail(job.log, MOST_OUTPUT)


class _Condition(threading.Event):
    """An event that counts as set while a condition holds. A job's `cancel` is polled, so nobody need set it."""

    def __init__(self, holds: Callable[[], bool]) -> None:
        super().__init__()
        self._holds = holds

    def is_set(self) -> bool:
        return self._holds()
