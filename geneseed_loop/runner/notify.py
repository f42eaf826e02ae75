"""The `notify` command of the settings, which is given a run's report."""

import json

from geneseed_loop import disk
from geneseed_loop.execute import process
from geneseed_loop.execute.job import shell
from geneseed_loop.execute.logs import excerpt
from geneseed_loop.protocol import RunReport
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner.events import NotifyFailed, Tell

SECONDS = 30


def send(command: str, report: RunReport, view: LoopView, tell: Tell) -> None:
    message = {"event": report["outcome"], **report}
    message_file = view.files.log("notify.json")
    disk.write(message_file, f"{json.dumps(message)}\n".encode())
    job = view.job("notify", shell(command), SECONDS, view.files.log("notify.log"))
    ending = process.run(job._replace(stdin=message_file))
    if ending != 0:
        tell(NotifyFailed(excerpt(job.log, 300)))
