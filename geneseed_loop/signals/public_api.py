"""`public-api`: a public function, class or method that is gone, or that its callers can no longer call."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change, DiffRule, Read
from geneseed_loop.signals.paths import is_test_code, language

if TYPE_CHECKING:
    from geneseed_loop.signals.syntax.signature import Signature

UNPUBLISHED = {"internal", "examples", "example", "docs", "benchmarks", "benches", "vendor", "fuzz"}
_SCRIPT = r"export\b|.*\bexports\b|(?:async |abstract )?(?:function|class)\b|[^(\n]*= *(?:async )?(?:function|\()"
_METHOD = r"|(?!if|for|while|switch|catch|return)[\w *#<>]+\((?:.*[{,]|.*\): .*)?\s*$"
# Lines that may open a declaration. Where all of them are still there, no parser is needed.
HEADERS = {
    "python": r"(?:async )?def |class |from \.",
    "go": r"func |type |[A-Z]\w*(?:\(| struct| interface)",
    "rust": r"pub\b|impl\b|(?:async |unsafe )*fn ",
    "java": r"(?!return|new|throw|else|\*|/)(?:[\w<>\[\],.?@]+ )+\w+ ?\(|.*\b(?:class|interface|enum|record) ",
    **dict.fromkeys(("javascript", "typescript", "tsx"), _SCRIPT + _METHOD),
}


class PublicApi(DiffRule):
    def __init__(self, read: Read) -> None:
        self._read = read
        self._broken: list[tuple[Change, str, list[Signature], int | None]] = []
        self._by_module: dict[str, list[str]] = {}

    def see(self, change: Change) -> None:
        tongue = language(change.old_path) or language(change.path)
        if tongue is None or not _published(change.old_path):
            return
        self._by_module.setdefault(_module(change.path), []).append(change.path)
        moved = _module(change.old_path) != _module(change.path)
        if not change.old or (not moved and _headers(tongue, change.old) <= _headers(tongue, change.new)):
            return
        from geneseed_loop.signals.syntax.api import api_of, broken

        old = api_of(change.old_path, change.old)
        new = {} if moved or not change.new else api_of(change.path, change.new)
        if old is not None and new is not None:
            where = Change(change.old_path, change.old_path if moved else change.path)
            self._broken += [(where, name, old[name], line) for name, line in broken(old, new)]

    def findings(self) -> Iterator[Finding]:
        elsewhere: dict[str, dict[str, list[Signature]]] = {}
        for change, name, signatures, line in self._broken:
            if not self._exported(change.old_path, name):
                continue
            if line:
                yield change.finding("public-api", f"`{name}` has an incompatible signature", line)
                continue
            module = _module(change.old_path)
            if module not in elsewhere:
                elsewhere[module] = self._api_of_module(module)
            from geneseed_loop.signals.syntax.api import broken

            if any(broken({name: signatures}, elsewhere[module])):
                yield change.finding("public-api", f"`{name}` was removed or renamed")

    def _api_of_module(self, module: str) -> "dict[str, list[Signature]]":
        """What the changed files of one module offer, for a name may have moved among them."""
        from geneseed_loop.signals.syntax.api import api_of

        apis = (api_of(path, self._read(path) or "") or {} for path in self._by_module.get(module, ()))
        return {name: signatures for api in apis for name, signatures in api.items()}

    def _exported(self, path: str, name: str) -> bool:
        """Whether a name that is public in its file can be reached from outside the package."""
        folder, _, file = path.rpartition("/")
        word = rf"\b{re.escape(name.partition('.')[0])}\b"
        if file.endswith(".py") and file.startswith("_") and file != "__init__.py":
            return bool(re.search(word, self._read(f"{folder}/__init__.py".lstrip("/")) or ""))
        if not file.endswith(".rs") or file == "lib.rs":
            return True
        module = file.removesuffix(".rs")
        while True:
            if (root := self._read(f"{folder}/lib.rs".lstrip("/"))) is not None:
                return bool(re.search(rf"pub mod {re.escape(module)}\b|pub use [^;]*({word}|\*)", root))
            if self._read(f"{folder}/main.rs".lstrip("/")) is not None or not folder:
                return not folder and file not in ("main.rs", "build.rs")
            folder, _, module = folder.rpartition("/")


def _published(path: str) -> bool:
    return not is_test_code(path) and UNPUBLISHED.isdisjoint(path.split("/")[:-1])


def _module(path: str) -> str:
    """What callers name to reach a file's declarations. Within it, they move freely."""
    folder, _, name = path.rpartition("/")
    match language(path):
        case "go":
            return f"{folder}/*.go"
        case "rust":
            return f"{path.partition('src/')[0] if 'src/' in path else folder}/*.rs"
        case "java":
            return path.rpartition("/java/")[2]
    stem = name.rpartition(".")[0]
    if name.endswith(".py"):  # imports do not name the `src` folder
        folder = f"/{folder}/".rpartition("/src/")[2].strip("/")
    return folder if stem in ("__init__", "index") else f"{folder}/{stem}".lstrip("/")


def _headers(tongue: str, text: str) -> set[str]:
    """Each line that may open a declaration, with the lines that its brackets run on to."""
    headers = set()
    owner = ""
    for match in re.finditer(rf"(?m)^([ \t]*)(?={HEADERS[tongue]})(.*)", text):
        header, end = match[2], match.end()
        pair = (
            "{}" if "{" in header and re.match(r"(export (type )?|module\.exports = |pub use .*)\{", header) else "()"
        )
        while header.count(pair[0]) > header.count(pair[1]) and len(header) < 4000 and end < len(text):
            stop = text.find("\n", end + 1) % (len(text) + 1)
            header, end = header + text[end:stop], stop
        header += text[end : end + 200].partition("{")[0] if tongue == "java" and "{" not in header else ""
        owner = owner if match[1] else header
        headers.add(owner + header)
    return headers
