"""The manual's commands run, its examples are valid, and its links lead somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import click
import pexpect
import pytest

from geneseed_loop import Loop
from geneseed_loop.cli.root import COMMANDS
from geneseed_loop.demo import stand_in
from geneseed_loop.demo.story import REQUIREMENT
from geneseed_loop.runner.profiles import Choice
from geneseed_loop.runner.runner import Runner
from tests.careless import HAS_SANDBOX
from tests.conftest import PATH
from tests.github import serving
from tests.support import PROJECT, Repo, cli

WRITE_EXAMPLE = "LOOP_WRITE_EXAMPLE" in os.environ
COMMIT_ID = r"\b[0-9a-f]{8}\b"
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted((PROJECT / "docs").glob("*.md"))]
# A program named `claude` that answers as the demo's script does, but only for what the manual asks.
AGENT = f"""#!{sys.executable}
import json, os, runpy
step = json.load(open(os.environ["LOOP_STEP_FILE"]))
script = runpy.run_path({stand_in.__file__!r})
if step["node"] == "identify" and "price list" in step["requirement"]:
    card = script["card"](step["requirement"], script["OLD_PRICES"], "delete")
    answer = {{"outcome": "more", **card}} if os.path.exists(script["OLD_PRICES"]) else {{"outcome": "done"}}
else:
    answer = script["work"](step)
answer = {{"outcome": "done"}} if "Tidy" in str(answer) else answer
print(json.dumps({{"type": "result", "result": json.dumps(answer), "usage": {{"output_tokens": 1}}}}))
"""


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (PROJECT / page).read_text())


def script_of(block):
    commands = [line.removeprefix("$ ") for line in block.split("\n") if line.startswith("$ ")]
    script = "\n".join(commands)
    if not HAS_SANDBOX:
        script = script.replace("loop run", "loop run --no-sandbox").replace("loop doctor", "! loop doctor")
    return script


def assert_prints(block, printed):
    """The block shows some lines of the real output, in which only commits' ids differ."""
    printed = re.sub(COMMIT_ID, "", printed)
    for line in block.split("\n"):
        if not line.startswith("$ "):
            assert re.sub(COMMIT_ID, "", line) in printed


def shell(repo, block, status=0):
    done = subprocess.run(["bash", "-ex", "-c", script_of(block)], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    assert_prints(block, done.stdout + done.stderr)


@pytest.fixture
def shop(tmp_path):
    Repo(tmp_path).write({"bin/claude": AGENT})
    (tmp_path / "bin/claude").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path}/bin"
    return Repo.create(tmp_path / "shop", stand_in.PROJECT)


def without_an_install(shop):
    """The command that `setup` would propose installs pytest, and so needs a network."""
    shop.write({".geneseed/loop.yaml": "checks:\n  test: python -m unittest\n"})


def test_the_readmes_night_and_morning(shop):
    without_an_install(shop)
    shop.write({"tasks.yaml": blocks("README.md", "yaml")[0]})
    night, morning = blocks("README.md", "console")
    shell(shop, night, status=3)
    assert stand_in.RIGHT in shop.git("show", "loop/rounding:shop.py")

    script = script_of(morning).replace(" --pr", "")  # that needs gh, and the guide's test has it
    env = {**os.environ, "TERM": "xterm", "PAGER": "cat"}
    answers = {r"Verdict \(": "ok\n", r"Note \(": "\n"}
    screen, status = pexpect.run(
        shlex.join(["bash", "-ec", script]),
        cwd=str(shop.path),
        env=env,
        events=answers,
        encoding="utf-8",
        dimensions=(50, 120),
        timeout=120,
        withexitstatus=True,
    )
    assert status == 0, screen
    assert_prints(morning, click.unstyle(screen))
    assert shop.git("diff", "--name-status", "main", "review/prices") == f"D\t{stand_in.OLD_PRICES}"


@pytest.mark.tools
def test_the_guide_ends_in_a_merged_pull_request(shop, tmp_path):
    without_an_install(shop)
    *until_the_merge, after_it = blocks("docs/getting-started.md", "console")
    with serving(tmp_path / "github", shutil.which("gh", path=PATH)) as github:
        remote, url = github.repository("acme")
        shop.git("remote", "add", "origin", url)
        shop.git("push", "-qu", "origin", "main")
        shell(shop, "".join(until_the_merge))
        [pull] = github.pulls
        remote.git("update-ref", "refs/heads/main", pull["head"]["label"].removeprefix("acme:"))
        shell(shop, after_it)
    assert "Totals are off by a cent" in pull["body"]
    assert stand_in.RIGHT in shop.read("shop.py")
    assert shop.git("log", "--format=%h", "--", "LOOP.md") == ""
    assert not list(shop.path.parent.glob("shop-loop-*"))


def test_the_authors_guide_ends_in_a_working_loop(shop):
    page = "docs/authoring.md"
    create, use = blocks(page, "console")
    shell(shop, create)
    shop.write(
        {
            ".geneseed/bricks/docs-check.md": blocks(page, "markdown")[0],
            ".geneseed/loops/tidy.json": blocks(page, "json")[0],
        }
    )
    shell(shop, use)
    assert "docs-check" in shop.git("log", "--all", "--format=%B")


def test_the_python_example(shop):
    example = blocks("docs/python-api.md", "python")[0]
    printed = subprocess.check_output([sys.executable, "-c", example], cwd=shop.path, text=True)
    assert printed.strip() == shop.git("rev-parse", "loop/add-notes")


def test_every_settings_example_is_valid(tmp_path):
    examples = {}
    for page in PAGES:
        for number, block in enumerate(blocks(page, "yaml")):
            examples[f"{page.stem}-{number}.yaml"] = block
    Repo(tmp_path).write(examples)
    assert len(examples) >= 3
    assert cli("check", *examples)["ok"]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_links_lead_somewhere_and_every_command_is_in_the_reference():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https)([^)]+)", page.read_text()):
            file, _, anchor = link.partition("#")
            target = page.parent / (file or page.name)
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {link}"
    reference = (PROJECT / "docs/commands.md").read_text()
    for name in COMMANDS:
        assert f"`{name}" in reference


def test_the_demo_shows_its_whole_story_and_can_be_kept(tmp_path):
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    shown = subprocess.check_output(["loop", "demo", "--keep"], text=True, env=env)
    story = [
        "stands in",
        "fail, as a reproduction must",
        "`test`: fail\n",
        "`test`: pass",
        "soft",
        "Working ahead",
        "The morning",
        "1 of 2",
        "public-api",
        "2 of 2",
        "done ahead",
        "Loop-Approved",
    ]
    rest = shown
    for part in story:
        assert part in rest
        rest = rest.partition(part)[2]
    kept = next(tmp_path.glob("loop-demo-*/shop"))
    assert cli("audit", "--json", cwd=kept)["commits"] == 4


def without_id(text):
    return re.sub(r'"id": "\w+"', "", text)


def test_the_example_loop_file_is_real_output(shop):
    Loop.init(
        shop.path,
        title="Lost cent",
        requirement=REQUIREMENT,
        graph="bugfix",
        checks={"test": "python -m unittest"},
    )
    Runner(shop.path, Choice(command=f"python -I {stand_in.__file__}"), sandbox=False).run()
    written = shop.read("LOOP.md")
    example = PROJECT / "LOOP.example.md"
    if WRITE_EXAMPLE:
        example.write_text(written)
    assert without_id(written) == without_id(example.read_text()), "run `make example`"
