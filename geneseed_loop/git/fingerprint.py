"""A checksum of a diff that a clean rebase leaves the same. LOOP.md stores it, so the way it is made is a format."""

import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from geneseed_loop.git.diff import RENAMES, Diff, Entry
from geneseed_loop.git.names import LOOP_FILE
from geneseed_loop.signals.change import ABSENT

# Added and deleted files stay out of the patch, as git would load even a big one to show it.
PATCH = ("-r", "-p", "-U0", *RENAMES, "--full-index", "--diff-filter=ad", "--no-ext-diff", "--no-textconv")


@contextmanager
def fingerprinting(diff: Diff) -> Iterator[Callable[[], str]]:
    """Git works on the patch meanwhile, on another core. What is yielded waits for the result."""
    sums = [_sum_of_whole_file(entry) for entry in diff.entries if ABSENT in (entry.old_mode, entry.mode)]
    with diff.git.start("diff-tree", *PATCH, diff.old, diff.new, "--", f":!{LOOP_FILE}") as process:
        patch = process.stdout or ()
        reader = threading.Thread(target=lambda: sums.append(_sum_of_patch(patch)), daemon=True)
        reader.start()

        def fingerprint() -> str:
            reader.join()
            return f"{sum(sums) % 2**32:08x}"

        yield fingerprint


def _sum_of_whole_file(entry: Entry) -> int:
    return zlib.crc32(f"{entry.old_mode}{entry.mode}{entry.old_blob}{entry.blob}".encode())


def _sum_of_patch(patch: Iterable[bytes]) -> int:
    """Of the lines added and removed, in order. Context and names stay out, as a clean rebase can change them."""
    total = 0
    of_file = 0
    blob = b""
    in_hunks = False
    for line in patch:
        if line.startswith(b"diff "):
            total += of_file
            of_file = 1
            in_hunks = False
        elif line.startswith(b"@@"):
            in_hunks = True
        elif line.startswith(b"index "):
            blob = line.partition(b"..")[2]
        elif line.startswith(b"Binary "):
            of_file = zlib.crc32(blob, of_file)
        elif in_hunks or line.startswith(b"new mode"):
            of_file = zlib.crc32(line, of_file)
    return total + of_file
