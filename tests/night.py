"""A scripted agent that works through a list of iterations, and a loop for it."""

import json
import sys

from tests.support import Repo

AGENT = """
import json, os, pathlib, sys, time
step, prompt = json.load(open(os.environ["LOOP_STEP_FILE"])), sys.stdin.read()
here = pathlib.Path(__file__).parent
with open(here / "calls", "a") as log:
    log.write(json.dumps(dict(node=step["node"], iteration=step["iteration"], prompt=prompt)) + "\\n")
plan = json.loads((here / "plan.json").read_text())[step["iteration"] - 1 :]
answer = dict(outcome="pass")
if step["node"] == "identify":
    answer = dict(outcome="more", card=plan[0]["card"]) if plan else dict(outcome="done")
if step["node"] == "apply":
    for name, text in plan[0]["files"].items():
        pathlib.Path(name).parent.mkdir(exist_ok=True)
        pathlib.Path(name).write_text(text)
    while (here / f"hold-{step['iteration']}").exists():
        (here / "holding").touch()
        time.sleep(0.05)
print(json.dumps(answer))
"""


def iteration(name, *, card="logic", undeclared=None):
    """It blocks by its card with the action `delete`, and by its diff with an undeclared file."""
    files = {"app.txt": f"{name}\n", f"{name}.txt": "new\n"}
    declared = {"intent": f"Do {name}", "actions": [card], "writeSet": list(files)}
    return {"card": declared, "files": files | (undeclared or {})}


def blocking(name):
    return iteration(name, undeclared={f"stray-{name}.txt": "x\n"})


class Night:
    def __init__(self, folder, *plan, check="true", hooks=None, files=None, flags=("--no-sandbox",)):
        self.folder = folder
        self.repo = Repo.create(folder / "repo")
        self.repo.commit({".gitignore": "*.local\nnode_modules\n", **(files or {})})
        for name, script in (hooks or {}).items():
            self.repo.hook(name, script)
        self.flags = ("--agent-command", f"{sys.executable} -S {folder}/agent.py", *flags)
        (folder / "agent.py").write_text(AGENT)
        self.plan(*plan)
        self.repo.init("--test", f"cat app.txt >> {folder}/checks; {check}")

    def plan(self, *plan):
        (self.folder / "plan.json").write_text(json.dumps(plan))

    def run(self, *flags, code=3):
        report = self.folder / "report.json"
        self.repo.loop("run", *self.flags, "--report", report, *flags, code=code)
        return json.loads(report.read_text())

    def spawn(self, *flags):
        return self.repo.spawn("run", *self.flags, *flags)

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def checks(self):
        return (self.folder / "checks").read_text().split()

    @property
    def wait(self):
        return self.repo.loop("status", "--json")["awaiting"]

    @property
    def commits(self):
        """The files and the message of each, without LOOP.md."""
        commits = self.repo.git("rev-list", "--reverse", "main..HEAD").split()
        files = [self.repo.git("ls-tree", "-r", commit).splitlines() for commit in commits]
        messages = [self.repo.git("log", "-1", "--format=%B", commit) for commit in commits]
        return [
            ([line for line in tree if "LOOP.md" not in line], text) for tree, text in zip(files, messages, strict=True)
        ]
