"""Getting one agent to answer one question, through bad answers and outages."""

import json
import os
import threading
import time
from datetime import datetime
from typing import NamedTuple

from geneseed_loop import disk, hosts
from geneseed_loop.catalog.models import Profile
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Ending, Job, shell
from geneseed_loop.hosts.common import output
from geneseed_loop.hosts.common.record import Said
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner import events, fence, instructions, prompt, resets
from geneseed_loop.runner.answers import Answer, NoAnswer, answer_in, quoted_failure
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.runner.profiles import Agent, Chain
from geneseed_loop.runner.questions import Question

TRIES = 3
MOST_OUTPUT = 64 * 1024 * 1024
READ_BACK = 8 * 1024 * 1024
ERRORS_READ_BACK = 20_000
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 300
LONGEST_NAP = 30


class Cancelled(Exception):
    pass


class _CommandLine(NamedTuple):
    argv: tuple[str, ...]
    variables: dict[str, str]


class CallFiles:
    """What one call was given, and what it printed."""

    def __init__(self, stem: str) -> None:
        self.prompt = f"{stem}.prompt"
        self.step = f"{stem}.json"
        self.output = f"{stem}.out"
        self.errors = f"{stem}.err"

    def write(self, question: Question, profile: Profile, root: str) -> None:
        step = {**question.step, "schema": question.schema}
        text = prompt.instructions(instructions.unread_by(profile.host, root)) + question.prompt
        if profile.host:
            text = prompt.escaped(text, hosts.named(profile.host).call.expands)
        disk.write(self.prompt, text.encode(errors="replace"), private=True)
        disk.write(self.step, json.dumps(step).encode(), private=True)

    def read(self, job: Job, profile: Profile, ending: Ending) -> Said:
        """A call that was cut short has no answer, but what it says it has spent still counts."""
        if isinstance(ending, int):
            return self._parse(profile, ending)
        reason = f"it ran over {job.timeout:g} s"
        if ending == "flood":
            self._cut_short()
            reason = "it printed without end"
        return self._parse(profile, status=1)._replace(text=reason, failure="other")

    def _parse(self, profile: Profile, status: int) -> Said:
        errors = disk.tail(self.errors, ERRORS_READ_BACK)
        if profile.host:  # it states the cost of each turn as it goes
            printed = disk.tail(self.output, MOST_OUTPUT)
            return output.from_host(hosts.named(profile.host).call, printed, errors, status)
        return output.from_command(status, disk.tail(self.output, READ_BACK), errors)

    def _cut_short(self) -> None:
        for file in (self.output, self.errors):
            if os.path.getsize(file) > READ_BACK:
                os.truncate(file, READ_BACK)


class Caller:
    def __init__(self, view: LoopView, ledger: Ledger, tell: events.Tell, lock: int) -> None:
        """Each agent holds `lock` for as long as it runs."""
        self._view = view
        self._ledger = ledger
        self._tell = tell
        self._lock = lock
        self.cancel = threading.Event()

    def ask(self, chain: Chain, question: Question) -> Answer | NoAnswer:
        asked = question
        for _ in range(TRIES):
            said = self._through_outages(chain, asked)
            answer = _answer_from(said, question)
            if isinstance(answer, Answer):
                break
            self._tell(events.AnswerRefused(question.step["node"], answer.reason))
            asked = question._replace(prompt=question.prompt + prompt.try_again(answer.reason))
        return answer

    def _through_outages(self, chain: Chain, question: Question) -> Said:
        pause = FIRST_PAUSE
        while True:
            for agent in chain:
                if self._reset_of(agent) > time.time():
                    continue
                said = self._call(agent, question)
                if said.failure == "key":
                    reason = quoted_failure(said.text)
                    raise LoopError(f"{agent.name} cannot work: {reason}\nMend that, then go on with `loop run`.")
                if said.failure != "outage":
                    return said
                self._note_outage(agent, said.text)
            first_reset = min(self._reset_of(agent) for agent in chain)
            self._pause(max(pause, first_reset - time.time()))
            pause = min(2 * pause, LONGEST_PAUSE)

    def _reset_of(self, agent: Agent) -> float:
        return self._ledger.reset_of(_account_of(agent))

    def _note_outage(self, agent: Agent, message: str) -> None:
        reset = resets.stated_in(message, time.time())
        shown = None
        if reset:
            self._ledger.note_reset(_account_of(agent), reset)
            shown = _local_time(reset)
        self._tell(events.Outage(agent.name, quoted_failure(message), shown))

    def _pause(self, seconds: float) -> None:
        end = time.time() + seconds
        until = _local_time(end)
        self._ledger.pause(until)
        self._tell(events.Paused(seconds, until, outlasts_budget=seconds > self._ledger.seconds_left))
        # A wait stands still while the machine is suspended, and the clock does not.
        while time.time() < end:
            self._ledger.require_time()
            nap = min(end - time.time(), self._ledger.seconds_left, LONGEST_NAP)
            if self.cancel.wait(nap):
                raise Cancelled

    def _call(self, agent: Agent, question: Question) -> Said:
        if self.cancel.is_set():
            raise Cancelled
        node = question.step["node"]
        number = self._ledger.start_call(agent.profile.host)
        files = CallFiles(self._view.files.log(f"call-{number:04}-{node}"))
        files.write(question, agent.profile, self._view.root)
        job = self._job(agent.profile, question.read_only, files)
        began = time.monotonic()
        ending = process.run(job)
        said = files.read(job, agent.profile, ending)
        self._ledger.end_call(node, agent.model_label, time.monotonic() - began, said)
        if ending == "cancelled":
            raise Cancelled
        if ending == "timeout":
            self._ledger.require_time()
        return said

    def _job(self, profile: Profile, read_only: bool, files: CallFiles) -> Job:
        command = self._command(profile, read_only)
        timeout = min(self._ledger.budgets.node_timeout, self._ledger.seconds_left)
        job = self._view.job("agent", command.argv, timeout, files.output)
        job = fence.around(job, profile, read_only, self._view)
        return job._replace(
            env={**job.env, **command.variables, "LOOP_STEP_FILE": files.step},
            errors=files.errors,
            stdin=files.prompt,
            locks=(self._lock,),
            most_output=MOST_OUTPUT,
            cancel=self.cancel,
        )

    def _command(self, profile: Profile, read_only: bool) -> _CommandLine:
        if profile.host is None:
            return _CommandLine(shell(profile.command or ""), {"LOOP_MODEL": profile.model or ""})
        call = fence.call_of(profile.host, self._view)
        policy_file = self._view.files.read_only_policy(profile.host)
        if read_only and call.policy and not os.path.exists(policy_file):
            disk.write(policy_file, call.policy.encode())
        arguments = call.arguments(read_only, self._view.root, policy_file)
        if profile.model:
            arguments += [call.model_flag, profile.model]
        return _CommandLine((profile.host, *arguments, *profile.args), call.environment(read_only))


def _local_time(moment: float) -> datetime:
    return datetime.fromtimestamp(round(moment)).astimezone()


def _account_of(agent: Agent) -> str:
    """What a usage limit holds for. In a backlog, different commands go by the same name."""
    return json.dumps([agent.name, agent.model_label, agent.profile.command])


def _answer_from(said: Said, question: Question) -> Answer | NoAnswer:
    if said.failure:
        return NoAnswer(quoted_failure(said.text))
    return answer_in(said.text, question)
