"""Whether a change to a file of tests only adds to it, so that every old test is sure to run as it did."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.language import Case, Language
from geneseed_loop.signals.languages import parse_file
from geneseed_loop.signals.paths import is_code, may_hold_tests
from geneseed_loop.signals.syntax import Node, field, lines_of, parts

# With these, a file of tests acts on the tests of other files.
REACHES_OTHERS = (
    r"(?m)^func (?:TestMain|init)\(|^var _ =|^(?!pytestmark)\w+[.\[(].*(?:=|patch|attr|exit)|^(?:pytest_plugins|del) "
)
# With these, a new test acts on the tests that run after it.
OUTLASTS_A_TEST = (
    r"(?i:exit\(0\))|(?<![.\w])setattr\(|\bpatch\b.*\.start\(\)|Object\.(?:assign|defineProperty)\("
    r"|scope=.(?:session|package)"
)
SETS_A_MEMBER = r"(?m)^\s*(\w+)\.[^=(\n]*=(?!=)"
IMPORT = r'\s*(?:import |from \S+ import |use |#include |(?:const|var) .*= require\(|"[\w./-]+"$)'
IMPORT_WORDS = {"import", "from", "use", "include", "const", "var", "require", "h"}
SAYS_NOTHING = r"\s*(?:$|//|# )(?!go:build| ?\+build)"
FUNCTION = r"(?ms)^\w[\w *]*?\b(\w+) *\([^()]*\)\s*\{(?:[^\n]*\}$|.*?^\})"
DEFINITIONS = ("function_definition", "function_declaration", "class_definition")
# A runner or the language calls these, and in Go the others would replace a built-in for the source too.
CALLED_UNASKED = r"(?i:_*(?:set_?up|tear_?down))|pytest_|load_tests|__|(?:init|TestMain|min|max|len|append|copy|panic)$"


def only_adds_tests(path: str, old: str, new: str) -> bool:
    """In doubt it does not."""
    if not old.strip():
        return _is_harmless_file(path, new)
    if not is_code(path):
        return False
    rest = _without_additions(path, old, new)
    if rest is None:
        rest = _without_new_functions(old, new)
    old_imports, old_code = _imports_and_code(old)
    new_imports, new_code = _imports_and_code(rest)
    if old_code != new_code or not _only_imports_more(old_imports, new_imports, old):
        return False
    added = "\n".join(set(_imports_and_code(new)[1]).difference(old_code))
    # An import that no new test uses is there for what it does.
    if any(words not in old_imports and words.isdisjoint(_words(added)) for words in new_imports):
        return False
    return not _outlasts_a_test(added, new)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _outlasts_a_test(added: str, file: str) -> bool:
    imported = {word for words in _imports_and_code(file)[0] for word in words}
    sets_what_is_imported = not imported.isdisjoint(re.findall(SETS_A_MEMBER, added))
    return sets_what_is_imported or bool(re.search(OUTLASTS_A_TEST, added))


def _is_harmless_file(path: str, text: str) -> bool:
    if not text.strip() or not is_code(path):
        return True
    shares_a_process = path.endswith((".py", ".go"))
    if shares_a_process and (re.search(REACHES_OTHERS, text) or _outlasts_a_test(text, text)):
        return False
    return may_hold_tests(path, text) and "__mocks__" not in path


def _without_additions(path: str, old: str, new: str) -> str | None:
    """None where no parser reads the file."""
    before = parse_file(path, old)
    after = parse_file(path, new)
    if before is None or after is None:
        return None
    language, root = after
    old_cases = {(case.group, case.title): case for case in language.cases(before[1])}
    old_titles = {title for _, title in old_cases}
    additions = list(_new_helpers(root, _words(old)))
    for case in language.cases(root):
        old_case = old_cases.get((case.group, case.title))
        if old_case:
            additions += _new_rows(old_case, case)
            additions += _closing_assertions(old_case, case, language)
        elif case.title not in old_titles:
            additions.append(case.node)
    added = {number for node in additions for number in lines_of(node)}
    return "\n".join(line for number, line in enumerate(new.split("\n")) if number not in added)


def _new_helpers(root: Node, old_words: set[str]) -> Iterator[Node]:
    """Not those with a decorator: a fixture can take the place of one that the old tests get from another file."""
    for definition in parts(root, *DEFINITIONS):
        name = field(definition, "name")
        if name not in old_words and not re.match(CALLED_UNASKED, name) and not _runs_on_import(definition):
            yield definition


def _runs_on_import(definition: Node) -> bool:
    if definition.kind() != "class_definition":
        return False
    return not all(re.match(r'(?:async )?def |@|"""|pass$', part.text()) for part in parts(definition.field("body")))


def _new_rows(old: Case, new: Case) -> list[Node]:
    old_rows = {row.text() for row in _rows(old)}
    return [row for row in _rows(new) if row.text() not in old_rows]


def _rows(case: Case) -> Iterator[Node]:
    """Those that pytest runs as tests of their own, where they have lines of their own."""
    for decorator in parts(case.node.parent(), "decorator"):
        if not decorator.text().startswith("@pytest.mark.parametrize("):
            continue
        arguments = parts(parts(decorator)[0].field("arguments"))
        if len(arguments) > 1 and arguments[1].kind() in ("list", "tuple"):
            table = arguments[1]
            inner_lines = set(lines_of(table)[1:-1])
            yield from (row for row in parts(table) if inner_lines.issuperset(lines_of(row)))


def _closing_assertions(old: Case, new: Case, language: Language) -> list[Node]:
    """They run after all that the test did before, so they cannot make that pass."""
    beyond = parts(new.body)[len(parts(old.body)) :]
    return [statement for statement in beyond if re.match(language.asserts, statement.text())]


def _without_new_functions(old: str, new: str) -> str:
    """Where no parser reads a file, a new test is a new function and the lines that only call it."""
    known = _words(old)
    for function in list(re.finditer(FUNCTION, new)):
        name = function[1]
        if name not in known:
            new = new.replace(function[0], "")
            new = re.sub(rf"(?m)^\s*(?:{name}\(\)|\w*(?i:run|test)\w*\({name}\));?$", "", new)
    return new


def _imports_and_code(text: str) -> tuple[list[set[str]], list[str]]:
    """The words of each import, and the other lines that do something."""
    imports = []
    code = []
    for line in text.split("\n"):
        if re.match(IMPORT, line):
            imports.append(_words(line) - IMPORT_WORDS)
        elif not re.match(SAYS_NOTHING, line):
            code.append(line)
    return imports, code


def _only_imports_more(old: list[set[str]], new: list[set[str]], old_text: str) -> bool:
    """No import is lost, and none brings a name that the old tests use."""
    used = _words(old_text)
    return [words & used for words in new if words & used] == [words for words in old if words]
