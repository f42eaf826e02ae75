"""Each command of a night and a morning on real repositories, in yardsticks. Each is one run, but for the iteration.

usage: python benchmarks/features.py CLONE...
"""

import json
import subprocess
import sys
import urllib.request
from collections import defaultdict
from pathlib import Path
from tempfile import mkdtemp

from workbench import (
    LOOP,
    PIPES,
    YARDSTICK,
    by_api,
    by_command_line,
    by_mcp,
    median,
    run,
    scratch_home,
    seconds,
    start,
    timed,
)

from geneseed_loop import Loop

SOURCE = (".py", ".js", ".ts", ".go", ".rs", ".java")


def usual_source_file(root):
    paths = run("git", "ls-files", cwd=root).decode().splitlines()
    sources = [path for path in paths if path.endswith(SOURCE) and "test" not in path.lower()]
    sources.sort(key=lambda path: (root / path).stat().st_size)
    return sources[len(sources) // 2]


def add_a_comment(root, path, iteration):
    mark = "#" if path.endswith(".py") else "//"
    with open(root / path, "a") as file:
        print(mark, iteration, file=file)


def iterations(root, path):
    with subprocess.Popen([LOOP, "mcp"], **PIPES) as server:
        interfaces = {"command line": by_command_line, "API": by_api, "MCP": lambda root: by_mcp(root, server)}
        for name, interface in interfaces.items():
            agent = interface(root)
            agent.path_for = lambda iteration: path
            agent.edit = add_a_comment
            yield f"an iteration by {name}", median(agent.iterate, rounds=5)


def wait_on_a_diff(root, path):
    loop = Loop(root)
    card = {"intent": "Add a line", "actions": ["logic"], "writeSet": ["another-file"]}
    step = loop.record("more", step=loop.next()["step"], card=card, advance=True)
    add_a_comment(root, path, "more")
    while "awaiting" not in step:
        step = loop.record("pass", step=step["step"], advance=True)


def pages(root, state):
    key = next(entry["id"] for entry in Loop.all() if entry["worktree"] == str(root))
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with subprocess.Popen([LOOP, "web", "--port", "0", "--no-browser", "--json"], **PIPES) as server:
        inbox = json.loads(server.stdout.readline())["url"]
        direct.open(inbox).read()
        page = inbox.replace("/?", f"/loop/{key}?")
        yield f"the console's page of a loop that {state}", seconds(lambda: direct.open(page).read())
        server.terminate()


def commands(cwd, *lines):
    for line in lines:
        yield f"`loop {line}`", timed(LOOP, *line.split(), cwd=cwd)()


def measures(clone):
    main = Path(mkdtemp(), "project")
    run("git", "clone", "-q", clone, main)
    yield "`git status`", median(timed("git", "status", cwd=main), rounds=5)
    yield "`git worktree add`", timed("git", "worktree", "add", "-q", "--detach", "../plain", cwd=main)()
    started = []
    yield "`init` with a worktree, by API", seconds(lambda: started.append(start(main, worktree=True)))
    [root] = started
    path = usual_source_file(root)
    yield from iterations(root, path)
    wait_on_a_diff(root, path)
    yield from pages(root, "waits")
    yield from commands(root, "next", "status", "list", "note Hurry", "decide --verdict ok")
    yield "the final proof, by API", seconds(lambda: Loop(root).record("done", step=Loop(root).next()["step"]))
    yield from pages(root, "is done")
    (main / "news.txt").write_text("News\n")
    run("git", "add", "news.txt", cwd=main)
    run("git", "commit", "-qm", "Move on", cwd=main)
    yield from commands(root, "log", "audit", "sync", "ship")
    yield from commands(main, "clean", "check")


if __name__ == "__main__":
    clones = [Path(word).resolve() for word in sys.argv[1:]]
    rows = defaultdict(list)
    with scratch_home():
        yardstick = median(timed(*YARDSTICK))
        for clone in clones:
            rows["files"].append(str(run("git", "ls-tree", "-r", "HEAD", cwd=clone).count(b"\n")))
            for name, spent in measures(clone):
                rows[name].append(f"{spent / yardstick:.1f}")
    print(f"| | {' | '.join(clone.name for clone in clones)} |\n|---|{'---|' * len(clones)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |")
