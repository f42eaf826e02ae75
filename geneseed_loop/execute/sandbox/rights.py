"""A fence as the paths that a system's sandbox is given."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from geneseed_loop.execute.job import Fence
from geneseed_loop.execute.sandbox import caches, credentials


class Area(NamedTuple):
    """Real paths, each with all below it. Where two meet the longer path decides, and `allowed` wins a tie."""

    allowed: tuple[str, ...]
    denied: tuple[str, ...]

    def longest_last(self) -> list[tuple[str, bool]]:
        """Each path, with whether it is allowed."""
        verdicts = dict.fromkeys(self.denied, False) | dict.fromkeys(self.allowed, True)
        return sorted(verdicts.items(), key=lambda verdict: len(verdict[0]))


class Rights(NamedTuple):
    read: Area
    write: Area
    sealed: tuple[str, ...] = ()  # among those that `write` denies


def of(fence: Fence, *also_writable: str) -> Rights:
    writable = [*fence.write, *also_writable]
    if fence.caches:
        writable += caches.folders()
    return Rights(
        read=Area(_real(["/", *fence.read, *writable]), _real([*credentials.paths(), *fence.hidden])),
        write=Area(_real(writable), _real([*fence.protected, *fence.sealed])),
        sealed=_real(fence.sealed),
    )


def _real(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple({os.path.realpath(path): None for path in paths if os.path.exists(path)})
