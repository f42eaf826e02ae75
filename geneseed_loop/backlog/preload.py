"""Loading once, before the first fork, what every task would otherwise load for itself."""

import gc
from functools import cache

from geneseed_loop.modules import modules_of

PACKAGES = ("git", "store", "evidence", "session", "review", "signals", "execute")


@cache
def once() -> None:
    for package in PACKAGES:
        modules_of(f"geneseed_loop.{package}")
    gc.freeze()  # a fork's collector then leaves these pages shared, and has little to look through
