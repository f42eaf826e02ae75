"""`loop watch`: what agents and checks are doing now.

This goes by the folder of logs and not by the state, as work may go on while the loop waits. A log is locked for as
long as its program runs.
"""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from geneseed_loop import disk, hosts
from geneseed_loop.engine.standing import standing
from geneseed_loop.engine.text import one_line, plural
from geneseed_loop.protocol import Sighting
from geneseed_loop.review.activity import work
from geneseed_loop.review.followed_log import Deeds, FollowedLog
from geneseed_loop.review.live_text import masked
from geneseed_loop.review.tally import Tally
from geneseed_loop.store.store import Store

MOST_LINES = 200  # of one log in one look
CALL = re.compile(r"call-(?P<number>\d+)-(?P<node>.+)\.(?P<stream>out|err)")
PROGRAM = re.compile(r"(\d+-)?(?P<name>.+)\.log")


class Stamp(NamedTuple):
    changed: int
    size: int


class Watcher:
    """It begins with the programs that run now, from their start. It writes nothing, and holds no one up."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._followed: dict[str, FollowedLog] = {}
        self._standing: str | None = None
        # The logs that are read to their end, as they were then.
        self._ended = {name: stamp for name, stamp in self._logs().items() if not self._is_running(name)}
        self.is_over = False  # the loop is done, and all of it has been seen

    def look(self) -> list[Sighting]:
        """What is new since the last look. This does not wait."""
        self._store.load()
        at_work = work(self._store)
        sightings: list[Sighting] = []
        for name, stamp in self._logs().items():
            if self._ended.get(name) != stamp:
                with suppress(FileNotFoundError):
                    sightings += self._read(name, stamp)
        sightings += self._new_standing(at_work["doing"])
        self.is_over = self._store.state.position is None and at_work["activity"] is None
        return sightings

    def _logs(self) -> dict[str, Stamp]:
        """Oldest first."""
        stamps = {}
        for entry in os.scandir(self._store.files.logs):
            if CALL.fullmatch(entry.name) or PROGRAM.fullmatch(entry.name):
                with suppress(FileNotFoundError):
                    stamps[entry.name] = _stamp(entry.stat())
        return {name: stamps[name] for name in sorted(stamps, key=stamps.__getitem__)}

    def _is_running(self, name: str) -> bool:
        return disk.is_locked(self._store.files.log(name))

    def _read(self, name: str, stamp: Stamp) -> Iterator[Sighting]:
        source = _source_of(name)
        is_running = self._is_running(name)
        runs_again = is_running and name in self._ended
        with open(self._store.files.log(name), "rb") as file:
            # It may have grown once more between the stamp and its end.
            has_ended = not is_running and _stamp(os.fstat(file.fileno())) == stamp
            log = self._followed.get(name)
            if log is None or runs_again or not log.goes_on_in(file):
                log = FollowedLog(source, self._deeds_of(name))
                self._followed[name] = log
                if not name.endswith(".err"):
                    yield {"kind": "began", "source": source, "text": ""}
            yield from _newest(log.read(file, stamp.size, has_ended), source)
        self._ended.pop(name, None)
        if has_ended:
            self._ended[name] = stamp

    def _deeds_of(self, name: str) -> Deeds | None:
        call = CALL.fullmatch(name)
        if call is None or call["stream"] == "err":
            return None
        tally = Tally(self._store.files.ledger)
        by_number = dict(enumerate(tally.hosts, start=1))
        host = by_number.get(int(call["number"]))
        if host not in hosts.names():
            return None
        return hosts.named(host).call.deeds

    def _new_standing(self, doing: str) -> list[Sighting]:
        """Where a running loop stands is said once. From then on, its logs say it."""
        state = self._store.state
        sentences = [doing]
        if self._standing is None or state.status != "running":
            sentences.insert(0, standing(state).where)
        text = ". ".join(filter(None, sentences))
        if not text or (self._standing or "").endswith(text):
            return []
        self._standing = text
        return [{"kind": "standing", "source": "loop", "text": one_line(masked(f"{text}."), 1000)}]


def _stamp(stat: os.stat_result) -> Stamp:
    return Stamp(stat.st_mtime_ns, stat.st_size)


def _source_of(name: str) -> str:
    call = CALL.fullmatch(name)
    if call:
        return one_line(f"call {int(call['number'])}: {call['node']}")
    return one_line(PROGRAM.sub(r"\g<name>", name))


def _newest(sightings: Iterator[Sighting], source: str) -> Iterator[Sighting]:
    kept = deque(enumerate(sightings), maxlen=MOST_LINES)
    if not kept:
        return
    skipped, _ = kept[0]
    if skipped:
        yield {"kind": "skipped", "source": source, "text": f"… {plural(skipped, 'line')} left out"}
    for _, sighting in kept:
        yield sighting
