"""The line that ends a person's command: where the loop stands, and what to do next."""

from geneseed_loop.cli.base import say
from geneseed_loop.loop import Loop


def say_next(loop: Loop) -> None:
    status = loop.status()
    if status["status"] == "running":
        say(f"{status['where']}. Next: `loop run`, or tell your agent to go on.")
    elif status["status"] == "done":
        say(f"{status['where']}. Next: `loop log`, then `loop ship` or `loop close`.")
    else:
        say(f"{status['where']}. Next: `{status['next']}`.")
