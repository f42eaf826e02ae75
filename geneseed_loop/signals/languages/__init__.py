"""One file for each language that is parsed, with its `LANGUAGE`. A new file here is a new language."""

from functools import cache

from geneseed_loop.modules import modules_of
from geneseed_loop.signals.language import Language
from geneseed_loop.signals.syntax import Node, parse


def language_of(path: str) -> Language | None:
    return _by_ending().get(_ending(path))


def parse_file(path: str, text: str) -> tuple[Language, Node] | None:
    """A file's language and syntax tree, or None if it cannot be parsed."""
    language = language_of(path)
    if language is None:
        return None
    root = parse(text, language.grammars[_ending(path)])
    if root is None:
        return None
    return language, root


def _ending(path: str) -> str:
    return path.rpartition(".")[2]


@cache
def _by_ending() -> dict[str, Language]:
    languages: list[Language] = [module.LANGUAGE for module in modules_of(__name__)]
    return {ending: language for language in languages for ending in language.grammars}
