"""Repositories and loops to time, and the timing itself."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from geneseed_loop import Loop
from geneseed_loop.catalog.origins import SHIPPED

BIN = Path(sys.executable).parent
LOOP = BIN / "loop"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
YARDSTICK = (sys.executable, "-c", "import click")
BARE = (sys.executable, "-c", "pass")
REQUIREMENT = "Totals are off by a cent when an order has a discount. They must match the invoice."
NOTE = "The rounding in total() truncates; the callers in checkout and invoices rely on it."
SOURCE = "".join(f"def step_{n}(value):\n    return value + {n}\n\n\n" for n in range(10))


@contextmanager
def scratch_home():
    with tempfile.TemporaryDirectory() as scratch:
        tempfile.tempdir = scratch
        os.environ.update(HOME=scratch, XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=scratch)
        Path(scratch, ".gitconfig").write_text("[user]\nname = Bench\nemail = bench@example.invalid\n")
        os.chdir(scratch)
        yield


def run(*argv, cwd=None, feed=b""):
    words = [str(word) for word in argv]
    done = subprocess.run(words, cwd=cwd, input=feed, stdout=subprocess.PIPE, check=True)
    return done.stdout


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def medians(*measures, rounds=15):
    """Each measure returns seconds. They take turns, so that a noisy moment hits them alike."""
    for warm_up in measures:
        warm_up()
    samples = [[measure() for measure in measures] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def median(measure, rounds=15):
    return medians(measure, rounds=rounds)[0]


def timed(*argv, **options):
    return lambda: seconds(lambda: run(*argv, **options))


def repository(files=1000):
    root = Path(tempfile.mkdtemp(), "project")
    for n in range(files):
        folder = root / f"src/part{n // 100}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"module{n}.py").write_text(f"# {n}\n{SOURCE}")
    time.sleep(1)  # git rereads files that are as new as its index, and a real project's are not
    for words in ("init -q -b main", "add -A", "-c gc.auto=0 commit -q -m Start", "repack -adq"):
        run("git", *words.split(), cwd=root)
    return root


def start(root, worktree=False):
    """A loop of `bugfix` without its reproduction, with room for many iterations."""
    template = json.loads((SHIPPED / "loops/bugfix.json").read_text())
    template["start"] = "identify"
    template["nodes"] = template["nodes"][1:]
    template["edges"] = template["edges"][2:]
    template["loops"][0]["max"] = 1000
    graph = root.parent / "graph.json"
    graph.write_text(json.dumps(template))
    started = Loop.init(
        root,
        title="Totals",
        requirement=REQUIREMENT,
        graph=str(graph),
        checks={"test": "true"},
        worktree=worktree,
    )
    return Path(started.get("worktree", root))


class Agent:
    """Works clean iterations through one interface. `record` takes the API's arguments, and returns text."""

    def __init__(self, root, record):
        self.root = root
        self.record = record
        self.step = Loop(root).next()
        self.calls = []
        self.bytes = 0

    def path_for(self, iteration):
        return f"src/part0/module{iteration % 100}.py"

    def edit(self, root, path, iteration):
        (root / path).write_text(f"# {iteration}\n" + SOURCE.replace("+ 3", f"- {iteration}"))

    def iterate(self):
        """The engine's time for one iteration."""
        iteration = self.step["iteration"]
        path = self.path_for(iteration)
        card = {"intent": f"Round the total in step {iteration}", "actions": ["logic"], "writeSet": [path]}
        self.calls = []
        self.bytes = 0
        while self.step["iteration"] == iteration:
            if self.step["node"] == "apply":
                self.edit(self.root, path, iteration)
                time.sleep(0.02)  # an agent never reports in the instant in which it writes
            answer = {"outcome": "pass"}
            if self.step["node"] == "identify":
                answer = {"outcome": "more", "card": card}
            began = time.perf_counter()
            text = self.record(step=self.step["step"], note=NOTE, **answer)
            self.calls.append(time.perf_counter() - began)
            self.step = json.loads(text)
            self.bytes += len(text)
        assert "committed" in self.step["events"][-1]
        return sum(self.calls)


def by_command_line(root):
    def record(card=None, **flags):
        if card:
            flags["card"] = json.dumps(card)
        words = []
        for name, value in flags.items():
            words += [f"--{name}", value]
        return run(LOOP, "record", "--advance", *words, cwd=root)

    return Agent(root, record)


def by_api(root):
    def record(**answer):
        return json.dumps(Loop(root).record(**answer, advance=True))

    return Agent(root, record)


def by_mcp(root, server):
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def ask(**message):
        send(**message)
        return json.loads(server.stdout.readline())["result"]

    def record(**answer):
        arguments = {"name": "record", "arguments": {"worktree": str(root), **answer}}
        result = ask(id=1, method="tools/call", params=arguments)
        return result["content"][0]["text"]

    client = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "0"},
    }
    ask(id=0, method="initialize", params=client)
    send(method="notifications/initialized")
    return Agent(root, record)
