"""Getting one agent to answer one question, through bad answers and outages."""

import json
import os
import threading
import time
from collections.abc import Callable

from geneseed_loop import disk, hosts
from geneseed_loop.catalog.models import Profile
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import one_line
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Job, shell
from geneseed_loop.hosts.common import output
from geneseed_loop.hosts.common.record import Said
from geneseed_loop.review.view import LoopView
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.runner.profiles import Named
from geneseed_loop.runner.questions import Question, Unusable, answer_in
from geneseed_loop.signals.secret import mask
from geneseed_loop.untyped import Reply

TRIES = 3
MOST_OUTPUT = 64 * 1024 * 1024
READ_BACK = 8 * 1024 * 1024
FIRST_PAUSE, LONGEST_PAUSE = 2.0, 300


class Cancelled(Exception):
    pass


class Caller:
    def __init__(self, store: LoopView, ledger: Ledger, tell: Callable[[Reply], None], held: tuple[int, ...]) -> None:
        self._store, self._ledger, self._tell, self._held = store, ledger, tell, held
        self.cancel = threading.Event()

    def ask(self, chain: list[Named], question: Question) -> Reply | str:
        """A valid answer, or the reason why there is none."""
        reason = ""
        for _ in range(TRIES):
            again = f"\n## Try again\nYour last answer could not be used: {reason}\n" if reason else ""
            said = self._through_outages(chain, question._replace(prompt=question.prompt + again))
            try:
                if said.failure:
                    raise Unusable(said.text)
                return answer_in(said.text, question)
            except Unusable as unusable:
                reason = one_line(mask(str(unusable)), 400)
                self._tell({"event": "unusable", "node": question.step["node"], "reason": reason})
        return reason

    def _through_outages(self, chain: list[Named], question: Question) -> Said:
        pause = FIRST_PAUSE
        while True:
            for name, profile in chain:
                said = self._call(name, profile, question)
                reason = one_line(mask(said.text), 400) if said.failure else ""
                if said.failure == "key":
                    raise LoopError(f"{name} cannot work: {reason}\nMend that, then go on with `loop run`.")
                if said.failure != "outage":
                    return said
                self._tell({"event": "outage", "agent": name, "reason": reason})
            self._tell({"event": "pause", "seconds": pause})
            self.cancel.wait(max(0, min(pause, self._ledger.seconds_left)))
            pause = min(2 * pause, LONGEST_PAUSE)

    def _call(self, name: str, profile: Profile, question: Question) -> Said:
        if self.cancel.is_set():
            raise Cancelled
        root, step = self._store.root, question.step
        stem = f"{self._store.files.folder}/logs/call-{self._ledger.start_call():04}-{step['node']}"
        disk.write(f"{stem}.prompt", question.prompt.encode(errors="replace"), private=True)
        disk.write(f"{stem}.json", json.dumps({**step, "schema": question.schema}).encode(), private=True)
        argv, variables = self._command(profile, question.read_only)
        env = dict(self._store.job("agent", argv, 0, "").env) | variables
        timeout = min(self._ledger.budgets.node_timeout, self._ledger.seconds_left)
        began = time.monotonic()
        ending = process.run(
            Job(
                "agent",
                argv,
                root,
                env | {"LOOP_STEP_FILE": f"{stem}.json"},
                timeout,
                f"{stem}.out",
                errors=f"{stem}.err",
                stdin=f"{stem}.prompt",
                locks=self._held,
                most_output=MOST_OUTPUT,
                cancel=self.cancel,
            )
        )
        if isinstance(ending, int):
            out, err = disk.tail(f"{stem}.out", READ_BACK), disk.tail(f"{stem}.err", 20_000)
            if profile.host:
                said = output.from_host(hosts.named(profile.host).call, out, err)
            else:
                said = output.from_command(ending, out, err)
        else:
            said = Said(
                f"it ran over {timeout:g} s" if ending == "timeout" else "it printed without end",
                failure="other",
            )
        if ending == "flood":
            for stream in ("out", "err"):
                os.truncate(f"{stem}.{stream}", min(READ_BACK, os.path.getsize(f"{stem}.{stream}")))
        model = f"{profile.host or name}/{profile.model}" if profile.model else name
        self._ledger.end_call(step["node"], model, time.monotonic() - began, said)
        if ending == "cancelled":
            raise Cancelled
        if ending == "timeout":
            self._ledger.require_time()
        return said

    def _command(self, profile: Profile, read_only: bool) -> tuple[tuple[str, ...], dict[str, str]]:
        if profile.host is None:
            return shell(profile.command or ""), {"LOOP_MODEL": profile.model or ""}
        call = hosts.named(profile.host).call
        policy_file = f"{self._store.files.folder}/{profile.host}-read-only.toml"
        if read_only and call.policy and not os.path.exists(policy_file):
            disk.write(policy_file, call.policy.encode())
        arguments = call.arguments(read_only, self._store.root, policy_file)
        if profile.model:
            arguments += [call.model_flag, profile.model]
        return (profile.host, *arguments, *profile.args), call.environment(read_only)
