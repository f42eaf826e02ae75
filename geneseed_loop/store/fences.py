"""What each of a loop's programs may have, once `loop run` has put the loop in the sandbox."""

import os
import re
from collections.abc import Iterator

from geneseed_loop import disk, hosts
from geneseed_loop.execute.job import Fence, Role
from geneseed_loop.git.locate import Checkout, state_home
from geneseed_loop.store import registry
from geneseed_loop.store.store import Store


def for_job(store: Store, role: Role, root: str) -> Fence:
    """`root` is the worktree, or a clean checkout."""
    sandbox = store.local.sandbox
    assert sandbox
    write = (root, *sandbox.write)
    if role in ("check", "context"):
        write += (store.files.reports,)
    logins = [path for name in hosts.names() for path in hosts.named(name).belongings().logins]
    return Fence(
        write=write,
        protected=_protected(store.checkout),
        sealed=protected_inside(store.checkout, root),
        read=sandbox.read,
        hidden=(*logins, registry.console_folder()),
        variables=sandbox.variables,
        pinned=tuple(_git_links(root)),
    )


def for_git_hooks(store: Store) -> Fence | None:
    """A hook may stage files and edit the message. It may not move a ref, or change git's set-up."""
    sandbox = store.local.sandbox
    assert sandbox
    if not sandbox.git_hooks:
        return None
    checkout = store.checkout
    fence = for_job(store, "hook", checkout.root)
    of_git = (f"{checkout.common_dir}/objects", f"{checkout.common_dir}/lfs", f"{checkout.git_dir}/COMMIT_EDITMSG")
    return fence._replace(write=(*fence.write, *of_git))


def protected_inside(checkout: Checkout, root: str) -> tuple[str, ...]:
    """For a loop that was started in place, the git directory is among them."""
    return tuple(path for path in _protected(checkout) if os.path.realpath(path).startswith(f"{root}/"))


def _protected(checkout: Checkout) -> tuple[str, ...]:
    return (*checkout.all_roots(), checkout.common_dir, state_home())


def _git_links(root: str) -> Iterator[str]:
    """The `.git` files, which tell git whose settings and hooks to run. Submodules have one each."""
    if os.path.isfile(f"{root}/.git"):
        yield f"{root}/.git"
    modules = os.fsdecode(disk.read(f"{root}/.gitmodules") or b"")
    for path in re.findall(r'(?m)^\s*path\s*=\s*"?(.*?)"?\s*$', modules):
        submodule = os.path.realpath(f"{root}/{path}")
        if submodule.startswith(f"{root}/"):
            yield from _git_links(submodule)
