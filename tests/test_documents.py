"""The manual's commands run, its examples are valid, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys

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
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
# A program named `claude` that answers as the demo's script does, and tidies nothing.
AGENT = f"""#!{sys.executable}
import json, os, runpy
step = json.load(open(os.environ["LOOP_STEP_FILE"]))
answer = runpy.run_path({stand_in.__file__!r})["work"](step)
answer = {{"outcome": "done"}} if "Tidy" in str(answer) else answer
print(json.dumps({{"type": "result", "result": json.dumps(answer), "usage": {{"output_tokens": 1}}}}))
"""


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (PROJECT / page).read_text())


def shell(repo, block):
    commands = [line.removeprefix("$ ") for line in block.split("\n") if line.startswith("$ ")]
    script = "\n".join(commands)
    if not HAS_SANDBOX:
        script = script.replace("loop run", "loop run --no-sandbox").replace("loop doctor", "! loop doctor")
    done = subprocess.run(["bash", "-ex", "-c", script], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def shop(tmp_path):
    Repo(tmp_path).write({"bin/claude": AGENT})
    (tmp_path / "bin/claude").chmod(0o755)
    os.environ["PATH"] += f":{tmp_path}/bin"
    return Repo.create(tmp_path / "shop", stand_in.PROJECT)


def without_an_install(shop):
    """The command that `setup` would propose installs pytest, and so needs a network."""
    shop.write({".geneseed/loop.yaml": "checks:\n  test: python -m unittest\n"})


def test_the_readmes_commands(shop):
    without_an_install(shop)
    shell(shop, "".join(blocks("README.md", "console")))
    assert stand_in.RIGHT in shop.git("show", "loop/totals-are-off-by-a-cent:shop.py")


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


def test_links_lead_somewhere_and_every_command_is_in_the_reference():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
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
