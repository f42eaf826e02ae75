import pytest

from geneseed_loop.engine import risk
from geneseed_loop.engine.risk import Finding
from tests.engine.support import refusal


@pytest.mark.parametrize(
    ("preset", "silent", "soft"), [("prudent", 0.1, 0.3), ("balanced", 0.2, 0.6), ("aggressive", 0.4, 0.8)]
)
def test_a_threshold_belongs_to_the_milder_side(preset, silent, soft):
    decisions = [risk.decision(score, preset) for score in (silent, silent + 0.01, soft, soft + 0.01)]
    assert decisions == ["silent", "soft", "soft", "blocking"]
    assert risk.threshold(preset) == f"{preset} {silent}/{soft}"


def test_the_weights_are_those_documented():
    light = {"format": 0.1, "imports": 0.1, "rename": 0.2, "logic": 0.4, "new-file": 0.4}
    assert risk.Policy().weights == light | {"api": 0.8, "delete": 0.8, "architecture": 0.9}


def test_a_preset_is_one_of_three_words():
    assert risk.parse_preset("balanced") == "balanced"
    assert refusal(risk.parse_preset, "prudnt") == "`prudnt` is not a preset; did you mean `prudent`?"


def test_no_findings_score_nothing():
    assert risk.highest([]) == 0


def test_a_finding_reads_as_rule_place_and_reason():
    assert str(Finding("secret", "a key", ("a.py",), 3, score=1.0)) == "secret (1.0): a.py:3: a key"
    assert str(Finding("size", "large", ())) == "size (0.0): large"


def test_abridging_keeps_eight_of_each_rule_and_shows_the_uncovered_first():
    covered = Finding("api", "0 is covered", ("a",), 1, covered=True)
    eight = [Finding("api", str(number), ("a",)) for number in range(8)]
    other = Finding("size", "large", tuple("abcdefgh"))
    rest = Finding("api", "and 1 more", (), covered=True)
    assert risk.abridge([covered, other, *eight]) == (*eight, rest, other)


def test_abridging_keeps_eight_files_of_a_finding():
    shown = risk.abridge([Finding("size", "large", tuple("abcdefghi"))])
    assert shown == (Finding("size", "large (9 files in all)", tuple("abcdefgh")),)
