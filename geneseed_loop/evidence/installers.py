"""Which files a `prepare` may read. A package manager reads manifests, and any other program may read anything."""

import json
import os
import re
from collections.abc import Collection

from geneseed_loop import disk
from geneseed_loop.git.command import Git

WORDS = r"""( [\w./@:=,+'"\[\]-]+)*"""  # with nothing that the shell expands
NODE = r"npm (ci|install|i)|(pnpm|yarn|bun) (install|i)|yarn(?= -|$)"
PIP = r"(\S*python[\d.]* -m |uv |\S*/)?pip3? (install|sync)"
PYTHON = rf"{PIP}|uv sync|(poetry|pdm|pipenv) (install|sync)"
OTHERS = r"cargo fetch|go mod download|bundle install|\S*mvnw?( -\S+)* dependency:(go-offline|resolve)"
SHELL = r"cd|mkdir|true|(\.|source) \S*/activate|\S*python[\d.]* -m venv|uv venv|corepack enable|pre-commit install"
ONLY_INSTALLS = rf"({NODE}|{PYTHON}|{OTHERS}|{SHELL}){WORDS}"
# Without `-e`, pip installs a copy of a folder.
COPIES_THE_SOURCE = rf"""{PIP}.*(?<! -e)(?<!--editable) ['"]?(\.|[\w.-]+/)(?!\S*\.(txt|in|whl|toml)\b)|--no-editable"""
# An editable install compiles these.
NATIVE = (".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f90", ".proto", ".build", "CMakeLists.txt")
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepublish", "preprepare", "prepare", "postprepare")
ONLY_SETS_HOOKS = r"(npx )?(husky( install)?|lefthook install|simple-git-hooks)( \|\| true)?"


def may_read(line: str, paths: Collection[str], git: Git) -> bool:
    commands = [" ".join(command.split()) for command in re.split(r"&&|;|\n", line) if command.strip()]
    named = set(re.findall(r"[\w.-]+", line))
    if any(os.path.basename(path) in named for path in paths):
        return True
    return any(_builds(command, paths, git) for command in commands)


def _builds(command: str, paths: Collection[str], git: Git) -> bool:
    if not re.fullmatch(ONLY_INSTALLS, command) or re.search(COPIES_THE_SOURCE, command):
        return True
    if re.match(NODE, command) and "--ignore-scripts" not in command:
        packages = git.fields("ls-files", "-z", ":(glob)**/package.json")
        if any(_has_an_install_script(f"{git.root}/{path}") for path in packages):
            return True
    compiles = re.match(f"{PYTHON}|{NODE}", command)
    return bool(compiles) and any(path.endswith(NATIVE) for path in paths)


def _has_an_install_script(package: str) -> bool:
    try:
        scripts = json.loads(disk.read(package) or "{}").get("scripts", {})
        return any(not re.fullmatch(ONLY_SETS_HOOKS, scripts[name]) for name in INSTALL_SCRIPTS if name in scripts)
    except (ValueError, AttributeError, TypeError):  # it is no manifest that a package manager would read
        return False
