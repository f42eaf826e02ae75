"""What outlasts a loop's worktree: its state, notes, ledger and logs, in the git directory that all worktrees share.

The first three are second names of the loop's own files. So they cost a turn no writing, and are whole however the
worktree goes.
"""

import os
from contextlib import suppress

from geneseed_loop import disk
from geneseed_loop.git.locate import Checkout
from geneseed_loop.store.files import LoopFiles


def _folder(checkout: Checkout) -> str:
    return f"{checkout.common_dir}/loop-archive"


def of_loop(checkout: Checkout, loop_id: str) -> LoopFiles:
    return LoopFiles(f"{_folder(checkout)}/{loop_id}")


def newest_first(checkout: Checkout) -> list[LoopFiles]:
    if not os.path.isdir(_folder(checkout)):
        return []
    archived = (of_loop(checkout, loop_id) for loop_id in os.listdir(_folder(checkout)))
    whole = [files for files in archived if os.path.exists(files.state)]
    return sorted(whole, key=lambda files: os.stat(files.state).st_mtime_ns, reverse=True)


def keep(own: LoopFiles, archived: LoopFiles) -> None:
    os.makedirs(archived.folder, mode=0o700, exist_ok=True)
    _link(own.notes, archived.notes)
    _link(own.ledger, archived.ledger)
    _link(own.state, archived.state)


def keep_with_logs(own: LoopFiles, archived: LoopFiles) -> None:
    """Logs are copied, as a later loop on the branch writes over them."""
    import shutil

    keep(own, archived)
    shutil.copytree(own.logs, archived.logs, dirs_exist_ok=True, ignore_dangling_symlinks=True)


def bring_back(archived: LoopFiles, own: LoopFiles) -> None:
    """A loop that goes on in a new worktree goes on with its notes and its ledger."""
    _link(archived.notes, own.notes)
    _link(archived.ledger, own.ledger)


def _link(source: str, target: str) -> None:
    if not os.path.exists(source):
        return
    with suppress(FileNotFoundError):
        if os.path.samefile(source, target):
            return
    staged = f"{target}.{os.getpid()}.tmp"
    disk.remove(staged)
    try:
        os.link(source, staged)
    except OSError:  # not every file system has hard links
        disk.write(staged, disk.read(source) or b"")
    os.replace(staged, target)
