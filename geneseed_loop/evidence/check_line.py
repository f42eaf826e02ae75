"""What a check's shell line runs, as far as can be told without a shell. What is in doubt counts as unknown."""

import json
import os
import re
import shlex
from typing import NamedTuple

from geneseed_loop import disk
from geneseed_loop.evidence.test_runners import RUNNERS, Runner
from geneseed_loop.store.local_state import JUNIT

DEEPEST = 4
OPTIONS = r"(?: (?:--(?:with|from|python|project|extra|group|package|directory)|-[pWX]) \S+| -\S+)*"
# Each runs the rest of its line, and ends with that one's status.
WRAPPER = (
    r"\w+=\S* "
    rf"|(?:env|exec|time|nice|npx|bunx|uvx|cross-env|(?:uv|poetry|pdm|pipenv|hatch) run|(?:npm|pnpm|yarn|bundle) exec)"
    rf"{OPTIONS} "
    r"|timeout(?: -\S+)* \d\S* "
    rf"|(?:python[\d.]*|coverage run){OPTIONS}? -m "
)
PACKAGE_SCRIPT = r"(npm|pnpm|yarn)(?: -\S+)*(?: run(?:-script)?)?(?: -\S+)* (\S+)(.*)"
RUNS_NO_TESTS = r"(?:true|:|echo|printf|cat|tee|head|tail|grep|sed|cp|mv|rm|mkdir|export|set)(?!\S)"
ANOTHER_WAY = "End the command with the runner itself, and give each other step a check of its own"


class Command(NamedTuple):
    text: str  # its words without wrappers, redirections or the program's folder
    folder: str

    @property
    def runner(self) -> Runner | None:
        return next((runner for runner in RUNNERS if re.match(runner.called, self.text)), None)

    def stops_early(self) -> str:
        """The option, given or lacking, by which a failure ends its run."""
        runner = self.runner
        if runner is None:
            return ""
        option = re.search(runner.stop_options, self.text)
        if option:
            return f"`{option[0].strip()}`"
        if runner.go_on_option not in self.text:
            return f"no `{runner.go_on_option}`"
        return ""


class Line(NamedTuple):
    commands: tuple[Command, ...]
    has_branches: bool  # the last command may not have run, or its status may be another's

    @property
    def runners(self) -> list[Runner]:
        return [command.runner for command in self.commands if command.runner]

    @property
    def shows_every_runner(self) -> bool:
        """Whether no other command on it can have run tests."""
        others = [command for command in self.commands if not command.runner]
        return bool(self.runners) and all(re.match(RUNS_NO_TESTS, command.text) for command in others)

    @property
    def deciding_runner(self) -> Runner | None:
        """The runner whose status is the line's, once it has run."""
        if self.has_branches or len(self.runners) != 1:
            return None
        return self.commands[-1].runner

    @property
    def copied_reports(self) -> list[str]:
        """The paths, or patterns, from which a runner's report is copied into place."""
        paths = []
        for command in self.commands:
            program, *words = command.text.split()
            if self.runners and program in ("cp", "cat") and JUNIT in command.text:
                paths += [os.path.join(command.folder, word) for word in words if JUNIT not in word]
        return paths


def parse(line: str, folder: str, depth: int = 0) -> Line:
    commands: list[Command] = []
    simple_commands, has_branches = _split(line)
    for words in simple_commands:
        if words[0] == "cd":
            folder = os.path.join(folder, words[-1])
            continue
        text = _unwrapped(words)
        script = _inner_script(words, text, folder)
        if script is None or depth == DEEPEST:
            commands.append(Command(text, folder))
            continue
        inner = parse(script, folder, depth + 1)
        commands += inner.commands
        has_branches = has_branches or inner.has_branches
    return Line(tuple(commands), has_branches)


def _split(line: str) -> tuple[list[list[str]], bool]:
    """The words of each command, and whether more than `&&` and `;` joins them."""
    lexer = shlex.shlex(line.replace("\\\n", "").strip(), posix=True, punctuation_chars="();&|\n")
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        tokens = list(lexer)
    except ValueError:
        return [], True
    commands: list[list[str]] = [[]]
    has_branches = False
    for token in tokens:
        words = commands[-1]
        is_redirection = token == "&" and bool(words) and words[-1].endswith(">")
        if is_redirection or token.strip("();&|\n"):
            words.append(token)
        elif token:
            commands.append([])
            has_branches = has_branches or token.strip("()\n") not in ("", "&&", ";")
    commands = [words for words in commands if words]
    return commands, has_branches or any(words[0] in ("trap", "!") for words in commands)


def _unwrapped(words: list[str]) -> str:
    text = " ".join(re.sub(r"\s", "_", word) or "_" for word in words)
    while True:
        if not re.match(r"\w+=", text):
            text = re.sub(r"^\S*/(?=\S)", "", text)
        wrapper = re.match(WRAPPER, text)
        if wrapper is None:
            return text
        text = text[wrapper.end() :]


def _inner_script(words: list[str], text: str, folder: str) -> str | None:
    if re.fullmatch(r"(?:ba)?sh -[a-z]*c \S+", text):
        return words[-1]
    call = re.fullmatch(PACKAGE_SCRIPT, text)
    if call is None:
        return None
    manager, name, rest = call.groups()
    if re.search(r" (?:--workspaces?|-ws?|--prefix|--filter|--recursive|-r)\b", text.partition(" -- ")[0]):
        return None
    scripts = _scripts(folder)
    if name not in scripts:
        return None if manager == "npm" else f"{name}{rest}"  # the others then look for a program
    script = scripts[name] + rest.replace(" -- ", " ", 1)
    if f"post{name}" in scripts:
        return f"{script} && {scripts[f'post{name}']}"
    return script


def _scripts(folder: str) -> dict[str, str]:
    try:
        scripts = json.loads(disk.read(f"{folder}/package.json") or "{}")["scripts"]
        return {name: str(script) for name, script in scripts.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def with_console(line: str, folder: str) -> str:
    """Vitest and Node.js tell some failures only to the console reporter, which a lone JUnit reporter replaces."""
    for command in parse(line, folder).commands:
        runner = command.runner
        if runner is None or not re.search(runner.file_option, command.text):
            continue
        if len(re.findall(runner.reporter_option, command.text)) != 1:
            continue
        first_option = f"(?={runner.reporter_option}|{runner.file_option})"
        return re.sub(first_option, f"{runner.console} ", line, count=1)
    return line


def reporter_settings(line: str) -> dict[str, str]:
    """By default jest-junit leaves out a file that cannot load, and does not say which file a test is from."""
    if JUNIT not in line:
        return {}
    return {"JEST_JUNIT_REPORT_TEST_SUITE_ERRORS": "true", "JEST_JUNIT_ADD_FILE_ATTRIBUTE": "true"}
