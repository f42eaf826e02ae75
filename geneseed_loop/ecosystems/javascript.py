"""JavaScript and TypeScript, with npm, pnpm, Yarn or Bun. The package's own `test` script says what its tests are."""

import posixpath
import re
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from geneseed_loop.ecosystems.record import REPORT, Ecosystem, Folder, Manifest, Recipe, strings, table
from geneseed_loop.engine.globs import PathSet


class Manager(NamedTuple):
    lock: str
    install: str  # it leaves the lock file as it is
    run: str
    test: str
    test_members: str  # those of a workspace
    before_options: str = ""  # those that are meant for the script


NPM = Manager("package-lock.json", "npm ci", "npm run", "npm test", "npm test --workspaces --if-present", "-- ")
PNPM = Manager("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm run", "pnpm test", "pnpm -r --no-bail test")
# `yarn workspaces run` fails at a member that lacks the script.
YARN = Manager("yarn.lock", "yarn install --frozen-lockfile", "yarn run", "yarn test", NPM.test_members)
BERRY = YARN._replace(install="yarn install --immutable", test_members="yarn workspaces foreach -A run test")
BUN = Manager("bun.lock", "bun install --frozen-lockfile", "bun run", "bun run test", "bun run --filter '*' test")
MANAGERS = (PNPM, YARN, BUN, BUN._replace(lock="bun.lockb"), NPM, NPM._replace(lock="npm-shrinkwrap.json"))

# By the last command of the script.
REPORT_OPTIONS = {
    r"vitest( .*)?": f"--reporter=default --reporter=junit --outputFile.junit={REPORT}",
    r"mocha( .*)?": f"--reporter xunit -O output={REPORT}",
    # Node.js takes no option after a file's name.
    r"node --test": f"--test-reporter=spec --test-reporter-destination=stdout "
    f"--test-reporter=junit --test-reporter-destination={REPORT}",
}
ONLY_CHECKS = r"((npm|pnpm|yarn)( run)? (lint|build|typecheck)|eslint|standard|xo|tsc|prettier)( .*)?"
RUNS_MEMBERS = r"\b(turbo|lerna|nx|workspaces?|recursive)\b| (-r|-ws|--filter)\b"


def _recipe(folder: Folder) -> Recipe | None:
    package = folder.manifest("package.json")
    manager = _manager(folder)
    members = PathSet(_workspace(folder, package))
    script = _script(package, "test")
    tests = []
    if script:
        tests.append(manager.test)
    if _members_have_tests(folder, members) and not re.search(RUNS_MEMBERS, script):
        tests.append(manager.test_members)
    if not tests:
        return None
    recipe = Recipe(" && ".join(tests), prepare=manager.install, covers=members.__contains__)
    options = _report_options(script)
    if options and tests == [manager.test] and not _script(package, "posttest"):
        recipe = recipe._replace(report_options=manager.before_options + options)
    lint = _script(package, "lint")
    if lint and not re.search(r"--(fix|write)\b", lint):
        recipe = recipe._replace(lint=f"{manager.run} lint")
    return recipe


def _manager(folder: Folder) -> Manager:
    for manager in MANAGERS:
        if not folder.has(manager.lock):
            continue
        if manager is YARN and "__metadata:" in folder.text(YARN.lock):
            return BERRY
        return manager
    if folder.has("pnpm-workspace.yaml"):
        return PNPM._replace(install="pnpm install --no-lockfile")
    return NPM._replace(install="npm install --no-package-lock")


def _script(package: Manifest, name: str) -> str:
    script = str(table(package, "scripts").get(name, ""))
    if "no test specified" in script:  # what `npm init` writes
        return ""
    return script


def _workspace(folder: Folder, package: Manifest) -> list[str]:
    """The globs of its members."""
    try:
        of_pnpm = table(YAML(typ="safe").load(folder.text("pnpm-workspace.yaml")))
    except YAMLError:
        of_pnpm = {}
    of_yarn = table(package, "workspaces")
    return strings(of_pnpm.get("packages") or of_yarn.get("packages") or package.get("workspaces"))


def _members_have_tests(folder: Folder, members: PathSet) -> bool:
    manifests = [path for path in folder.matching(r"/package\.json$") if posixpath.dirname(path) in members]
    return any(_script(folder.manifest(path), "test") for path in manifests)


def _report_options(script: str) -> str:
    """A report must hold all the tests, so nothing else in the script may run any."""
    *earlier, last = (command.strip() for command in script.split("&&"))
    if re.search(r"[;|&]", last) or not all(re.fullmatch(ONLY_CHECKS, command) for command in earlier):
        return ""
    for runner, options in REPORT_OPTIONS.items():
        if re.fullmatch(runner, last):
            return options
    return ""


ECOSYSTEM = Ecosystem(
    name="JavaScript",
    manifest=r"package\.json",
    tests=r"((^|/)(tests?|__tests__|spec)/.*|(^|[/._-])(tests?|spec))\.[cm]?[jt]sx?$",
    recipe=_recipe,
)
