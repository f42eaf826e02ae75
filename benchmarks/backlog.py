"""Task files to time, with an agent that takes a set time for a call and next to none of the processor."""

import subprocess
import time
from pathlib import Path

from workbench import BIN, repository

# It works `feature` in one iteration.
AGENT = r"""
sleep "$1"
card='{"intent": "Write it", "actions": ["logic"], "writeSet": ["'$LOOP_NAME'.txt"]}'
case $(cat "$LOOP_STEP_FILE") in
*'"validate": true'*) echo '{"card": '"$card"'}' ;;
*'"node": "identify"'*)
    [ -e "$LOOP_NAME.txt" ] && echo '{"outcome": "done"}' && exit
    echo '{"outcome": "more", "card": '"$card"'}' ;;
*'"node": "apply"'*) echo written > "$LOOP_NAME.txt"; echo '{"outcome": "pass"}' ;;
*) echo '{"outcome": "pass"}' ;;
esac
"""


class Backlog:
    def __init__(self, tasks, call_seconds):
        self.root = repository(100)
        agent = Path(self.root.parent, "agent.sh")
        agent.write_text(AGENT)
        rows = [f"  - {{name: task-{n}, template: feature, requirement: Write file {n}}}\n" for n in range(tasks)]
        file = Path(self.root.parent, "tasks.yaml")
        file.write_text("tasks:\n" + "".join(rows))
        self._command = [BIN / "loop", "run", "--tasks", file, "--test", "true"]
        self._command += ["--agent-command", f"sh {agent} {call_seconds}"]

    def command(self, jobs):
        return [*self._command, "--jobs", str(jobs)]

    def seconds_to_first_task(self):
        began = time.perf_counter()
        with subprocess.Popen(
            self.command(1), cwd=self.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as process:
            assert any("working" in line for line in process.stdout)
            taken = time.perf_counter() - began
            process.terminate()
        return taken
