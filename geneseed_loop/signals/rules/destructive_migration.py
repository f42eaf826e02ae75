"""`destructive-migration`: a migration that loses data on the way up."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.paths import is_test_code
from geneseed_loop.signals.rule import Rule

PLACES = {"migrations", "migration", "migrate", "alembic", "changelog", "flyway", "liquibase"}
DESTRUCTIVE = (
    r"(?i)\bdrop\s+(table|column|schema|database|type|view)\b|\btruncate\s+[\w\"`]|\bdelete\s+from\b"
    r"|\balter\s+table\s+\S+\s+drop\s+(?!constraint|index|foreign|primary|key|default|check)\w"
    r"|\b(drop_?(table|columns?|collection)(IfExists)?|remove_?(columns?|field)|DeleteModel)\b"
)
# Undoing a migration drops what it made, and that is expected.
DIRECTION = (
    r"(?i)(?:\b(?:def|function|func|fn|void|async|const|goose|migrate)\b[ :]*|exports\.|^\s*)(up|down)(?:grade)?\b"
)
COMMENTS = ("--", "#", "//", "*", "/*")


def findings(change: Change) -> Iterator[Finding]:
    if not _is_migration(change):
        return
    added = dict(change.added_lines)
    going_up = True
    for number, line in enumerate(change.new.split("\n"), 1):
        direction = re.search(DIRECTION, line)
        if direction:
            going_up = direction[1].lower() == "up"
        is_comment = line.lstrip().startswith(COMMENTS)
        if going_up and number in added and not is_comment and re.search(DESTRUCTIVE, line):
            yield change.finding(RULE.name, "the migration drops or empties data", number)


def _is_migration(change: Change) -> bool:
    folders = change.path.lower().split("/")[:-1]
    is_numbered = change.name.endswith(".sql") and re.match(r"V[\d_.]+__|\d{3,}_", change.name)
    if PLACES.isdisjoint(folders) and not is_numbered:
        return False
    goes_down = re.search(r"(?i)(^|[._-])down\.", change.name)
    return not (goes_down or change.is_prose or is_test_code(change.path))


RULE = Rule("destructive-migration", score="delete", rank=110, of_change=findings)
