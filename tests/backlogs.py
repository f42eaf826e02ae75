"""A task file, and a scripted agent that works each task by writing a file of its name."""

import json
import sys
import textwrap

from tests.support import Repo, plain_template

# A requirement may hold words that steer it: `blocks` goes beyond its card, and `clashes` also writes app.txt.
AGENT = """
import json, os, pathlib, sys, time
step, name = json.load(open(os.environ["LOOP_STEP_FILE"])), os.environ["LOOP_NAME"]
node, asked, own = step["node"], step["requirement"], pathlib.Path(name + ".txt")
scratch = pathlib.Path(__file__).parent
def say(**answer):
    print(json.dumps(dict(answer, cost=0.25))); sys.exit()
def until(condition):
    deadline = time.time() + 120
    while not condition() and time.time() < deadline:
        time.sleep(0.02)
if not os.environ.get("TMPDIR"):  # the sandbox sets that, and would refuse the log
    with open(scratch / "calls", "a") as log:
        log.write(json.dumps(dict(name=name, node=node, at=time.time(), pid=os.getpid())) + "\\n")
{quirk}
card = dict(intent="Write it", actions=["logic"], writeSet=[own.name, "app.txt"])
if step["validate"]:
    say(card=card)
if node == "identify":
    say(outcome="done") if own.exists() else say(outcome="more", card=card)
if node == "apply":
    own.write_text(" ".join(sorted(path.stem for path in pathlib.Path().glob("*.txt"))) + "\\n")
    if "blocks" in asked:
        pathlib.Path("other.txt").write_text("outside\\n")
    if "clashes" in asked:
        pathlib.Path("app.txt").write_text(name + "\\n")
say(outcome="pass")
"""
CALLS_OF_A_TASK = 4


def task(name, requirement="Write it", **more):
    return {"name": name, "template": "plain.json", "requirement": requirement, **more}


class Backlog:
    def __init__(self, repo):
        self.repo = repo
        self.folder = repo.path.parent
        self.file = self.folder / "tasks.yaml"
        self.flags = ["--no-sandbox"]
        Repo(self.folder).write({"plain.json": plain_template(), "calls": ""})
        self.script()

    def script(self, quirk=""):
        """The agent runs the quirk before it behaves."""
        (self.folder / "agent.py").write_text(AGENT.format(quirk=textwrap.dedent(quirk)))

    def write(self, *tasks):
        lines = [f"  - {json.dumps(task)}\n" for task in tasks]
        self.file.write_text("tasks:\n" + "".join(lines))

    def words(self, *flags):
        agent = f"{sys.executable} -S {self.folder}/agent.py"
        return ["run", "--tasks", str(self.file), "--agent-command", agent, "--test", "true", *self.flags, *flags]

    def spawn(self, *flags, **options):
        return self.repo.spawn(*self.words(*flags), **options)

    def run(self, *flags, code=0):
        """In a real process, as it forks. Returns the report, with its tasks by name."""
        return self.finish(self.spawn("--json", *flags), code)

    def finish(self, process, code=0):
        output, errors = process.communicate(timeout=300)
        assert process.returncode == code, output + errors
        assert "Traceback" not in errors
        report = json.loads(output)
        if "tasks" in report:
            report["tasks"] = {task["name"]: task for task in report["tasks"]}
        return report

    def calls(self, name=None):
        calls = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [call for call in calls if name in (None, call["name"])]

    def loop(self, name):
        return Repo(f"{self.repo.path}-loop-{name}")

    def branches(self):
        return self.repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/loop/").split()


def states(report):
    return {name: task["state"] for name, task in report["tasks"].items()}
