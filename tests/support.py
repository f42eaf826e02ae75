"""Real repositories, and the command line that drives them."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from click.testing import CliRunner

from geneseed_loop.cli.root import root
from geneseed_loop.engine.trailers import parse

PROJECT = Path(__file__).parent.parent
FILES = {"app.txt": "one\n", "other.txt": "other\n", "long.txt": "".join(f"line {n}\n" for n in range(60))}
# With a byte-order mark, with CRLF, and with a blank first line and trailing spaces.
WAYS_TO_SAVE = [
    lambda text: "\ufeff" + text,
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\n" + text.replace("\n", " \n"),
]
GREEN_UNLESS_BROKEN = "if grep broken app.txt; then exit 1; fi"
# Flags for `Repo.init` that leave out its test command.
NO_CHECKS = ("--preset", "balanced")
# It is put together here, so that no scanner finds a secret in this file.
TOKEN = "ghp_" + "a1B2" * 9


def cli(*args, cwd=".", code=0):
    """Run a command in this process, which is quick. `Repo.spawn` starts a real one."""
    words = ["-C", str(cwd), *map(str, args)]
    before = os.getcwd()
    try:
        result = CliRunner().invoke(root, words, prog_name="loop", catch_exceptions=False)
    finally:
        os.chdir(before)
    assert result.exit_code == code, result.output
    try:
        return json.loads(result.stdout)
    except ValueError:
        return result.output


def card(*write_set, actions="logic", intent="Change it"):
    paths = list(write_set) or ["app.txt"]
    return json.dumps({"intent": intent, "actions": actions.split(","), "writeSet": paths})


def brick(name, effect="read", outcomes="pass, fail", **more):
    keys = {
        "name": name,
        "description": "A step",
        "effect": effect,
        "agent": "worker",
        "outcomes": outcomes,
        **more,
    }
    frontmatter = "".join(f"{key}: {value}\n" for key, value in keys.items() if value)
    return f"---\n{frontmatter}---\nDo it.\n"


def template(wiring, iteration, *rings, most=20, **more):
    """`wiring` reads "a pass>b fail>a; b pass>$close"; a ring is its nodes and its max."""
    nodes = []
    edges = []
    for row in wiring.split(";"):
        node, *arrows = row.split()
        nodes.append(node)
        for arrow in arrows:
            outcome, target = arrow.split(">")
            edges.append({"from": node, "on": outcome, "to": target})
    loops = [{"name": "iteration", "nodes": iteration.split(), "max": most, "iteration": True}]
    for number, (members, limit) in enumerate(rings):
        loops.append({"name": f"ring{number}", "nodes": members.split(), "max": limit})
    return {
        "name": "custom",
        "description": "A loop",
        "nodes": nodes,
        "start": nodes[0],
        "edges": edges,
        "loops": loops,
        **more,
    }


def plain_template(**more):
    wiring = (
        "identify more>apply done>$close; apply pass>test; test pass>review fail>apply; review pass>identify fail>apply"
    )
    return template(wiring, "identify apply test review", ("apply test", 5), ("apply test review", 3), **more)


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def heed_ctrl_c():
    """A shell's background job ignores it, and its children would inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def is_running(pid):
    listing = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    state = listing.stdout.strip()
    return bool(state) and not state.startswith("Z")


class Pause:
    """A program that runs `line` stands still there while the test is inside this block."""

    def __init__(self, folder):
        self._began = folder / "pause-began"
        self._over = folder / "pause-over"
        self.line = f"touch {self._began}; until [ -e {self._over} ]; do sleep 0.05; done"

    def __enter__(self):
        try:
            eventually(self._began.exists, seconds=60)
        except AssertionError:
            self._over.touch()
            raise

    def __exit__(self, *failure):
        self._over.touch()


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, files=FILES):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        repo.commit(files)
        return repo

    def git(self, *args, check=True):
        done = subprocess.run(["git", *map(str, args)], cwd=self.path, capture_output=True, text=True, errors="replace")
        if check:
            assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        """None removes a file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            elif isinstance(content, dict):
                path.write_text(json.dumps(content, indent=2))
            else:
                path.write_bytes(content.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, message="Work"):
        self.write(files)
        paths = [f":(literal){name}" for name in files]
        self.git("add", "-A", "--", *paths)
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.head

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / ".git/hooks" / name).chmod(0o755)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def state(self):
        block = re.search(r"(?s)loop-state:begin -->(.*)<!-- loop-state:end", self.read("LOOP.md"))
        return json.loads(block[1])

    def trailers(self, revision="HEAD"):
        """As git itself reads them."""
        return parse("\n" + self.git("log", "-1", "--format=%(trailers:only)", revision))

    def committed_files(self):
        names = self.git("show", "--name-only", "--format=", "-z")
        return set(names.strip("\0").split("\0"))

    def edit_loop_file(self, old, new):
        text = self.read("LOOP.md")
        assert old in text
        self.write({"LOOP.md": text.replace(old, new)})

    def loop(self, *args, code=0):
        return cli(*args, cwd=self.path, code=code)

    def error(self, *args):
        reply = self.loop(*args, code=1)
        if isinstance(reply, dict):
            return reply["error"]
        return reply

    def add_remote(self):
        remote = self.path.parent / "remote.git"
        self.git("init", "--bare", remote)
        self.git("remote", "add", "origin", remote)
        return Repo(remote)

    def spawn(self, *args, **options):
        options["preexec_fn"] = heed_ctrl_c
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            **options,
        }
        command = [sys.executable, "-m", "geneseed_loop", *map(str, args)]
        return subprocess.Popen(command, cwd=self.path, text=True, **options)

    def init(self, *flags, graph=None, title="Task"):
        """By default a template with no setup node, and the test command `true`."""
        if not isinstance(graph, str):
            file = self.path.parent / "custom.json"
            file.write_text(json.dumps(graph or plain_template()))
            graph = file
        flags = flags or ("--test", "true")
        return self.loop("init", "--title", title, "--requirement", "Make it right", "--graph", graph, *flags)

    def init_worktree(self, title="Task"):
        """The default loop in a worktree of its own, which is returned."""
        started = self.init("--worktree", "--test", "true", title=title)
        return Repo(started["worktree"])

    def declare(self, *write_set, **about):
        return self.loop("score", "--declared", "--card", card(*write_set, **about))

    def record(self, outcome, *flags):
        """The calls of Geneseed's protocol: `next`, then `record`."""
        self.loop("next")
        return self.loop("record", "--outcome", outcome, *flags)

    def answer(self, outcome, *flags):
        step = self.loop("next")["step"]
        return self.loop("record", "--step", step, "--outcome", outcome, "--advance", *flags)

    def begin(self, *write_set, **about):
        return self.answer("more", "--card", card(*write_set, **about))

    def iterate(self, files=None, *write_set, **about):
        """A whole iteration of the default template. Returns the last reply."""
        if files is None:
            files = {"app.txt": self.read("app.txt") + "more\n"}
        self.begin(*(write_set or files), **about)
        self.write(files)
        self.answer("pass")
        return self.answer("pass")

    def block(self):
        """An iteration that ends waiting on its diff."""
        reply = self.iterate({"app.txt": "changed\n", "other.txt": "outside\n"}, "app.txt")
        assert reply["awaiting"]["kind"] == "actual"
        return reply["awaiting"]

    def to_verify(self, files, *write_set):
        """An iteration up to the point where its diff is to be scored."""
        self.begin(*(write_set or files))
        self.write(files)
        self.answer("pass")
        assert self.record("pass")["verify"]

    def decide(self, verdict, *flags):
        return self.loop("decide", "--verdict", verdict, *flags)

    def assert_audited(self):
        """The branch passes its audit, and not for lack of loop commits."""
        audit = self.loop("audit", "--json")
        assert audit["ok"]
        assert audit["commits"] > 0
