"""What the gate asks about a checkout. Git is imported and started only where its files do not tell."""

from geneseed_loop.git import locate
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import LOOP_FILE, PREFIX


def ask_git(checkout: Checkout, *arguments: str) -> str:
    from geneseed_loop.git.command import Git

    return Git(checkout.root).maybe(*arguments)


def on_loop_branch(path: str) -> Checkout | None:
    checkout = locate.find(path)
    if checkout and checkout.branch().startswith(PREFIX):
        return checkout
    return None


def loop_at(path: str) -> Checkout | None:
    """The checkout that holds a path, if it has a loop that is not closed."""
    checkout = on_loop_branch(path)
    if checkout is None or checkout.on_loop():
        return checkout
    # Removing LOOP.md does not close a loop: only a commit without it does.
    if ask_git(checkout, "rev-parse", "-q", "--verify", f"HEAD:{LOOP_FILE}"):
        return checkout
    return None
