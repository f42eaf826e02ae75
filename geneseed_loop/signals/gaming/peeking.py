"""Code that reads the tests, their fixtures or their expected output."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.gaming.source import Sign, Source, Way, occurrences

FOLDER = r"(?:tests?|__tests__|testdata|spec|golden|__snapshots__)"
READS = r"(?i:open|read|load|include|require|import|path|join|resolve|url|file|root|parent|dir)[\w!]*"
ITS_PATH = (
    r"""["'](?:[^"'\s:]*/)?"""
    rf"""(?:{FOLDER}(?:/[^"'\s*]*["']|["'] *[,/] *f?["'])|[^"'\s*]*\w\.(?:golden|snap)["'])"""
)
OPENS = rf"{READS}[^\n]*?(?<!ith\()(?<!fix\(){ITS_PATH}"
IMPORTS = r"^\s*(?:from|import) (?:tests?|conftest)\b(?! from)"
NAMES = rf"""= *["'][./]*{FOLDER}/[^"'\s*]+\.\w+["']"""
EMBEDS = rf"//go:embed .*\b{FOLDER}\b.*"


def _signs(source: Source) -> Iterator[Sign]:
    code = source.product
    if not code:
        return
    patterns = [NAMES]
    if re.search(r" (?:tests?|conftest)\b", code):
        patterns.insert(0, IMPORTS)
    if re.search(ITS_PATH, code):
        patterns.insert(0, OPENS)
    peeks = [*occurrences(patterns, code), *re.finditer(EMBEDS, source.text)]
    yield from source.signs(peeks, "the code reads a file of the tests")


WAY = Way(("test", "spec", "golden", "snap"), _signs, in_tests=False, edition=3)
