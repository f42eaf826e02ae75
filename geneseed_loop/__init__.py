"""Leave a coding agent alone with a task and come back to a branch you can trust."""

# The hook imports this package before every shell command, so even `typing` stays out.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from geneseed_loop.engine.errors import LoopError
    from geneseed_loop.loop import Loop

__all__ = ["Loop", "LoopError"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    from geneseed_loop import loop

    return getattr(loop, name)
