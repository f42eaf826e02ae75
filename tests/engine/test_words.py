"""Other people's text, tests' names, and the hints in refusals."""

import json

import pytest

from geneseed_loop.engine import text
from geneseed_loop.engine.errors import did_you_mean
from geneseed_loop.engine.test_names import is_named_in, name_tests
from tests.engine.support import refusal


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("é\tX\r\nb", "é\tX\nb"),
        ("\x1b[0m\r\0", r"\x1b[0m\r\x00"),
        ("\x7f\x9b\u202e\u2066", r"\x7f\x9b\u202e\u2066"),
        ("caf\udce9", r"caf\udce9"),
    ],
    ids=["plain", "controls", "reordering", "bytes"],
)
def test_what_a_terminal_would_obey_is_spelt_out(given, shown):
    assert text.printable(given) == shown


@pytest.mark.parametrize(
    ("value", "written"),
    [("é", '"é"'), ("\x9b\u202e", r'"\u009b\u202e"'), ("\udce9", r'"\udce9"')],
    ids=["accent", "controls", "bytes"],
)
def test_safe_json_keeps_its_value_and_its_accents(value, written):
    safe = text.safe_json(json.dumps(value, ensure_ascii=False) + "\n")
    assert safe.decode() == written + "\n"
    assert json.loads(safe) == value


def test_one_line_is_cut_at_200_characters():
    assert text.one_line(" a\n\tb\x1b ") == r"a b\x1b"
    assert text.one_line("x" * 200) == "x" * 200
    assert text.one_line("x" * 201) == "x" * 199 + "…"


def test_counting():
    assert text.first_few("abcde") == "a, b, c, d, e"
    assert text.first_few("abcdefg") == "a, b, c, d, e and 2 more"
    assert [text.plural(count, "test") for count in range(3)] == ["0 tests", "1 test", "2 tests"]


def test_the_limit_on_a_text_counts_bytes():
    full = "é" * (128 * 1024)
    assert text.within_limit(full, "note") is full
    message = refusal(text.within_limit, full + "\udce9", "note")
    assert message == "The note is over 256 KiB. Shorten it, or name a file that holds the rest."


@pytest.mark.parametrize(
    ("title", "slug"),
    [("Réparer l'API_v2!", "reparer-l-api-v2"), ("한글", "한글"), ("?!", "task"), ("a" * 39 + " b", "a" * 39)],
)
def test_slugs(title, slug):
    assert text.slugify(title) == slug


def test_markdown_opens_nothing():
    assert text.escape_markdown(r"\ <b> [a] | ``` ~~~") == r"\\ &lt;b> \[a] \| \`\`\` \~\~\~"


def test_ten_tests_are_named_each_on_one_short_line():
    assert name_tests(["x" * 121, *"abcdefghijk"]) == "x" * 119 + "…, a, b, c, d, e, f, g, h, i and 2 more"


@pytest.mark.parametrize(
    ("test", "named"),
    [
        ("a::test_sum", True),
        ("a::test_sum[[1]::2]", True),
        ("a::adds (two)", True),
        ("a::test_su", False),
        ("a::sum", False),
        ("a::test_other", False),
        ("test_sum::", False),
    ],
)
def test_a_test_is_named_by_its_whole_name_alone(test, named):
    assert is_named_in(test, "see test_sum, and adds (two).") is named


@pytest.mark.parametrize(
    ("word", "choices", "hint"),
    [
        ("APLY", ["test", "Apply"], "did you mean `Apply`?"),
        ("zzz", ["a"] * 24, "choose from " + ", ".join("a" * 24)),
        ("zzz", ["a"] * 200 + ["zzz"], "choose from " + "a, " * 24 + "..."),
    ],
)
def test_a_hint_is_the_nearest_choice_or_a_short_list(word, choices, hint):
    assert did_you_mean(word, choices) == hint
