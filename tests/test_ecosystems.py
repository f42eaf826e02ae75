"""The commands that are proposed for a project's files."""

import json

import pytest

from geneseed_loop.ecosystems.proposal import propose
from geneseed_loop.ecosystems.record import Folder
from geneseed_loop.evidence import check_line, installers
from geneseed_loop.git.command import Git
from tests.support import Repo

PYTEST = ".venv/bin/python -m pytest -q"
UV_PYTEST = "uv run --no-sync python -m pytest -q --junitxml={junit}"
REPORT = " --junitxml={junit}"
PIP = "python3 -m venv .venv && .venv/bin/python -m pip install -q"
POETRY = "python3 -m venv .venv && . .venv/bin/activate && poetry install --no-interaction"
NPM_INSTALL = "npm install --no-package-lock"
A_TEST = {"tests/test_a.py": ""}
EXTRAS = '[project.optional-dependencies]\ntest = ["pytest"]\ndocs = ["sphinx"]\ndev = ["ipython"]'


def package(test=None, **more):
    return json.dumps({"scripts": {"test": test} if test else {}, **more})


def proposal(files):
    return propose(Folder("", files, files.__getitem__), start="")


PROJECTS = {
    "pip with an extra": ({"pyproject.toml": EXTRAS, **A_TEST}, PYTEST + REPORT, f"{PIP} -e '.[test]' pytest"),
    "pip with files": (
        {"requirements.txt": "", "requirements-dev.txt": "", "requirements-docs.txt": "", **A_TEST},
        PYTEST + REPORT,
        f"{PIP} -r requirements.txt -r requirements-dev.txt pytest",
    ),
    "pip with tox": (
        {
            "setup.py": "",
            "tox.ini": "[testenv]\ndeps =\n  mock>=2\n  py27: old\n  zones: pytz\n  -rother.txt",
            **A_TEST,
        },
        PYTEST + REPORT,
        f"{PIP} -e . pytest mock pytz",
    ),
    "pip, where tox has all that the tests need": (
        {"requirements-dev.txt": "", "tox.ini": "[testenv]\ndeps = pytest", **A_TEST},
        PYTEST + REPORT,
        f"{PIP} pytest",
    ),
    "pip, where tox names a file": (
        {"requirements-dev.txt": "", "tox.ini": "[testenv]\ndeps = pytest\n  -rrequirements-dev.txt", **A_TEST},
        PYTEST + REPORT,
        f"{PIP} -r requirements-dev.txt pytest",
    ),
    "requirements among the tests": (
        {"tests/requirements.txt": "", **A_TEST},
        PYTEST + REPORT,
        f"{PIP} -r tests/requirements.txt pytest",
    ),
    "a file that pytest would pass over": (
        {"testing.py": "def test_a(): pass", **A_TEST},
        f"{PYTEST} -o 'python_files=test*.py *_test.py'{REPORT}",
        f"{PIP} pytest",
    ),
    "Django": ({"manage.py": "", "shop/tests.py": ""}, ".venv/bin/python manage.py test", f"{PIP} pytest"),
    "uv with an extra": (
        {"pyproject.toml": EXTRAS, "uv.lock": "", **A_TEST},
        UV_PYTEST,
        "uv sync --frozen --extra test",
    ),
    "uv without pytest": (
        {
            "pyproject.toml": "[tool.uv.workspace]\nmembers = ['a']",
            "uv.lock": "",
            "a/pyproject.toml": "",
            "a/test_a.py": "",
        },
        UV_PYTEST.replace("python", "--with pytest python"),
        "uv sync --frozen --all-packages",
    ),
    "Poetry": (
        {"pyproject.toml": "[tool.poetry.group.test]\noptional = true\ndependencies = {pytest = '*'}", **A_TEST},
        PYTEST + REPORT,
        f"{POETRY} --with test",
    ),
    "npm": ({"package.json": package("ava"), "package-lock.json": ""}, "npm test", "npm ci"),
    "Mocha": (
        {"package.json": package("eslint . && mocha")},
        "npm test -- --reporter xunit -O output={junit}",
        NPM_INSTALL,
    ),
    "Mocha after other tests": ({"package.json": package("node other.js && mocha")}, "npm test", NPM_INSTALL),
    "Yarn 1": ({"package.json": package("jest"), "yarn.lock": ""}, "yarn test", "yarn install --frozen-lockfile"),
    "Yarn 4": ({"package.json": package("jest"), "yarn.lock": "__metadata:"}, "yarn test", "yarn install --immutable"),
    "a pnpm workspace": (
        {
            "package.json": package(),
            "pnpm-lock.yaml": "",
            "pnpm-workspace.yaml": "packages: [apps/*]",
            "apps/a/package.json": package("vitest"),
        },
        "pnpm -r --no-bail test",
        "pnpm install --frozen-lockfile",
    ),
    "a workspace whose root has tests of its own": (
        {"package.json": package("mocha", workspaces=["a"]), "a/package.json": package("mocha")},
        "npm test && npm test --workspaces --if-present",
        NPM_INSTALL,
    ),
    "Python beside a package": (
        {"package.json": package("mocha"), **A_TEST},
        f"{PYTEST} && npm test",
        f"{PIP} pytest && {NPM_INSTALL}",
    ),
    "projects in folders": (
        {"api/setup.py": "", "api/test_a.py": "", "my web/package.json": package("jest"), "examples/a/go.mod": ""},
        f"cd api && {PYTEST} && cd '../my web' && npm test",
        f"cd api && {PIP} -e . pytest && cd '../my web' && {NPM_INSTALL}",
    ),
    "a Go module in another": (
        {"go.mod": "", "a_test.go": "", "test/go.mod": "", "test/b_test.go": ""},
        "go test ./... && cd test && go test ./...",
        "",
    ),
    "a Cargo workspace with a root package": (
        {"Cargo.toml": "[package]\n[workspace]", "Cargo.lock": "", "b/Cargo.toml": ""},
        "cargo test --workspace --locked --all-features --no-fail-fast",
        "",
    ),
    "Maven": ({"pom.xml": "", "mvnw": "", "core/pom.xml": ""}, "./mvnw -B test", ""),
    "Gradle with no wrapper": ({"build.gradle.kts": ""}, "gradle test --continue --console=plain", ""),
    "make": ({"Makefile": "test := 1\nall check: a\n", **A_TEST}, "make check", ""),
}


@pytest.mark.parametrize(("files", "test", "prepare"), PROJECTS.values(), ids=PROJECTS)
def test_each_kind_of_project_gets_its_commands(files, test, prepare):
    proposed = proposal(files)
    assert proposed.checks["test"] == test
    assert proposed.prepare == prepare


@pytest.mark.parametrize("name", [name for name, row in PROJECTS.items() if row[2] and "folders" not in name])
def test_a_proposed_prepare_is_not_run_again_for_a_change_of_code(repo, name):
    prepare = proposal(PROJECTS[name][0]).prepare
    assert not installers.may_read(prepare, ["app.py"], Git(str(repo.path)))


@pytest.mark.parametrize("name", [name for name, row in PROJECTS.items() if "{junit}" in row[1]])
def test_a_command_with_a_report_ends_with_its_runner(tmp_path, name):
    files = PROJECTS[name][0]
    Repo(tmp_path).write(files)
    assert check_line.parse(proposal(files).checks["test"], str(tmp_path)).deciding_runner


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({"package.json": package("jest")}, "no results test by test"),
        ({"package.json": package(), "a.test.js": "", **A_TEST}, "JavaScript tests such as a.test.js"),
        ({"Makefile": "test:", "setup.py": "", **A_TEST}, "`make test` is not used"),
        ({"Cargo.toml": "[features]\nnightly = []"}, "Only the default features"),
    ],
)
def test_what_a_proposal_lacks_is_said(files, note):
    assert note in " ".join(proposal(files).notes)


def test_a_lint_script_that_changes_files_is_not_proposed():
    def lint(script):
        return proposal({"package.json": json.dumps({"scripts": {"test": "jest", "lint": script}})}).checks.get("lint")

    assert lint("eslint .") == "npm run lint"
    assert lint("eslint --fix .") is None


@pytest.mark.parametrize("text", ["{", "[]", '{"scripts": 3, "workspaces": 4}', package('echo "no test specified"')])
def test_a_package_with_no_usable_script_gets_no_command(text):
    assert proposal({"package.json": text, "pnpm-workspace.yaml": "a: ["}).checks == {}
