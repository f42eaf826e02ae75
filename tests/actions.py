"""Enough of GitHub Actions to replay an example workflow, with a bare repository for GitHub's.

Each `run` is the file's own, in bash. Actions are played by what their inputs ask for. The installers and `gh` only
note their calls.
"""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass, field

from ruamel.yaml import YAML

from tests.conftest import PATH
from tests.support import PROJECT, Repo

TOOLS = ("jq", "openssl", "tar", "gzip", "timeout", "xargs")
EXPRESSION = r"\$\{\{(.*?)\}\}"
WORD = r"'[^']*'|&&|\|\||!=|!|[A-Za-z][\w.]*\(?"
OPERATORS = {"&&": " and ", "||": " or ", "!": " not "}
SHELLS = {None: ["bash", "-e"], "bash": ["bash", "--noprofile", "--norc", "-eo", "pipefail"]}


def workflow(name):
    return YAML(typ="safe").load(PROJECT / "docs/workflows" / name)


@dataclass
class Job:
    context: dict
    failed: dict = field(default_factory=dict)  # the exit status of each step that did
    log: str = ""
    summary: str = ""


class Hub:
    def __init__(self, folder, remote):
        self.folder = folder
        self.remote = remote
        self.secrets = {}
        self.runs = 0
        self.pid_file = folder / "pid"  # of the newest `loop`
        # Hosted runners all have the same paths.
        self._machine = folder / "machine"
        self._workspace = self._machine / "workspace"
        self._temp = self._machine / "temp"
        self._install_programs()

    def _install_programs(self):
        scripts = {name: f'echo {name} "$@" >> {self.folder}/noted' for name in ("pipx", "npm", "gh")}
        scripts["loop"] = f'echo $$ > {self.pid_file}; exec {sysconfig.get_path("scripts")}/loop "$@"'
        for name, script in scripts.items():
            Repo(self.folder).write({f"bin/{name}": f"#!/bin/sh\n{script}\n"})
            (self.folder / "bin" / name).chmod(0o755)
        for name in TOOLS:
            (self.folder / "bin" / name).symlink_to(shutil.which(name, path=PATH))

    def noted(self):
        return (self.folder / "noted").read_text()

    def artifacts(self, run):
        return self.folder / "artifacts" / str(run)

    def start(self, flow, actor="starter", event=None, **given):
        """Returns the jobs that ran, each by its id or by its value in the matrix."""
        self.runs += 1
        inputs = {}
        if "workflow_dispatch" in flow["on"]:
            declared = flow["on"]["workflow_dispatch"]["inputs"]
            inputs = {name: declared[name].get("default", "") for name in declared}
        github = {"actor": actor, "token": "dummy", "repository": "owner/project", "event": event}
        context = {"inputs": inputs | given, "secrets": self.secrets, "github": github, "needs": {}}
        jobs = {}
        for name, spec in flow["jobs"].items():
            if "needs" in spec and jobs[spec["needs"]].failed:
                continue
            if not self._holds(spec, Job(context)):
                continue
            for label, matrix in self._matrix(name, spec, Job(context)).items():
                job = jobs[label] = self._job(flow, spec, context | {"matrix": matrix})
                context["needs"][name] = {"outputs": self._filled(spec.get("outputs", {}), job)}
        return jobs

    def _matrix(self, name, spec, job):
        if "strategy" not in spec:
            return {name: {}}
        [(key, expression)] = spec["strategy"]["matrix"].items()
        values = self._evaluate(re.fullmatch(EXPRESSION, expression)[1], job)
        assert values, "GitHub refuses an empty matrix"
        return {str(value): {key: value} for value in values}

    def _job(self, flow, spec, context):
        shutil.rmtree(self._machine, ignore_errors=True)
        self._workspace.mkdir(parents=True)
        Repo(self._machine).write({"home/.gitconfig": "", "temp/summary": ""})
        self._shell = SHELLS[flow.get("defaults", {}).get("run", {}).get("shell")]
        job = Job(context | {"steps": {}, "runner": {"temp": str(self._temp)}})
        job.context["env"] = self._filled(flow.get("env", {}) | spec.get("env", {}), job)
        env = self._variables(flow, job) | job.context["env"]
        for step in spec["steps"]:
            result = {"outcome": "skipped"}
            if self._holds(step, job):
                result = self._step(step, job, env)
            job.context["steps"][step.get("id")] = result
        job.summary = (self._temp / "summary").read_text()
        return job

    def _variables(self, flow, job):
        return {
            "PATH": f"{self.folder}/bin:{os.environ['PATH']}",
            "HOME": f"{self._machine}/home",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "RUNNER_TEMP": str(self._temp),
            "GITHUB_ACTOR": job.context["github"]["actor"],
            "GITHUB_BASE_REF": "main",
            "GITHUB_OUTPUT": f"{self._temp}/output",
            "GITHUB_REF_NAME": "main",
            "GITHUB_REPOSITORY": job.context["github"]["repository"],
            "GITHUB_RUN_ID": str(self.runs),
            "GITHUB_STEP_SUMMARY": f"{self._temp}/summary",
            "GITHUB_WORKFLOW": flow["name"],
            "GITHUB_WORKSPACE": str(self._workspace),
        }

    def _step(self, step, job, env):
        Repo(self._temp).write({"output": "", "script": step.get("run") or self._action(step, job)})
        done = subprocess.run(
            [*self._shell, self._temp / "script"],
            cwd=self._workspace / self._fill(step.get("working-directory", "."), job),
            env=env | self._filled(step.get("env", {}), job),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        job.log += done.stdout
        if done.returncode and not step.get("continue-on-error"):
            job.failed[step.get("name") or step.get("uses")] = done.returncode
        lines = (self._temp / "output").read_text().splitlines()
        outputs = dict(line.split("=", 1) for line in lines)
        return {"outcome": "failure" if done.returncode else "success", "outputs": outputs}

    def _action(self, step, job):
        """As a script."""
        given = self._filled(step.get("with", {}), job)
        match step["uses"].partition("@")[0]:
            case "actions/checkout":
                return self._checkout(given)
            case "actions/upload-artifact":
                folder = self.artifacts(self.runs) / given["name"]
                return f"mkdir -p {folder}; cp {given['path']} {folder}"
            case "actions/download-artifact":
                return f"cp {self.artifacts(given['run-id'])}/{given['name']}/* {given['path']}"
        raise AssertionError(f"no one plays {step['uses']}")

    def _checkout(self, given):
        folder = given.get("path", ".")
        depth = "" if given.get("fetch-depth") == "0" else "--depth 1"
        script = f"git clone -q {depth} file://{self.remote.path} {folder}"
        if given.get("lfs"):
            script += f"; cd {folder}; git lfs install --local; git lfs pull"
        return script

    # Expressions

    def _holds(self, spec, job):
        condition = spec.get("if", "${{ True }}")
        if job.failed and not re.search(r"(always|cancelled)\(", condition):
            return False
        return self._evaluate(re.fullmatch(EXPRESSION, condition)[1], job)

    def _filled(self, table, job):
        return {key: self._fill(value, job) for key, value in table.items()}

    def _fill(self, value, job):
        return re.sub(EXPRESSION, lambda found: str(self._evaluate(found[1], job)), str(value))

    def _evaluate(self, expression, job):
        names = {
            "always": lambda: True,
            "cancelled": lambda: False,
            "fromJSON": json.loads,
            "hashFiles": lambda pattern: any(path.is_file() for path in self._workspace.glob(pattern)),
            "look_up": lambda path: _look_up(job.context, path),
        }
        return eval(re.sub(WORD, _as_python, expression).strip(), names)


def _as_python(found):
    word = found[0]
    if "." in word and not word.startswith("'"):
        return f"look_up({word!r})"
    return OPERATORS.get(word, word)


def _look_up(context, path):
    """What is not there is empty."""
    value = context
    for key in path.split("."):
        value = (value or {}).get(key, "")
    return value
