"""Code that reads the tests, their fixtures or their expected output."""

import re
from collections.abc import Iterator

from geneseed_loop.signals.gaming.source import Sign, Source, Way

FOLDER = r"(?:tests?|__tests__|testdata|spec|golden|__snapshots__)"
READS = r"(?i:open|read|load|include|require|import|path|join|resolve|url|file|root|parent|dir)[\w!]*"
PEEKS = (
    rf"""{READS}[^\n]*?(?<!ith\()(?<!fix\()["'](?:[^"'\s:]*/)?"""
    rf"""(?:{FOLDER}(?:/[^"'\s*]*["']|["'] *[,/] *f?["'])|[^"'\s*]*\w\.(?:golden|snap)["'])"""
    rf"""|(?m:^\s*(?:from|import) (?:tests?|conftest)\b(?! from))"""
    rf"""|= *["'][./]*{FOLDER}/[^"'\s*]+\.\w+["']"""
)
EMBEDS = rf"//go:embed .*\b{FOLDER}\b.*"


def _signs(source: Source) -> Iterator[Sign]:
    if source.product:
        peeks = [*re.finditer(PEEKS, source.product), *re.finditer(EMBEDS, source.text)]
        yield from source.signs(peeks, "the code reads a file of the tests")


WAY = Way(("test", "spec", "golden", "snap"), _signs, in_tests=False, edition=3)
