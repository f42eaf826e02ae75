"""`loop sync`: taking the base branch into a loop."""

from geneseed_loop.cli.base import answer, command, say, wants_json
from geneseed_loop.cli.hint import say_next
from geneseed_loop.cli.progress import Progress
from geneseed_loop.engine.text import first_few
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Synced


@command("sync")
def sync_command() -> None:
    """Merge the base branch into the loop, and check the result. A conflict or a failure is left for the agent."""
    progress = Progress(quiet=wants_json())
    loop = Loop(listener=progress.tell)
    with progress.live(lambda: None):
        synced = loop.sync()
    answer(synced, lambda _: _say_synced(loop, synced))


def _say_synced(loop: Loop, synced: Synced) -> None:
    if synced["fetchError"]:
        say(f"The remote could not be asked, so this goes by what is here. {synced['fetchError']}")
    if synced["result"] == "up to date":
        say("The loop has all of its base branch.")
    if synced["result"] == "later":
        say("The loop has work under way. It takes the base branch in as soon as that is committed.")
    for event in synced["events"]:
        if event.get("conflicts"):
            say(f"The agent is to resolve the conflicts in {first_few(event['conflicts'])}.")
    say_next(loop)
