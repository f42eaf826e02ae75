"""Bricks, templates and settings: origins, graph rules, and files as people save them."""

import json
import os

import pytest
from jsonschema import Draft202012Validator

from geneseed_loop.protocol import ListedBrick
from tests.support import PROJECT, WAYS_TO_SAVE, Repo, brick, cli, plain_template, template

RING = "identify more>apply done>$close; apply pass>test; test pass>identify fail>apply"
SETTINGS = "preset: prudent\nchecks:\n  test: true  # é\ncontracts: ['api/**']\n"


@pytest.fixture
def here(tmp_path):
    """A folder that is no git repository."""
    return Repo(tmp_path)


def problems(here, name, content):
    here.write({name: content})
    return here.loop("check", name, code=1)["problems"]


def changed(graph, **keys):
    return {**graph, **keys}


GOOD = template(RING, "identify apply test", ("apply test", 2))


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (changed(GOOD, nodes=[*GOOD["nodes"], "reveiw"]), "did you mean `review`?"),
        (changed(GOOD, nodes=[*GOOD["nodes"], "apply"]), "listed twice"),
        (
            template(RING + "; plan pass>identify", "identify apply test", ("apply test", 2)),
            "`plan` is not reachable",
        ),
        (
            template(RING.replace("$close", "$stop"), "identify apply test", ("apply test", 2)),
            "`$close` is not reachable",
        ),
        (changed(GOOD, edges=GOOD["edges"][:-1]), "no edge for its outcome `fail`"),
        (changed(GOOD, edges=[*GOOD["edges"], GOOD["edges"][0]]), "second edge"),
        (
            changed(GOOD, edges=[*GOOD["edges"], {"from": "apply", "on": "fail", "to": "$stop"}]),
            "no outcome `fail`",
        ),
        (
            changed(GOOD, edges=[*GOOD["edges"], {"from": "apply", "on": "error", "to": "$stpo"}]),
            "did you mean `$stop`?",
        ),
        (changed(GOOD, loops=GOOD["loops"][1:]), "0 have it"),
        (changed(GOOD, loops=[GOOD["loops"][0]] * 2), "2 have it"),
        (changed(GOOD, start="apply"), "start at its head"),
        (
            template("plan pass>apply; " + RING, "identify apply test", ("apply test", 2)),
            "aim it at the head",
        ),
        (template(RING, "identify apply", ("apply test", 2)), "test: on a cycle through the head"),
        (template(RING, "identify apply test"), "undeclared cycle"),
        (template(RING, "identify apply test", ("apply", 1), ("test", 1)), "undeclared cycle"),
        (template(RING, "identify apply test", ("apply test", 0)), "less than the minimum of 1"),
        (template(RING, "identify apply test", ("apply test", 1001)), "maximum of 1000"),
        (template(RING, "identify apply test", ("apply test", "2")), "not of type 'integer'"),
        (changed(GOOD, contract=[]), "`contract`: did you mean `contracts`?"),
        (changed(GOOD, Rules=[]), "did you mean `rules`?"),
        (changed(GOOD, weights={"logik": 0.5}), "did you mean `logic`?"),
        (changed(GOOD, weights={"logic": 2}), "maximum of 1"),
        (changed(GOOD, findings={"secrets": "off"}), "did you mean `secret`?"),
        (changed(GOOD, nodes=[f"n{n}" for n in range(10_001)]), "more than 10000 nodes"),
        ('{"name": "x",\n"nodes": [],\n}', ":2: JSON allows no trailing comma"),
        ('{"name": "x",\n"name": "y"}', ":2: duplicate key `name`"),
        ('{\n// why\n"name": "x"}', ":2: not valid JSON: JSON allows no comments"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "not of type 'object'"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_broken_template_is_refused_with_its_cause(here, graph, message):
    assert message in "\n".join(problems(here, "t.json", graph))


def test_every_problem_comes_in_one_run_with_its_line(here):
    graph = changed(template(RING, "identify apply test", most=0), contract=[], start="apply")
    lines = json.dumps(graph, indent=2).split("\n")
    numbers = [int(problem.split(":")[1]) for problem in problems(here, "t.json", graph)]
    assert {lines[number - 1].strip() for number in numbers} == {
        '"max": 0,',
        '"contract": []',
        '"start": "apply",',
        "{",
    }
    assert "::error file=t.json,line=" in here.loop("check", "t.json", "--format", "github", code=1)


def test_init_refuses_a_broken_graph_and_takes_every_optional_key(repo):
    repo.write({"t.json": changed(GOOD, start="apply")})
    assert "t.json:" in repo.error("init", "--title", "T", "--requirement", "R", "--graph", "t.json")
    optional = {
        "$schema": "x",
        "category": "c",
        "rules": [],
        "weights": {},
        "contracts": [],
        "ignoreDeletions": [],
        "findings": {},
    }
    assert repo.init(graph=plain_template(**optional))["graph"] == "custom"


def test_a_chain_of_thousands_of_bricks_overflows_no_stack(here):
    names = [f"b{n}" for n in range(2000)]
    here.write({f".geneseed/bricks/{name}.md": brick(name, outcomes="pass") for name in names})
    wiring = "; ".join(f"{a} pass>{b}" for a, b in zip(names, [*names[1:], "$close"], strict=True))
    here.write({"t.json": template(wiring, " ".join(names))})
    assert here.loop("check", "--graph", "t.json")["ok"]


@pytest.mark.parametrize(
    ("line", "key", "meant"),
    [
        ("description: Fix it: fast", "description", "Fix it: fast"),
        ("description: See #12, `now` — déjà 世界", "description", "See #12, `now` — déjà 世界"),
        ("description: `make` first", "description", "`make` first"),
        ("description: [WIP] it's *bold*", "description", "[WIP] it's *bold*"),
        ('description: "Quoted: text"', "description", "Quoted: text"),
        ('description: "Fast" is the word', "description", '"Fast" is the word'),
        ("description: >\n  Two\n  lines", "description", "Two lines"),
        ("outcomes: yes, no", "outcomes", ["yes", "no"]),
        ("outcomes: yes,no  # why", "outcomes", ["yes", "no"]),
        ("outcomes: [true, 'off', 1]", "outcomes", ["true", "off", "1"]),
        ("outcomes:\n  - yes\n  - no", "outcomes", ["yes", "no"]),
        ("outcomes:\n- yes\n- no", "outcomes", ["yes", "no"]),
    ],
)
def test_frontmatter_means_what_its_author_meant(here, line, key, meant):
    text = brick("mine", **{key: None}).replace("---\nDo", f"{line}\n---\nDo")
    here.write({".geneseed/bricks/mine.md": text})
    assert here.loop("show", "mine", "--json")[key] == meant


@pytest.mark.parametrize("save", WAYS_TO_SAVE)
def test_files_read_the_same_however_they_were_saved(repo, save):
    files = {
        "bricks/review.md": brick("review"),
        "loops/mine.json": json.dumps(plain_template(), indent=1),
        "loop.yaml": SETTINGS,
    }
    repo.commit({f".geneseed/{name}": save(text) for name, text in files.items()})
    assert repo.init("--contracts", "", graph="mine")["preset"] == "prudent"
    assert repo.state["graph"]["bricks"]["review"]["prompt"] == "Do it."
    assert repo.state["checks"] == ["test"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("No frontmatter", ":1: a brick starts with"),
        (brick("Not_Kebab"), ":2: name: `Not_Kebab` must be kebab-case"),
        (brick("a", effect="mutat"), ":4: effect: `mutat` is not known; did you mean `mutate`?"),
        (brick("a", skill="also"), "exactly one of `agent` and `skill`"),
        (brick("a", agent=None), "exactly one of `agent` and `skill`"),
        (brick("a", outcomes=None), "outcomes: is required"),
        (brick("a", outcomes="pass fail"), "separate several with commas"),
        (brick("a", gateon="pass"), ":7: gateon: unknown key `gateon`: did you mean `gateOn`?"),
        (brick("a", gateOn="pass"), "add `gate: human`"),
        (brick("a", gate="human", gateOn="done"), "`done` is not an outcome"),
        (brick("a", outcomes="yes, no", check="test"), "needs the outcomes"),
        (brick("a", context="rm -rf x"), "must be one word"),
        (brick("a").replace("effect", "agent: b\neffect"), ":6: duplicate key `agent`"),
        (brick("a").replace("Do it.", ""), "no prompt"),
        (brick("a").encode("utf-16"), "not UTF-8"),
        (brick("a") + "x" * 300_000, "over 256 KiB"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 70 else "",
)
def test_a_broken_brick_is_refused_with_its_cause(here, text, message):
    here.write({"a.md": text})
    assert message in "\n".join(here.loop("check", "--brick", "a.md", code=1)["problems"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("preset: balanced\nchekcs: {}", ":2: chekcs: unknown key `chekcs`: did you mean `checks`?"),
        ("preset: agressive", "did you mean `aggressive`?"),
        (
            "checks:\n  test:\n    command: x\n    timeuot: 3",
            ":4: checks.test.timeuot: unknown key `timeuot`: did you mean `timeout`?",
        ),
        ("checks:\n  test:\n    timeout: 3", "command: is required"),
        ("weights:\n  logik: 0.2", ":2: weights.logik: unknown key `logik`: did you mean `logic`?"),
        ("weights:\n  logic: 0,2", ":2: weights.logic"),
        ("profiles:\n  a:\n    modle: x", "did you mean `model`?"),
        ("preset: prudent\npreset: balanced", ":2: duplicate key"),
        ("contracts: &a [x]\nignoreDeletions: *a", ":2: YAML aliases are refused"),
        ("contracts:\n  - *.proto", "quot"),
        ("checks:\n\ttest: x", "indent with spaces"),
        ("subject: '{0.__class__}'", "only {slug}, {n} and {intent}"),
        ("judges:\n  review: {profiles: [a], quorum: 2}", "cannot be met"),
        ("checks:\n  test:\n", ":2: checks.test: is empty"),
        ("checks:\n  test: pytest\u00a0-q", "no-break space"),
        ("just words", "expected `key: value` lines"),
    ],
)
def test_broken_settings_are_refused_with_their_line(here, text, message):
    assert message in "\n".join(problems(here, "loop.yaml", text))


def test_later_origins_replace_earlier_ones_and_check_lists_every_override(repo, home):
    Repo(home).write({".config/geneseed/bricks/review.md": brick("review"), ".config/geneseed/loops/bugfix.json": GOOD})
    repo.write({".geneseed/bricks/review.md": brick("review", agent=None, skill="absent")})
    repo.write({".geneseed/bricks/README.md": "x", ".geneseed/bricks/_draft.md": "x"})
    reply = repo.loop("check")
    overridden = {(entry["name"], entry["origin"], *entry["overrides"]) for entry in reply["overridden"]}
    assert overridden == {
        ("review", "project", "shipped", "global"),
        ("bugfix", "global", "shipped"),
    }
    listed = next(entry for entry in reply["bricks"] if entry["name"] == "review")
    assert listed["origin"] == "project"
    assert listed["available"] is False
    assert "absent" in listed["reason"]
    assert "bugfix" in reply["templates"]
    assert "absent" in repo.init(graph="feature")["warnings"][0]
    Repo(home).write({".agents/skills/absent/SKILL.md": ""})
    assert all(entry["available"] for entry in repo.loop("check")["bricks"])


def test_a_broken_override_never_falls_back(repo, tmp_path):
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path / "xdg")
    Repo(tmp_path).write({"xdg/geneseed/bricks/review.md": "broken"})
    assert "review.md:1" in repo.error("init", "--title", "T", "--requirement", "R", "--graph", "bugfix")
    assert repo.init(graph="deps-upgrade")["status"] == "running"


def test_settings_merge_across_origins_and_init_freezes_everything(repo, home):
    Repo(home).write(
        {".config/geneseed/loop.yaml": "preset: prudent\nweights: {logic: 0.3, format: 0.05}\nchecks: {test: true}"}
    )
    repo.commit({".geneseed/loop.yaml": "preset: aggressive\nweights: {logic: 0.5}\ndeletionThreshold: 0"})
    repo.init("--contracts", "")
    Repo(home).write(
        {".config/geneseed/loop.yaml": "checks: {test: false}", ".config/geneseed/bricks/review.md": "broken"}
    )
    repo.iterate({"app.txt": "replaced\n"})
    assert repo.state["policy"]["weights"]["format"] == 0.05
    trailers = repo.trailers()
    assert trailers["Loop-Risk-Declared"] == "0.5"
    assert trailers["Loop-Risk-Actual"] == "0.8"
    assert trailers["Loop-Tests"] == "pass"


def test_new_writes_valid_files_and_overwrites_none(repo, home):
    repo.loop("new", "brick", "my-step")
    repo.loop("new", "template", "my-loop", "--from", "tdd", "--global")
    assert (home / ".config/geneseed/loops/my-loop.json").exists()
    assert "my-loop" in repo.loop("check")["templates"]
    assert "exists" in repo.error("new", "brick", "my-step")
    assert "kebab-case" in repo.error("new", "brick", "../x")


def test_show_draws_rings_and_budgets():
    text = cli("show", "bugfix")
    drawn = cli("show", "bugfix", "--format", "mermaid")
    for part in ("shipped template", "×6", "×4", "apply-test", "agent calls"):
        assert part in text
    assert drawn.startswith("flowchart")
    assert '|"fail"|' in drawn
    assert "review ×4, review-fix" in drawn


def test_the_printed_schemas_accept_what_ships():
    schemas = {kind: Draft202012Validator(cli("schema", kind)) for kind in ("template", "brick", "settings")}
    for path in (PROJECT / "loops").iterdir():
        schemas["template"].validate(json.loads(path.read_text()))
    for entry in cli("check")["bricks"]:
        schemas["brick"].validate({key: entry[key] for key in entry.keys() - {"origin", "available", "reason"}})
    assert schemas["settings"].is_valid({"checks": {"test": "x"}})
    assert not schemas["settings"].is_valid({"check": {}})


def test_the_type_of_a_listed_brick_has_every_key_of_the_frontmatter():
    frontmatter = cli("schema", "brick")["properties"].keys()
    assert ListedBrick.__annotations__.keys() == frontmatter | {"origin", "available", "reason"}


def test_shipped_prompts_are_short_and_end_with_the_outcome():
    for path in (PROJECT / "bricks").iterdir():
        lines = cli("show", path.stem, "--json")["prompt"].split("\n")
        assert 4 <= len(lines) <= 10, path.name
        assert "eport `" in lines[-1], path.name


def test_an_override_keeps_its_check_or_init_says_that_it_has_none(repo):
    repo.loop("new", "brick", "test")
    shown = repo.loop("show", "test", "--json")
    assert shown["origin"] == "project"
    assert shown["check"] == "test"
    repo.write({".geneseed/bricks/test.md": brick("test")})
    assert "Add `check: test`" in repo.init()["warnings"][0]
