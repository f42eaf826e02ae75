"""Python, with uv, Poetry or pip. Each checkout gets a `.venv` of its own, and pytest runs unittest's tests too."""

import configparser
import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from geneseed_loop.ecosystems.record import REPORT, Ecosystem, Folder, Manifest, Recipe, strings, table

NEW_VENV = "python3 -m venv .venv"
PYTHON = ".venv/bin/python"
PIP = f"{PYTHON} -m pip install -q"
PYTEST_SETTINGS = ("pytest.ini", ".pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg")
REQUIREMENT_FILES = r"^((tests?|requirements)/)?[\w.-]*requirements[\w.-]*\.txt$|^requirements/[\w.-]+\.txt$"
FOR_TESTS = r"(?i)(?<![a-z])(tests?|testing|all)(?![a-z])"
FOR_DEVELOPMENT = r"(?i)(?<![a-z])dev(el|elop|elopment)?(?![a-z])"
FOR_RUNNING = r"requirements(/base)?\.txt"
TOX_KEYS = ("deps", "extras", "dependency_groups")
# A package's name, also where only some environments get it, unless it is for one Python or system.
TOX_PACKAGE = r"(?m)^(?:(?!py\d|py\{|pypy|win|mac)\w+: *)?(\w[\w.-]*)[^:;{\n]*$"
TESTS = r"(^|/)(test_[^/]*|[^/]*_test|tests?|conftest|tests?/[^/]+)\.py$"
ONLY_UNITTEST_FINDS = r"(^|/)test(?!_)[^/]*\.py$"
ALL_TEST_FILES = "-o 'python_files=test*.py *_test.py'"

Sets = dict[str, str]  # extras, groups or files of requirements: the text of each, by its name


class Install(NamedTuple):
    line: str
    python: str
    packages: str  # text that names what it installs


def _recipe(folder: Folder) -> Recipe | None:
    # Requirements among the tests are those of the project above.
    if not folder.matching(TESTS) or re.search(r"(^|/)tests?/$", folder.path):
        return None
    project = folder.manifest("pyproject.toml")
    install = _install(folder, project)
    python = install.python
    settings = "\n".join(map(folder.text, PYTEST_SETTINGS))
    # Tests may start the project's own programs.
    if python == PYTHON and re.search(r"\.scripts\]|console_scripts", settings + folder.text("setup.py")):
        python = f'PATH="$PWD/.venv/bin:$PATH" {python}'
    recipe = Recipe(
        test=f"{python} -m pytest -q",
        report_options=f"--junitxml={REPORT}",
        prepare=install.line,
        covers=lambda inner: not _stands_alone(folder, inner) and "testpaths" not in settings,
    )
    if _names("ruff", install.packages):
        recipe = recipe._replace(lint=f"{install.python} -m ruff check --no-fix .")
    if folder.has("manage.py") and not _names("pytest-django", install.packages):
        return recipe._replace(test=f"{python} manage.py test", report_options="")
    has_unseen_tests = any("def test" in folder.text(file) for file in folder.matching(ONLY_UNITTEST_FINDS))
    if has_unseen_tests and "python_files" not in settings:
        return recipe._replace(test=f"{recipe.test} {ALL_TEST_FILES}")
    return recipe


def _stands_alone(folder: Folder, inner: str) -> bool:
    return folder.has(f"{inner}/uv.lock") or folder.has(f"{inner}/poetry.lock")


def _install(folder: Folder, project: Manifest) -> Install:
    if folder.has("poetry.lock") and not folder.has("uv.lock"):
        return _with_poetry(project)
    if project and folder.has_here_or_above("uv.lock"):
        return _with_uv(folder, project)
    if table(project, "tool", "poetry"):
        return _with_poetry(project)
    return _with_pip(folder, project)


def _with_uv(folder: Folder, project: Manifest) -> Install:
    extras = _needed(_extras(project))
    groups = _needed(_groups(project))
    words = ["uv", "sync", "--frozen", *_options("--extra", extras), *_options("--group", groups)]
    if table(project, "tool", "uv", "workspace"):
        words.append("--all-packages")
    if not folder.has("uv.lock"):  # a workspace's members share one environment
        words.append("--inexact")
    by_default = (_groups(project).get("dev"), table(project, "tool", "uv").get("dev-dependencies"))
    packages = str((table(project, "project").get("dependencies"), by_default, extras, groups))
    line = shlex.join(words)
    if _names("pytest", packages):
        return Install(line, "uv run --no-sync python", packages)
    return Install(line, "uv run --no-sync --with pytest python", packages)


def _with_poetry(project: Manifest) -> Install:
    poetry = table(project, "tool", "poetry")
    extras = _needed(_extras(project) | _sets(table(poetry, "extras")))
    all_groups = table(poetry, "group")
    optional = {name: group for name, group in all_groups.items() if table(group).get("optional")}
    groups = _needed(_sets(optional))
    words = ["poetry", "install", "--no-interaction", *_options("--extras", extras), *_options("--with", groups)]
    by_default = [group for name, group in (all_groups | _groups(project)).items() if name not in optional]
    packages = str((poetry.get("dev-dependencies"), by_default, extras, groups))
    # Poetry takes the environment that is active. Its own would stay in its cache, one for each checkout.
    line = f"{NEW_VENV} && . .venv/bin/activate && {shlex.join(words)}"
    if not _names("pytest", packages):
        line += f" && {PIP} pytest"
    return Install(line, PYTHON, packages)


def _with_pip(folder: Folder, project: Manifest) -> Install:
    tox = _tox(folder, project)
    named = re.findall(TOX_PACKAGE, "\n".join(tox["deps"]))
    requirements = {name: folder.text(name) for name in folder.matching(REQUIREMENT_FILES)}
    files = {name: text for name, text in requirements.items() if re.fullmatch(FOR_RUNNING, name)}
    files |= _needed(requirements, tox["deps"], named)
    extras = _needed(_extras(project) | _extras_of_setuptools(folder), tox["extras"], named)
    groups = _needed(_groups(project), tox["dependency_groups"], named)
    words = [*_options("-r", files), *_options("--group", groups)]
    if folder.has("setup.py") or "build-system" in project or "project" in project:
        target = f".[{','.join(extras)}]" if extras else "."
        words += ["-e", target]
    words += dict.fromkeys(("pytest", *named))
    steps = [NEW_VENV]
    if groups:
        steps.append(f"{PIP} --upgrade pip")  # `--group` came with pip 25.1
    steps.append(f"{PIP} {shlex.join(words)}")
    return Install(" && ".join(steps), PYTHON, str((files, extras, groups)))


def _needed(sets: Sets, tox_lines: Sequence[str] = (), beside: Sequence[str] = ()) -> Sets:
    """The sets for tests. If pytest is neither in them nor among the packages `beside`, those for development too."""
    of_tox = [word.removeprefix("-r") for line in tox_lines for word in line.split()]
    needed = {name: text for name, text in sets.items() if name in of_tox or re.search(FOR_TESTS, name)}
    if _names("pytest", str((needed, beside))):
        return needed
    return needed | {name: text for name, text in sets.items() if re.search(FOR_DEVELOPMENT, name)}


def _names(package: str, text: str) -> bool:
    return re.search(rf"(?i)(?:\\n|\b){package}(?![a-z])", text) is not None


def _options(option: str, sets: Sets) -> list[str]:
    return [word for name in sets for word in (option, name)]


def _sets(entries: Manifest) -> Sets:
    return {name: str(entry) for name, entry in entries.items()}


def _extras(project: Manifest) -> Sets:
    return _sets(table(project, "project", "optional-dependencies"))


def _groups(project: Manifest) -> Sets:
    return _sets(table(project, "dependency-groups"))


def _extras_of_setuptools(folder: Folder) -> Sets:
    """Of setup.py only the keys are guessed at, and pip passes over an extra that does not exist."""
    code = folder.text("setup.py").partition("extras_require")[2]
    keys = re.findall(r"""["'](\w+)["']\s*:""", code)
    return dict.fromkeys(keys, "") | _section(folder.text("setup.cfg"), "options.extras_require")


def _tox(folder: Folder, project: Manifest) -> dict[str, list[str]]:
    """By key, the lines in which it says what the tests need."""
    ini = _section(folder.text("tox.ini"), "testenv")
    toml = table(project, "tool", "tox", "env_run_base")
    return {key: ini.get(key, "").splitlines() + strings(toml.get(key)) for key in TOX_KEYS}


def _section(text: str, name: str) -> Sets:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
        return dict(parser[name])
    except (configparser.Error, KeyError):
        return {}


ECOSYSTEM = Ecosystem(
    name="Python",
    manifest=r"pyproject\.toml|setup\.(py|cfg)|requirements\.txt|pytest\.ini|manage\.py",
    tests=TESTS,
    recipe=_recipe,
    needs_no_manifest=True,
)
