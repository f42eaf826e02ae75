"""The programs that a shell line would run, with which words, and where."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from ast_grep_py import SgNode, SgRoot

from geneseed_loop.engine.errors import LoopError

UNKNOWN = "\ue000"  # stands in a word for what only the shell can expand; a private-use character
REDIRECT = ">"
DEEPEST = 8
SHELLS = {"sh", "bash", "zsh", "dash", "ksh"}
SUBSHELLS = {"subshell", "command_substitution", "process_substitution"}
FEEDING = {"pipeline", "redirected_statement", "heredoc_redirect"}
PYTHON_TOOL_OPTIONS = "--with --from --python -p --spec --project --extra --group --package"
# Programs that run the rest of their line, and their options that take a value.
WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "exec", "nohup", "time", "setsid", "stdbuf", "npx", "uvx"), ""),
    **dict.fromkeys(("uv", "poetry", "pipx", "pdm", "hatch", "pipenv"), PYTHON_TOOL_OPTIONS),
    "env": "-u",
    "sudo": "-u -g",
    "doas": "-u",
    "nice": "-n",
    "timeout": "-s -k",
    "xargs": "-n -I -P -L -d",
}
WRAPPERS_OWN_WORD = r"-|\w+=|\d|run$|tool$"


class Invocation(NamedTuple):
    """One run of one program."""

    words: list[str]
    cwd: str
    variables: dict[str, str]

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0])

    @property
    def arguments(self) -> list[str]:
        return self.words[1:]


def invocations(line: str, cwd: str) -> list[Invocation]:
    """A redirect to a file comes as a run of the program REDIRECT."""
    return list(_Shell(cwd, variables={}, depth=0).script(line))


def operands(words: Iterable[str]) -> list[str]:
    return [word for word in words if not word.startswith("-")]


def as_script(text: str) -> str:
    """Text that is parsed again, in which what was unknown stays so."""
    return text.replace(UNKNOWN, "$_")


class _Shell:
    """Follows a script as one shell would, as far as its folder and its variables go."""

    def __init__(self, cwd: str, variables: dict[str, str], depth: int) -> None:
        self._cwd = cwd
        self._variables = dict(variables)
        self._depth = depth
        self._earlier_folders: list[str] = []

    def script(self, line: str) -> Iterator[Invocation]:
        if self._depth > DEEPEST:
            raise LoopError("The command nests shells too deeply to be judged. Write it more plainly.")
        joined = line.replace("\\\n", "")
        encodable = joined.encode(errors="replace").decode()
        return self._walk(SgRoot(encodable, "bash").root())

    def _walk(self, root: SgNode) -> Iterator[Invocation]:
        stack = [root]
        while stack:
            node = stack.pop()
            kind = node.kind()
            if kind in SUBSHELLS and node is not root:
                subshell = _Shell(self._cwd, self._variables, self._depth)
                yield from subshell._walk(node)
                continue
            if kind == "variable_assignment":
                self._variables.update(self._assigned(node))
            elif kind == "file_redirect":
                yield from self._redirect(node)
            elif kind == "command":
                yield from self._command(node)
            stack += reversed(node.named_children())

    def _assigned(self, node: SgNode) -> dict[str, str]:
        name = node.text().partition("=")[0]
        value = node.field("value")
        if value is None:
            return {name: ""}
        return {name: self._word(value)}

    def _redirect(self, node: SgNode) -> Iterator[Invocation]:
        target = node.field("destination")
        if target and REDIRECT in node.text():
            yield Invocation([REDIRECT, self._word(target)], self._cwd, {})

    def _word(self, node: SgNode) -> str:
        text = node.text()
        match node.kind():
            case "concatenation" | "command_name":
                return "".join(self._word(part) for part in node.children())
            case "string":
                return self._double_quoted(node)
            case "raw_string" | "ansi_c_string":
                return text.removeprefix("$")[1:-1]
            case "simple_expansion" | "expansion":
                return self._variable(text.strip("${}"))
            case "command_substitution" | "process_substitution":
                return UNKNOWN
        return os.path.expanduser(_unescaped(text, escapable="."))

    def _double_quoted(self, node: SgNode) -> str:
        text = node.text()[1:-1]
        for part in node.named_children():
            if part.kind() != "string_content":
                text = text.replace(part.text(), self._word(part), 1)
        return _unescaped(text, escapable=r'[$`"\\]')

    def _variable(self, name: str) -> str:
        known = {"HOME": os.path.expanduser("~"), "PWD": self._cwd}
        if self._earlier_folders:
            known["OLDPWD"] = self._earlier_folders[-1]
        known.update(self._variables)
        return known.get(name, UNKNOWN)

    def _command(self, node: SgNode) -> Iterator[Invocation]:
        name = node.field("name")
        words = self._name_words(name) if name else []
        words += [self._word(argument) for argument in node.field_children("argument")]
        variables = dict(self._variables)
        for part in node.named_children():
            if part.kind() == "variable_assignment":
                variables.update(self._assigned(part))
        invocation = _unwrapped(Invocation(words, self._cwd, variables))
        if invocation.words:
            yield from self._run(invocation, node)

    def _name_words(self, name: SgNode) -> list[str]:
        """The shell splits an unquoted variable, so it may hold a program with its first arguments."""
        word = self._word(name)
        text = name.text()
        if text.startswith("$") and not text.startswith("$'"):
            return word.split() or [UNKNOWN]
        return [word]

    def _run(self, invocation: Invocation, node: SgNode) -> Iterator[Invocation]:
        if invocation.program in ("cd", "pushd", "popd"):
            self._change_folder(invocation)
            return
        scripts = self._inner_scripts(invocation, node)
        if scripts is None:
            yield invocation
            return
        for script in scripts:
            inner = _Shell(invocation.cwd, self._variables, self._depth + 1)
            yield from inner.script(as_script(script))

    def _change_folder(self, invocation: Invocation) -> None:
        self._cwd = invocation.cwd
        goes_back = invocation.program == "popd" or (invocation.program == "cd" and invocation.words[-1] == "-")
        if goes_back:
            if self._earlier_folders:
                self._cwd = self._earlier_folders.pop()
            return
        given = operands(invocation.arguments) or [os.path.expanduser("~")]
        target = os.path.join(self._cwd, given[0])
        self._earlier_folders.append(self._cwd)
        if UNKNOWN not in target:
            self._cwd = os.path.normpath(target)

    def _inner_scripts(self, invocation: Invocation, node: SgNode) -> list[str] | None:
        """What a program that runs shell lines is given to run. None for any other program."""
        if invocation.program == "eval":
            return [" ".join(invocation.arguments)]
        if invocation.program in SHELLS:
            return _script_option(invocation) or list(self._fed_scripts(node))
        if invocation.program == "find":
            return _find_exec(invocation)
        return None

    def _fed_scripts(self, node: SgNode) -> Iterator[str]:
        """What a shell reads from a here-document, a here-string, or an `echo` before it in the pipe."""
        statement = node
        for ancestor in node.ancestors():
            if ancestor.kind() not in FEEDING:
                break
            statement = ancestor
        for body in statement.find_all(kind="heredoc_body"):
            yield body.text()
        for here_string in statement.find_all(kind="herestring_redirect"):
            yield self._word(here_string.named_children()[-1])
        for echo in statement.find_all(kind="command", regex=r"^(echo|printf)\b"):
            yield " ".join(self._word(argument) for argument in echo.field_children("argument"))


def _unescaped(text: str, escapable: str) -> str:
    if "\\" not in text:
        return text  # compiling a pattern would take the hook longer than all else here
    return re.sub(rf"\\({escapable})", r"\1", text)


def _unwrapped(invocation: Invocation) -> Invocation:
    """What is left to run once `env`, `sudo` and the like are taken off. It may have no words."""
    while invocation.words and invocation.program in WRAPPERS:
        if invocation.arguments[:1] == ["-v"]:
            break  # `command -v` runs nothing
        invocation = _wrapped_by(invocation)
    return invocation


def _wrapped_by(wrapper: Invocation) -> Invocation:
    words = wrapper.arguments
    if wrapper.program == "xargs":
        words.append(UNKNOWN)
    cwd = wrapper.cwd
    with_value = WRAPPERS[wrapper.program].split()
    while words and re.match(WRAPPERS_OWN_WORD, words[0]):
        word = words.pop(0)
        if word in ("-C", "--directory") and words:
            cwd = os.path.join(cwd, words.pop(0))
        elif word in with_value and words:
            del words[0]
    return wrapper._replace(words=words, cwd=cwd)


def _script_option(shell: Invocation) -> list[str]:
    for flag, script in pairwise(shell.words):
        if re.fullmatch(r"-[a-z]*c[a-z]*", flag):
            return [script]
    return []


def _find_exec(find: Invocation) -> list[str] | None:
    for at, word in enumerate(find.words):
        if word.startswith("-exec"):
            command = find.words[at + 1 : -1]  # the last word ends it
            return [shlex.join(command).replace(UNKNOWN, "")]
    return None
