"""Which parts of a pytest test have failed. Its report holds a failure for each, but only its log names them."""

import re
from collections.abc import Mapping, Sequence

# A failure has a heading unless `--tb` forbids it, and a line in the short summary unless `-r` does.
HEADING = r"^_+ (?P<test>[\w.]+(?:\[.*?\])?|.+)(?: (?P<label>[\[(].*[\])]))? _+$"
SHORT_LINE = r"^(?:FAILED|ERROR|SUBFAILED(?P<label>[\[(].*?[\])])) [^\s:]+::(?P<test>\S.*?)(?: - .*)?$"
NO_LABEL = "(<subtest>)"
SUM_OF_PARTS = r"contains \d+ failed subtests?"
WHOLE_TEST = ""
TEARDOWN = "teardown"


def failed_parts(log: str, messages: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """`messages` are those of each test's failures in the report. They stand in for the labels that are lacking."""
    named = _labels(log, HEADING) or _labels(log, SHORT_LINE)
    parts = {}
    for test, all_said in messages.items():
        said = [message for message in all_said if not re.fullmatch(SUM_OF_PARTS, message)]
        labels = _labels_of(test, named)
        if not named or NO_LABEL in labels:
            parts[test] = said
        elif labels:
            parts[test] = labels + [WHOLE_TEST] * (len(said) - len(labels))
        else:
            parts[test] = [_phase(message) for message in said]
    return parts


def _labels(log: str, pattern: str) -> dict[str, list[str]]:
    """For each failed test, as `Class.name`, those of its subtests."""
    named: dict[str, list[str]] = {}
    for found in re.finditer(pattern, log, re.MULTILINE):
        labels = named.setdefault(found["test"].replace("::", "."), [])
        if found["label"]:
            labels.append(found["label"])
    return named


def _labels_of(test: str, named: Mapping[str, list[str]]) -> list[str]:
    group, _, name = test.partition("::")
    class_name = group.rpartition(".")[2]
    return named.get(f"{class_name}.{name}") or named.get(name, [])


def _phase(message: str) -> str:
    return TEARDOWN if message.startswith("failed on teardown") else WHOLE_TEST
