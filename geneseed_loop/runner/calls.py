"""Getting one agent to answer one question, through bad answers and outages."""

import json
import os
import threading
import time

from geneseed_loop import disk, hosts
from geneseed_loop.catalog.models import Profile
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Job, shell
from geneseed_loop.hosts.common import output
from geneseed_loop.hosts.common.record import Said
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner import events, fence, prompt
from geneseed_loop.runner.answers import Answer, NoAnswer, answer_in, quoted
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.runner.profiles import Agent, Chain
from geneseed_loop.runner.questions import Question

TRIES = 3
MOST_OUTPUT = 64 * 1024 * 1024
READ_BACK = 8 * 1024 * 1024
ERRORS_READ_BACK = 20_000
FIRST_PAUSE = 2.0
LONGEST_PAUSE = 300


class Cancelled(Exception):
    pass


class CallFiles:
    """What one call was given, and what it printed."""

    def __init__(self, stem: str) -> None:
        self.prompt = f"{stem}.prompt"
        self.step = f"{stem}.json"
        self.output = f"{stem}.out"
        self.errors = f"{stem}.err"

    def write(self, question: Question) -> None:
        step = {**question.step, "schema": question.schema}
        disk.write(self.prompt, question.prompt.encode(errors="replace"), private=True)
        disk.write(self.step, json.dumps(step).encode(), private=True)

    def read(self, profile: Profile, status: int) -> Said:
        printed = disk.tail(self.output, READ_BACK)
        errors = disk.tail(self.errors, ERRORS_READ_BACK)
        if profile.host:
            return output.from_host(hosts.named(profile.host).call, printed, errors)
        return output.from_command(status, printed, errors)

    def cut_short(self) -> None:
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
            if answer.reason:
                asked = question._replace(prompt=question.prompt + prompt.try_again(answer.reason))
        return answer

    def _through_outages(self, chain: Chain, question: Question) -> Said:
        pause = FIRST_PAUSE
        while True:
            for agent in chain:
                said = self._call(agent, question)
                if said.failure == "key":
                    reason = quoted(said.text)
                    raise LoopError(f"{agent.name} cannot work: {reason}\nMend that, then go on with `loop run`.")
                if said.failure != "outage":
                    return said
                self._tell(events.Outage(agent.name, quoted(said.text)))
            self._tell(events.Paused(pause))
            seconds_left = max(0, self._ledger.seconds_left)
            self.cancel.wait(min(pause, seconds_left))
            pause = min(2 * pause, LONGEST_PAUSE)

    def _call(self, agent: Agent, question: Question) -> Said:
        if self.cancel.is_set():
            raise Cancelled
        node = question.step["node"]
        number = self._ledger.start_call()
        files = CallFiles(self._view.files.log(f"call-{number:04}-{node}"))
        files.write(question)
        job = self._job(agent.profile, question.read_only, files)
        began = time.monotonic()
        ending = process.run(job)
        if isinstance(ending, int):
            said = files.read(agent.profile, ending)
        elif ending == "flood":
            files.cut_short()
            said = Said("it printed without end", failure="other")
        else:
            said = Said(f"it ran over {job.timeout:g} s", failure="other")
        self._ledger.end_call(node, agent.model_label, time.monotonic() - began, said)
        if ending == "cancelled":
            raise Cancelled
        if ending == "timeout":
            self._ledger.require_time()
        return said

    def _job(self, profile: Profile, read_only: bool, files: CallFiles) -> Job:
        argv, variables = self._command(profile, read_only)
        timeout = min(self._ledger.budgets.node_timeout, self._ledger.seconds_left)
        job = self._view.job("agent", argv, timeout, files.output)
        job = fence.around(job, profile, read_only, self._view)
        return job._replace(
            env={**job.env, **variables, "LOOP_STEP_FILE": files.step},
            errors=files.errors,
            stdin=files.prompt,
            locks=(self._lock,),
            most_output=MOST_OUTPUT,
            cancel=self.cancel,
        )

    def _command(self, profile: Profile, read_only: bool) -> tuple[tuple[str, ...], dict[str, str]]:
        """The arguments, and the variables that go with them."""
        if profile.host is None:
            return shell(profile.command or ""), {"LOOP_MODEL": profile.model or ""}
        call = fence.call_of(profile.host, self._view)
        policy_file = self._view.files.read_only_policy(profile.host)
        if read_only and call.policy and not os.path.exists(policy_file):
            disk.write(policy_file, call.policy.encode())
        arguments = call.arguments(read_only, self._view.root, policy_file)
        if profile.model:
            arguments += [call.model_flag, profile.model]
        return (profile.host, *arguments, *profile.args), call.environment(read_only)


def _answer_from(said: Said, question: Question) -> Answer | NoAnswer:
    if said.failure:
        return NoAnswer(quoted(said.text))
    return answer_in(said.text, question)
