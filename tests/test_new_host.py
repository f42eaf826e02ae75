"""A sixth agent CLI, added to a copy of the package as one file."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.careless import HAS_SANDBOX
from tests.support import PROJECT, Repo

# It differs from all five in its folders, its events, its tools, its answers and its output.
RECORD = """
import json

from geneseed_loop.hosts.common.record import (
    Call, CommandHook, Fault, Hook, Host, Mcp, Places, Said, Tools, in_home
)


def parse(out, err):
    return Said(json.loads(out)["words"], tokens_in=7, tokens_out=1)


def places(folder):
    return Places(hooks=f"{folder}/hooks.json", mcp=f"{folder}/servers.toml", skills=f"{folder}/talents")


def diagnose(root):
    from geneseed_loop.hosts.common import probe

    if probe.settings(in_home(".acme/state.json")).get("asleep"):
        return Fault("acme is asleep", "Wake it.")
    return None


HOST = Host(
    preference=25,
    call=Call(flags="--headless", parse=parse, write_flags="--write", read_flags="--look", model_flag="--brain"),
    project_places=lambda root: places(f"{root}/.acme"),
    user_places=lambda: places(in_home(".acme")),
    hook=Hook(
        kind=CommandHook(),
        tools=Tools(shell=("terminal",), edit=("save",), command_key="line", path_keys=("target",)),
        before_tool="beforeAction",
        at_stop="onIdle",
        answer=lambda permission, reason: {"ruling": permission, "why": reason},
    ),
    mcp=Mcp(table="servers"),
    diagnose=diagnose,
)
"""
PROGRAM = """
import json, os, pathlib, sys

step = json.load(open(os.environ["LOOP_STEP_FILE"]))
app = pathlib.Path("app.txt")
with open(os.path.expanduser("~/calls"), "a") as log:
    print(*sys.argv[1:], file=log)
answer = {"outcome": "pass"}
if step["node"] == "apply":
    app.write_text("mended\\n")
elif step["node"] == "identify" and "mended" in app.read_text():
    answer = {"outcome": "done"}
elif step["node"] == "identify":
    answer = {"outcome": "more", "card": {"intent": "Mend it", "actions": ["logic"], "writeSet": ["app.txt"]}}
print(json.dumps({"words": json.dumps(answer)}))
"""


@pytest.fixture
def loop(repo, tmp_path):
    """Runs `loop` from the copy. So do the programs that it starts, and the hook."""
    copy = tmp_path / "copy"
    for folder in ("geneseed_loop", "bricks", "loops", "skills"):
        shutil.copytree(PROJECT / folder, copy / folder)
    Repo(copy).write({"geneseed_loop/hosts/acme.py": RECORD, "bin/acme": f"#!{sys.executable}\n{PROGRAM}"})
    (copy / "bin/acme").chmod(0o755)
    os.environ["PATH"] += f":{copy}/bin"
    os.environ["PYTHONPATH"] = str(copy)

    def run(*arguments, code=0):
        process = repo.spawn(*arguments)
        out, err = process.communicate()
        assert process.returncode == code, out + err
        return out

    return run


def test_it_takes_its_place_in_the_order_of_preference(loop):
    assert "claude|codex|acme|gemini|opencode|pi" in loop("setup", "--help")


def test_setup_doctor_and_the_hook_follow_from_its_record(loop, repo, home):
    repo.commit({".geneseed/loop.yaml": "checks:\n  test: 'true'\n"})
    assert json.loads(loop("setup", "--json"))["hosts"] == ["acme"]
    folder = Repo(home / ".acme")
    assert "[servers.loop]" in folder.read("servers.toml")
    assert (folder.path / "talents/geneseed-loop/SKILL.md").exists()

    assert "acme: the skill is installed, and the hook answers" in loop("doctor", code=0 if HAS_SANDBOX else 1)
    folder.write({"state.json": {"asleep": True}})
    assert "Wake it." in loop("doctor", code=1)

    repo.init()
    group = json.loads(folder.read("hooks.json"))["hooks"]["beforeAction"][0]
    assert group["matcher"].startswith("terminal|save|")

    def answer(tool, **given):
        event = {"hook_event_name": "beforeAction", "tool_name": tool, "tool_input": given}
        line = group["hooks"][0]["command"]
        return subprocess.check_output(line, shell=True, cwd=repo.path, input=json.dumps(event), text=True)

    assert answer("terminal", line="ls") == ""
    assert json.loads(answer("terminal", line="git push"))["ruling"] == "deny"
    assert "only reads" in json.loads(answer("save", target="app.txt"))["why"]

    loop("setup", "--remove")
    assert [path.name for path in folder.path.rglob("*.*")] == ["state.json"]


def test_a_profile_names_it_and_it_works_a_loop(loop, repo, home):
    repo.commit({".geneseed/loop.yaml": "profiles:\n  mine:\n    host: acme\n    model: big\n"})
    loop("run", "refactor", "Task", "--test", "true", "--agent", "mine", "--no-sandbox")
    assert repo.git("show", "loop/task:app.txt") == "mended"
    calls = set((home / "calls").read_text().splitlines())
    assert calls == {"--headless --look --brain big", "--headless --write --brain big"}
