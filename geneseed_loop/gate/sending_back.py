"""Sending back an agent that stops while the loop that it has been working still runs."""

import os
import shlex
from contextlib import suppress

from geneseed_loop.git import locate

MOST_TIMES = 2  # for one step


class Conversation:
    """One session of a host. Its file has three lines: a worktree, a step, and the times sent back at that step."""

    def __init__(self, session: str) -> None:
        name = "".join(filter(str.isalnum, session))[:100] or "none"
        self._folder = f"{locate.state_home()}/sessions"
        self._file = f"{self._folder}/{name}"

    def works_in(self, folder: str) -> None:
        checkout = locate.find(folder)
        if checkout is None or not checkout.on_loop():
            return
        if locate.first_line(self._file) == checkout.root:
            return
        with suppress(OSError):  # the stop hook is a help, and no reason to refuse a command
            os.makedirs(self._folder, mode=0o700, exist_ok=True)
            self._remember(checkout.root, step="", times=0)

    def reason_to_go_on(self) -> str | None:
        if not os.path.exists(self._file):
            return None
        from geneseed_loop import disk
        from geneseed_loop.gate import loop_state

        remembered = os.fsdecode(disk.read(self._file) or b"")
        root, last_step, last_times = remembered.rsplit("\n", 2)
        running = loop_state.running(root)
        called_by_runner = "LOOP_STEP_FILE" in os.environ
        if running is None or called_by_runner:
            disk.remove(self._file)
            return None
        times = int(last_times) if running.step == last_step else 0
        if times >= MOST_TIMES or running.has_runner:
            return None
        self._remember(root, running.step, times + 1)
        return (
            f"Your loop is still running. Go on with `loop -C {shlex.quote(root)} next --advance`. "
            "If you cannot do the step, record the outcome `error` and say why."
        )

    def _remember(self, root: str, step: str, times: int) -> None:
        from geneseed_loop import disk

        disk.replace(self._file, os.fsencode(f"{root}\n{step}\n{times}"))
