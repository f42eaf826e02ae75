"""The record of work that has gone ahead of a verdict: what the agent answered, and what the engine found.

Only the rehearsal writes it, and only by appending. Both it and the real loop hold the loop's lock when they do either.
"""

import json
import os
import shutil
from collections.abc import Iterable
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.engine.events import Declare, GiveUp, Report, Stall
from geneseed_loop.engine.outlook import Milestone
from geneseed_loop.store import codec
from geneseed_loop.store.store import Store

Said = Report | Declare | GiveUp | Stall
SAID: dict[str, type[Said]] = {kind.__name__: kind for kind in (Report, Declare, GiveUp, Stall)}


class Fork(NamedTuple):
    """A rehearsal begins. It meets every milestone anew."""

    tree: str


class Answer(NamedTuple):
    asked: str  # where the loop stood
    before: str  # the tree that the agent was given
    tree: str  # as the agent left it
    kind: str
    said: str  # as JSON
    files: str  # those that it made outside git

    @property
    def event(self) -> Said:
        return codec.decode(SAID[self.kind], json.loads(self.said))


class Unfinished(NamedTuple):
    """The files as a call left them that was cut off."""

    answers: int  # how many came before it
    before: str
    tree: str


class Found(NamedTuple):
    need: str
    fact: str  # as JSON
    tree: str  # as a check left it
    feedback: str
    files: str  # the results that later runs are compared with


Entry = Fork | Answer | Unfinished | Found | Milestone
ENTRIES: dict[str, type[Entry]] = {kind.__name__: kind for kind in (Fork, Answer, Unfinished, Found, Milestone)}


class Record:
    def __init__(self, store: Store) -> None:
        assert store.local.ahead
        self._folder = f"{store.files.ahead}/{store.local.ahead.record}"
        self._file = f"{self._folder}/record.jsonl"
        self.answers: list[Answer] = []
        self.unfinished: dict[int, Unfinished] = {}
        self.found: dict[str, Found] = {}
        self.milestones: list[Milestone] = []
        self.trees: list[str] = []
        for kind, fields in disk.entries(self._file):
            self._take(codec.decode(ENTRIES[kind], fields))

    def _take(self, entry: Entry) -> None:
        if entry.tree not in self.trees[-1:]:
            self.trees.append(entry.tree)
        match entry:
            case Fork():
                self.milestones = []
            case Answer():
                self.answers.append(entry)
            case Unfinished():
                self.unfinished[entry.answers] = entry
            case Found():
                self.found[entry.need] = entry
            case Milestone():
                self.milestones.append(entry)

    def add(self, entry: Entry) -> None:
        os.makedirs(self._folder, exist_ok=True)
        disk.append_entry(self._file, [type(entry).__name__, codec.encode(entry)])
        self._take(entry)

    @property
    def last_written(self) -> int:
        return os.stat(self._file).st_mtime_ns

    @property
    def newest_work(self) -> str:
        return (self.unfinished.get(len(self.answers)) or self.answers[-1]).tree

    def keep_files(self, folder: str, paths: Iterable[str]) -> str:
        """Returns the name by which they are given back."""
        name = os.urandom(4).hex()
        copy_files(folder, self.place_of(name), paths)
        return name

    def place_of(self, name: str) -> str:
        return f"{self._folder}/{name}"

    def files_in(self, name: str) -> list[str]:
        kept = self.place_of(name)
        return [os.path.relpath(f"{inner}/{file}", kept) for inner, _, files in os.walk(kept) for file in files]


def copy_files(source: str, target: str, paths: Iterable[str]) -> None:
    """A link is copied as one, and none is written through."""
    for path in paths:
        copy = f"{target}/{path}"
        folder = os.path.dirname(copy)
        if os.path.realpath(folder) != os.path.normpath(f"{os.path.realpath(target)}/{os.path.dirname(path)}"):
            continue
        os.makedirs(folder, exist_ok=True)
        staged = f"{copy}.{os.getpid()}.tmp"
        shutil.copy2(f"{source}/{path}", staged, follow_symlinks=False)
        os.replace(staged, copy)
