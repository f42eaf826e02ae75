"""The simple commands that a shell line would run, and where."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from geneseed_loop.engine.errors import LoopError

UNKNOWN = "\ue000"  # stands in a word for what only the shell can expand; a private-use character
SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
# Programs that run the rest of their line, and their options that take a value.
WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "setsid", "stdbuf", "npx", "uvx"), ""),
    **{
        "env": "-u",
        "sudo": "-u -g",
        "doas": "-u",
        "nice": "-n",
        "timeout": "-s -k",
        "xargs": "-n -I -P -L -d",
    },
    **dict.fromkeys(
        ("uv", "poetry", "pipx", "pdm", "hatch", "pipenv"),
        "--with --from --python -p --spec --project --extra --group --package",
    ),
}
DEEPEST = 8


class Command(NamedTuple):
    words: list[str]
    cwd: str
    variables: dict[str, str]

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])


def commands(line: str, cwd: str) -> list[Command]:
    """A redirect to a file comes as a command of the program `>`."""
    return list(_Reader(cwd, {}, 0).script(line))


class _Reader:
    def __init__(self, cwd: str, variables: dict[str, str], depth: int) -> None:
        self.cwd, self._variables, self._depth = cwd, dict(variables), depth
        self._earlier: list[str] = []

    def _inner(self, cwd: str | None = None) -> "_Reader":
        return _Reader(cwd or self.cwd, self._variables, self._depth + 1)

    def script(self, line: str) -> Iterator[Command]:
        if self._depth > DEEPEST:
            raise LoopError("The command nests shells too deeply to be judged. Write it more plainly.")
        return self._node(SgRoot(line.replace("\\\n", "").encode(errors="replace").decode(), "bash").root())

    def _node(self, root: SgNode) -> Iterator[Command]:
        stack = [root]
        while stack:
            node = stack.pop()
            kind = node.kind()
            if kind in ("subshell", "command_substitution", "process_substitution") and node is not root:
                yield from _Reader(self.cwd, self._variables, self._depth)._node(node)
                continue
            if kind == "variable_assignment":
                value = node.field("value")
                self._variables[node.text().partition("=")[0]] = self._word(value) if value else ""
            elif kind == "file_redirect" and ">" in node.text() and (target := node.field("destination")):
                yield Command([">", self._word(target)], self.cwd, {})
            elif kind == "command":
                yield from self._command(node)
            stack += reversed(node.named_children())

    def _word(self, node: SgNode) -> str:
        kind, text = node.kind(), node.text()
        if kind in ("concatenation", "command_name"):
            return "".join(map(self._word, node.children()))
        if kind == "string":
            text = text[1:-1]
            for part in node.named_children():
                if part.kind() != "string_content":
                    text = text.replace(part.text(), self._word(part), 1)
            return re.sub(r'\\([$`"\\])', r"\1", text)
        if kind in ("raw_string", "ansi_c_string"):
            return text.removeprefix("$")[1:-1]
        if kind in ("simple_expansion", "expansion"):
            name = text.strip("${}")
            folders = {"HOME": os.path.expanduser("~"), "PWD": self.cwd, "OLDPWD": [UNKNOWN, *self._earlier][-1]}
            return (folders | self._variables).get(name, UNKNOWN)
        return UNKNOWN if "substitution" in kind else os.path.expanduser(re.sub(r"\\(.)", r"\1", text))

    def _command(self, node: SgNode) -> Iterator[Command]:
        parts = [part for part in (node.field("name"), *node.field_children("argument")) if part]
        words = [self._word(part) for part in parts]
        if parts and parts[0].text().startswith("$") and not parts[0].text().startswith("$'"):
            words[:1] = words[0].split() or [UNKNOWN]
        variables = dict(self._variables)
        for part in node.named_children():
            if part.kind() == "variable_assignment" and (value := part.field("value")):
                variables[part.text().partition("=")[0]] = self._word(value)
        yield from self._run(words, self.cwd, variables, node)

    def _run(self, words: list[str], cwd: str, variables: dict[str, str], node: SgNode) -> Iterator[Command]:
        while words and (wrapper := os.path.basename(words[0])) in WRAPPERS and words[1:2] != ["-v"]:
            words = [*words[1:], *[UNKNOWN] * (wrapper == "xargs")]
            while words and re.match(r"-|\w+=|\d|run$|tool$", words[0]):
                if words[0] in ("-C", "--directory") and words[1:]:
                    cwd, words = os.path.join(cwd, words[1]), words[1:]
                words = words[2 if words[0] in WRAPPERS[wrapper].split() else 1 :]
        if not words:
            return
        program, operands = (
            os.path.basename(words[0]),
            [word for word in words[1:] if not word.startswith("-")],
        )
        if program == "popd" or (program == "cd" and words[-1] == "-"):
            self.cwd = self._earlier.pop() if self._earlier else cwd
        elif program in ("cd", "pushd"):
            target = os.path.join(cwd, operands[0]) if operands else os.path.expanduser("~")
            self._earlier.append(cwd)
            self.cwd = cwd if UNKNOWN in target else os.path.normpath(target)
        elif program == "eval":
            yield from self._inner(cwd).script(" ".join(words[1:]).replace(UNKNOWN, "$_"))
        elif program in SHELLS:
            for script in _scripts(words, node, self._word):
                yield from self._inner(cwd).script(script.replace(UNKNOWN, "$_"))
        elif program == "find" and (at := next((i for i, w in enumerate(words) if w.startswith("-exec")), None)):
            yield from self._inner(cwd).script(shlex.join(words[at + 1 : -1]).replace(UNKNOWN, ""))
        else:
            yield Command(words, cwd, variables)


def _scripts(words: list[str], node: SgNode, word: Callable[[SgNode], str]) -> Iterator[str]:
    """What a shell is given to run: after `-c`, in a here-document, or by an `echo` before it in the pipe."""
    for flag, script in pairwise(words):
        if re.fullmatch(r"-[a-z]*c[a-z]*", flag):
            yield script
            return
    statement = node
    while (parent := statement.parent()) and parent.kind() in (
        "pipeline",
        "redirected_statement",
        "heredoc_redirect",
    ):
        statement = parent
    yield from (body.text() for body in statement.find_all(kind="heredoc_body"))
    yield from (word(given.named_children()[-1]) for given in statement.find_all(kind="herestring_redirect"))
    for echo in statement.find_all(kind="command", regex=r"^(echo|printf)\b"):
        yield " ".join(map(word, echo.field_children("argument")))
