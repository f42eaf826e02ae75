"""Every speed target, as ratios in one run. usage: python benchmarks/run.py [PART...]"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import NamedTuple

from backlog import Backlog
from workbench import (
    BARE,
    BIN,
    LOOP,
    PIPES,
    SOURCE,
    YARDSTICK,
    by_api,
    by_command_line,
    by_mcp,
    median,
    medians,
    repository,
    run,
    scratch_home,
    seconds,
    start,
    timed,
)

from geneseed_loop import Loop
from geneseed_loop.engine.happenings import DiffPassed
from geneseed_loop.engine.risk import Policy
from geneseed_loop.evidence import diff_scan
from geneseed_loop.execute import process
from geneseed_loop.execute.job import shell
from geneseed_loop.git.command import Git
from geneseed_loop.runner.profiles import Choice
from geneseed_loop.runner.runner import Runner

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
# macOS counts that peak in bytes, and Linux in kilobytes.
PEAK_PER_MEGABYTE = 1024**2 if sys.platform == "darwin" else 1024
# The clock starts once what every call imports is loaded.
COLD_SCORING = """
import time
import click
import geneseed_loop.session.session
from geneseed_loop.engine.risk import Policy
from geneseed_loop.git.command import Git
began = time.perf_counter()
from geneseed_loop.evidence import diff_scan
diff_scan.of_range(Git("."), "HEAD^", "HEAD", Policy(), ())
print(time.perf_counter() - began)
"""
FIRST_FENCE = """
import time
import click
import geneseed_loop.session.session
from geneseed_loop import Loop
from geneseed_loop.execute import job, process
view = Loop().view()
began = time.perf_counter()
assert process.run(view.job("check", job.shell("true"), 10, view.files.log("bench.log"))) == 0
print(time.perf_counter() - began)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def show(measure, value, unit, target=None):
    figure = f"{value:.2f}"
    if value >= 20 or value == int(value):
        figure = f"{value:.0f}"
    if target is None:
        verdict = ""
    elif value <= target:
        verdict = f"{target:g}"
    else:
        verdict = f"{target:g} (missed)"
    print(f"| {measure} | {figure} {unit} | {verdict} |", flush=True)


def with_peak(*argv, cwd):
    """The memory is that of the largest process, git included."""
    began = time.perf_counter()
    peak = int(run(sys.executable, "-S", "-c", PEAK, *argv, cwd=cwd))
    return Cost(seconds=time.perf_counter() - began, megabytes=peak / PEAK_PER_MEGABYTE)


def loop_seconds(*words, cwd=None):
    return median(timed(LOOP, *words, cwd=cwd), rounds=5)


def iteration():
    roots = [start(repository()) for _ in range(3)]
    with subprocess.Popen([LOOP, "mcp"], **PIPES) as server:
        agents = {
            "command line": by_command_line(roots[0]),
            "Python API": by_api(roots[1]),
            "MCP": by_mcp(roots[2], server),
        }
        agents["command line"].iterate()
        show("calls in a clean iteration", len(agents["command line"].calls), "", 3)
        show("bytes read in it", agents["command line"].bytes, "", 3980)
        measures = (
            timed(*YARDSTICK),
            timed(LOOP, "next", cwd=roots[0]),
            *(agent.iterate for agent in agents.values()),
        )
        yardstick, plain, *spent = medians(*measures, rounds=25)
    show("the yardstick", yardstick * 1000, "ms")
    for name, time_spent, target in zip(agents, spent, (5.4, 1.5, 1.5), strict=True):
        show(f"that iteration by {name}", time_spent / yardstick, "yardsticks", target)
    show("plain `loop next`", plain / yardstick, "yardsticks", 1.4)
    show("`loop score --range`", loop_seconds("score", "--range", "main", cwd=roots[0]), "s")
    show("`loop audit` of 27 commits", loop_seconds("audit", cwd=roots[0]), "s")
    show("`loop check`", loop_seconds("check", cwd=roots[0]), "s", 0.5)


def hook():
    outside = repository(10)
    inside = start(repository(10))
    cases = {
        "`npm test`": (inside, "npm test"),
        "`git status` in a loop": (inside, "git status && git diff"),
        "`git commit` outside one": (outside, "git add -A && git commit -m x"),
        "`git push` outside one": (outside, "git push"),
        "`git stash list` in a loop": (inside, "git stash list"),
        "`rm` and a redirect in a loop": (inside, "rm -f build/*.o && make > build.log"),
        "`loop record`": (inside, f"cd {inside} && loop record --outcome pass"),
        "`git merge`, about which it asks git": (outside, "git merge topic"),
        "`git add -A` in a loop, for which it reads the worktree": (inside, "git add -A"),
    }
    measures = []
    for cwd, line in cases.values():
        event = {"session_id": "one", "cwd": str(cwd), "tool_name": "Bash", "tool_input": {"command": line}}
        measures.append(timed(BIN / "loop-hook", "claude", feed=json.dumps(event).encode()))
    bare, *spent = medians(timed(*BARE), *measures, rounds=40)
    for name, time_spent in zip(cases, spent, strict=True):
        show(f"the hook on {name}", time_spent / bare, "bare Pythons", 3)


def long_loop():
    young = start(repository())
    old = start(repository())
    ageing = by_api(old)
    first = by_api(young)
    first.iterate()
    for _ in range(200):
        ageing.iterate()
    show("bytes read at iteration 200, against iteration 1", ageing.bytes / first.bytes, "times", 2)
    for name, interface in (("command line", by_command_line), ("Python API", by_api)):
        early, late = medians(interface(young).iterate, interface(old).iterate, rounds=9)
        show(f"an iteration past 200 against an early one, by {name}", late / early, "times", 1.3)
    for command in ("status", "log"):
        show(f"`loop {command}` past 200 iterations", loop_seconds(command, cwd=old), "s", 0.4)


def large_repository():
    small = by_command_line(start(repository()))
    large = by_command_line(start(repository(100_000)))
    rounds = []
    for _ in range(6):
        status = timed("git", "status", cwd=large.root)()
        small.iterate()
        large.iterate()
        rounds.append([(big - little) / status for big, little in zip(large.calls, small.calls, strict=True)])
    for call, node in enumerate(("identify", "apply", "review")):
        extra = statistics.median(extras[call] for extras in rounds[1:])
        show(f"the `{node}` call among 100,000 files, beyond its usual time", extra, "`git status`", 3)


def ready_to_score(root, write_set, change):
    loop = Loop(start(root))
    card = {"intent": "Much", "actions": ["logic"], "writeSet": write_set}
    loop.record("more", step=loop.next()["step"], card=card, advance=True)
    change()

    def report_a_pass():
        step = loop.next()["step"]
        return with_peak(LOOP, "record", "--step", step, "--outcome", "pass", "--advance", cwd=root)

    reporting = report_a_pass()
    scoring = report_a_pass()
    return reporting, scoring


def change_every_file(files):
    root = repository(files)
    paths = sorted(root.glob("src/*/*.py"))

    def change():
        for path in paths:
            path.write_text(path.read_text().replace("+ 3", "- 3"))

    write_set = [str(path.relative_to(root)) for path in paths[:500]]
    return ready_to_score(root, write_set, change)


def large_diff():
    reporting, scoring = change_every_file(10_000)
    big_reporting, big_scoring = change_every_file(100_000)
    show("10,000 changed files: the call that stores them", reporting.seconds, "s", 3)
    show("10,000 changed files: the call that scores them against 500 paths", scoring.seconds, "s", 3)
    both = reporting.seconds + scoring.seconds
    big_both = big_reporting.seconds + big_scoring.seconds
    show("ten times the files, both calls", big_both / both, "times", 12)
    show("ten times the files, memory", max(big_reporting.megabytes, big_scoring.megabytes), "MB", 500)
    root = repository(10)
    calls = ready_to_score(root, ["data.csv"], lambda: run("sh", "-c", "seq 23500000 > data.csv", cwd=root))
    show("a changed 200 MB file, memory", max(call.megabytes for call in calls), "MB", 100)


def scoring():
    root = repository()
    test = "def test_{0}():\n    assert step_{0}(1)\n    assert step_{0}(2)\n\n\n"

    def tests(count):
        return "".join(test.format(n) for n in range(count))

    def commit(tests_text, module_text):
        (root / "test_steps.py").write_text(tests_text)
        (root / "src/part0/module0.py").write_text(module_text)
        run("git", "add", "-A", cwd=root)
        run("git", "commit", "-qm", "Change", cwd=root)

    def cold():
        return float(run(sys.executable, "-c", COLD_SCORING, cwd=root))

    def warm():
        return seconds(lambda: diff_scan.of_range(Git(str(root)), "HEAD^", "HEAD", Policy(), ()))

    commit(tests(20), SOURCE)
    commit(tests(21).replace("(2)", "(3)", 1), SOURCE.replace("value):", "value, by=1):", 1))
    show("scoring a signature and a test that changed, imports included", median(cold) * 1000, "ms", 30)
    show("the same in a running process", median(warm) * 1000, "ms")


def runner():
    root = start(repository(), worktree=True)
    agent = """case $LOOP_STEP_FILE in
    *identify*) echo '{"outcome": "more", "card": {"intent": "Go on", "actions": ["logic"], "writeSet": ["src"]}}';;
    *apply*) echo "# $LOOP_STEP_FILE" > src/part0/note.py; echo '{"outcome": "pass"}';;
    *) echo '{"outcome": "pass"}';; esac"""
    resident = []

    def watch(event):
        if isinstance(event, DiffPassed) and event.iteration in (20, 200):
            resident.append(int(run("ps", "-o", "rss=", "-p", os.getpid())))

    calls = 600
    report = Runner(root, Choice(command=agent), budgets={"max_calls": calls}, tell=watch).run()
    in_agents = sum(node["seconds"] for node in report["byNode"].values())
    own_time = (report["seconds"] - in_agents) / calls
    show("the runner's own time for a node, engine and commits included", own_time * 1000, "ms", 50)
    show("its memory at iteration 200, against iteration 20", resident[1] / resident[0], "times", 1.1)


def landing():
    """Twenty iterations, of which the first and every fifth change a file that their card does not name."""
    root = start(repository(), worktree=True)
    agent = """case $LOOP_STEP_FILE in
    *identify*) echo '{"outcome": "more", "card": {"intent": "Go on", "actions": ["logic"], "writeSet": ["src"]}}';;
    *apply*) echo "# a line" >> src/part0/note.py; [ $(($(wc -l < src/part0/note.py) % 5)) != 1 ] || echo x >> stray
        echo '{"outcome": "pass"}';;
    *) echo '{"outcome": "pass"}';; esac"""
    Runner(root, Choice(command=agent), budgets={"max_calls": 60}).run()
    verdicts = [timed(LOOP, "decide", "--verdict", "ok", cwd=root)() for _ in range(4)]
    commits = int(run("git", "rev-list", "--count", "main..", cwd=root))
    assert commits == 20
    show("landing work that went ahead, for each commit", sum(verdicts) / commits, "s", 1)


def sandbox():
    root = start(repository(), worktree=True)
    loop = Loop(root)
    loop.use_sandbox(True)
    Path.home().joinpath(".ssh").mkdir(exist_ok=True)  # a hidden folder makes a rule of each entry beside it
    for n in range(100):
        Path.home().joinpath(f"entry{n}").touch()
    view = loop.view()
    log = view.files.log("bench.log")
    unfenced = view.job("check", shell("true"), 10, log)._replace(fence=None)
    yardstick, bare, fenced = medians(
        timed(*YARDSTICK),
        lambda: seconds(lambda: process.run(unfenced)),
        lambda: seconds(lambda: process.run(view.job("check", shell("true"), 10, log))),
        rounds=40,
    )
    show("a process with no fence", bare / yardstick, "yardsticks")
    show("what the fence adds to it", (fenced - bare) / yardstick, "yardsticks", 1.5)
    first = median(lambda: float(run(sys.executable, "-c", FIRST_FENCE, cwd=root)))
    show("the same for a command's first process, imports included", (first - bare) / yardstick, "yardsticks", 1.5)


def many_loops():
    os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp()
    root = repository(100)
    for _ in range(50):
        by_api(start(root, worktree=True)).iterate()
    show("`loop list` with 50 loops", loop_seconds("list"), "s", 0.5)
    for number in range(150):
        loop = Loop(start(root, worktree=True))
        if number % 3 == 0:
            loop.record("more", card={"intent": "Drop a module", "actions": ["delete"], "writeSet": ["src/"]})
            assert loop.score_declared()["decision"] == "blocking"
    with subprocess.Popen([LOOP, "web", "--port", "0", "--no-browser", "--json"], **PIPES) as server:
        url = json.loads(server.stdout.readline())["url"]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        show("the console's inbox with 200 loops, of which 50 wait", seconds(lambda: direct.open(url).read()), "s", 0.5)
        server.terminate()


def backlog():
    def cost(tasks, call_seconds, jobs):
        made = Backlog(tasks, call_seconds)
        return with_peak(*made.command(jobs), cwd=made.root)

    one_by_one = cost(8, call_seconds=1, jobs=1)
    four_at_once = cost(8, call_seconds=1, jobs=4)
    share = four_at_once.seconds / one_by_one.seconds
    show("eight tasks with `--jobs 4`, against `--jobs 1`", 100 * share, "%", round(100 / 3.5, 1))
    show("so they are faster by", 1 / share, "times")
    start_of_one = median(Backlog(1, 1).seconds_to_first_task, rounds=3)
    start_of_many = median(Backlog(200, 1).seconds_to_first_task, rounds=3)
    show("until the first of 200 tasks is at work", start_of_many, "s")
    show("the same, against a file of one task", start_of_many / start_of_one, "times", 1.5)
    all_of_many = cost(200, call_seconds=0, jobs=4)
    show("peak memory over 200 tasks, against eight", all_of_many.megabytes / four_at_once.megabytes, "times", 1.2)


def catalogue():
    folder = Path(tempfile.mkdtemp(), ".geneseed/bricks")
    folder.mkdir(parents=True)
    names = [f"brick-{n}" for n in range(5000)]
    for name in names:
        (folder / f"{name}.md").write_text(
            f"---\nname: {name}\ndescription: One\neffect: read\nagent: a\noutcomes: [pass]\n---\nLook.\n"
        )
    targets = [*names[1:], "$close"]
    edges = [{"from": name, "on": "pass", "to": target} for name, target in zip(names, targets, strict=True)]
    loops = [{"name": "all", "nodes": names, "max": 1, "iteration": True}]
    (folder.parent / "loops").mkdir()
    chain = {
        "name": "chain",
        "description": "",
        "nodes": names,
        "start": names[0],
        "edges": edges,
        "loops": loops,
    }
    (folder.parent / "loops/chain.json").write_text(json.dumps(chain))
    show("`loop check` on a chain of 5,000 bricks", timed(LOOP, "check", cwd=folder.parent.parent)(), "s", 10)


PARTS = (
    iteration,
    hook,
    scoring,
    long_loop,
    runner,
    landing,
    sandbox,
    many_loops,
    backlog,
    catalogue,
    large_repository,
    large_diff,
)

if __name__ == "__main__":
    with scratch_home():
        print("| measure | result | target |\n|---|---|---|")
        for part in PARTS:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
