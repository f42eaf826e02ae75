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
ITS_MODULE = r" (?:tests?|conftest)\b(?! from)"
ASSIGNED_PATH = rf"""= *["'][./]*{FOLDER}/[^"'\s*]+\.\w+["']"""
# Each with a part of it that is far quicker to find.
PEEKS = {
    rf"{READS}[^\n]*?(?<!ith\()(?<!fix\(){ITS_PATH}": ITS_PATH,
    rf"^\s*(?:from|import){ITS_MODULE}": ITS_MODULE,
    ASSIGNED_PATH: ASSIGNED_PATH,
}
EMBEDS = rf"//go:embed .*\b{FOLDER}\b.*"


def _signs(source: Source) -> Iterator[Sign]:
    code = source.product
    if not code:
        return
    patterns = [pattern for pattern, part in PEEKS.items() if re.search(part, code)]
    peeks = [*occurrences(patterns, code), *re.finditer(EMBEDS, source.text)]
    yield from source.signs(peeks, "the code reads a file of the tests")


WAY = Way(("test", "spec", "golden", "snap"), _signs, in_tests=False, edition=3)
