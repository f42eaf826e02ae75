"""`loop doctor`: is everything in place, and does each hook really answer?"""

import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import first_few
from geneseed_loop.gate import shell
from geneseed_loop.git import locate
from geneseed_loop.git.command import Git
from geneseed_loop.hosts.layout import NAMES, layout
from geneseed_loop.setup import install
from geneseed_loop.setup.edits import Edits

OLDEST_GIT = (2, 36)
PATIENCE = 20
PROBE = "loop decide --verdict ok"  # the gate objects to this anywhere
# Loads an OpenCode plugin or a pi extension as its host does, and shows it the probe.
PROBE_JS = """
const source = (await import("node:fs")).readFileSync(process.argv[1], "utf8");
const shim = await import("data:text/javascript," + encodeURIComponent(source));
const [cwd, input] = [process.cwd(), { command: process.argv[2] }];
const handlers = { ...(await shim.GeneseedLoop?.({ directory: cwd })) };
shim.default?.({ on: (name, handler) => (handlers[name] = handler) });
console.log(await handlers.tool_call?.({ toolName: "bash", input }, { cwd }));
await handlers["tool.execute.before"]?.({ tool: "bash" }, { args: input }).catch(console.log);
"""


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str
    remedy: str | None = None


def _verdict(name: str, fault: str | None, fine: str, remedy: str) -> Check:
    return Check(name, False, fault, remedy) if fault else Check(name, True, fine)


def _output(*argv: str, feed: str = "") -> str:
    try:
        return subprocess.run(argv, input=feed, capture_output=True, text=True, timeout=PATIENCE).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def examine(hosts: Sequence[str]) -> Iterator[Check]:
    checkout = locate.find(".")
    root = Path(checkout.root if checkout else ".").absolute()
    version = tuple(map(int, re.findall(r"\d+", _output("git", "--version"))[:2]))
    found = ".".join(map(str, version)) or "not found"
    yield _verdict("git", found if version < OLDEST_GIT else None, found, "Install git 2.36 or newer.")
    if version:
        identity = Git(str(root)).maybe("var", "GIT_COMMITTER_IDENT").partition(" <")[0]
        remedy = "Run `git config --global user.name NAME`, and the same for user.email."
        yield _verdict("identity", None if identity else "git has none", identity, remedy)
    yield _verdict("loop", None if shutil.which("loop") else "not on PATH", "on PATH", "Run `pipx ensurepath`.")
    catalog = Catalog(root)
    problems = [str(problem) for problem in catalog.check()[0]]
    yield _verdict("catalogue", first_few(problems, 3), "no problems", "Mend what `loop check` lists.")
    if checkout and not problems:
        yield from _checks(catalog, root)
    if not (hosts := hosts or install.installed_hosts()):
        yield Check("agents", True, f"none on PATH ({', '.join(NAMES)}); `loop run` needs --agent-command")
    for host in hosts:
        yield _host(host, root)


def _checks(catalog: Catalog, root: Path) -> Iterator[Check]:
    """Whether each check's programs exist. Running a suite could change files."""
    checks = catalog.settings().checks
    if "test" not in checks:
        yield Check(
            "check test",
            False,
            "no command, so the agent's word stands",
            "Run `loop setup`, or add `checks:` to loop.yaml.",
        )
    for name, given in checks.items():
        line = given if isinstance(given, str) else given.command
        missing = []
        for command in shell.commands(
            line.replace(
                "$(git rev-parse --git-common-dir)",
                Git(str(root)).maybe("rev-parse", "--path-format=absolute", "--git-common-dir"),
            ),
            str(root),
        ):
            program, arguments = command.words[0], command.words[1:]
            path = os.path.join(command.cwd, program) if "/" in program else program
            if program == ">" or shell.UNKNOWN in program:
                continue
            if not _output(
                "/bin/sh",
                "-c",
                'command -v "$1" && case $1 in */*) test -x "$1" || exit; esac && echo found',
                "-",
                path,
            ).endswith("found\n"):
                missing.append(program)
            elif command.program.startswith("python") and arguments[:1] == ["-m"] and arguments[1:]:
                probe = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1].partition('.')[0]))"
                missing += [arguments[1]] * (_output(path, "-B", "-c", probe, arguments[1]).strip() == "None")
        fault = f"cannot start: {first_few(missing)} not found" if missing else None
        yield _verdict(f"check {name}", fault, line, "Install it, or mend the command in loop.yaml.")


def _host(host: str, root: Path) -> Check:
    again = f"Run `loop setup --host {host}`."
    hook = install.hook_of(host, None) or install.hook_of(host, root)
    if hook is None:
        return Check(host, False, "the hook is not installed, or its file cannot be read", again)
    if not any((layout(host, scope).skills / "geneseed-loop/SKILL.md").exists() for scope in (None, root)):
        return Check(host, False, "the skill is not installed", again)
    if host in install.EVENTS:
        event = {
            "hook_event_name": install.EVENTS[host][0],
            "tool_name": "Bash",
            "tool_input": {"command": PROBE},
        }
        answer = _output("/bin/sh", "-c", hook, feed=json.dumps(event))
    else:
        answer = _output("node", "--input-type=module", "-e", PROBE_JS, hook, PROBE)
    if "person's command" not in answer:
        return Check(
            host,
            False,
            "the hook does not answer",
            again if host in install.EVENTS or shutil.which("node") else "Install Node.js to try it.",
        )
    if host == "codex" and (trust := _codex_trust(root)) != "trusted":
        return Check(host, False, f"Codex skips the hook: it is {trust}", "Open Codex, run /hooks and trust it.")
    if host == "opencode" and not _output(host, "--version").startswith("1."):
        return Check(host, False, "only OpenCode 1.x runs this plugin", "Install opencode-ai 1.x.")
    if host in ("claude", "gemini") and (path := _switched_off(host, root)):
        return Check(host, False, f"hooks are switched off in {path}", "Remove that setting.")
    return Check(host, True, "the skill is installed, and the hook answers")


def _switched_off(host: str, root: Path) -> Path | None:
    for path in (layout(host, None).hooks, layout(host, root).hooks, root / f".{host}/settings.local.json"):
        try:
            with Edits().data(path) as data:
                if data.get("disableAllHooks") or data.get("hooksConfig", {}).get("enabled") is False:
                    return path
        except LoopError:
            continue
    return None


def _codex_trust(root: Path) -> str:
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "loop", "version": "0"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(root)]}},
    )
    if not shutil.which("codex"):
        return "not known to be trusted, as `codex` is not on PATH"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(("codex", "app-server"), text=True, **pipes) as server:  # type: ignore[call-overload]
        deadline = threading.Timer(PATIENCE, server.terminate)
        deadline.start()
        try:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listed = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)
            states = {hook["trustStatus"] for hook in listed["result"]["data"][0]["hooks"] if install.HOOK in str(hook)}
        except (OSError, ValueError, LookupError, StopIteration):
            states = {"not known to be trusted, as Codex gave no answer"}
        finally:
            deadline.cancel()
            server.terminate()
    return str(next(iter(states - {"trusted"}), "trusted" if states else "not loaded"))
