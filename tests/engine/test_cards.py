"""Cards, and the globs of their write sets."""

import pytest

from geneseed_loop.engine.card import CARD_SHAPE, Card, parse_card
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import WEIGHTS, Policy
from tests.engine.support import refusal

RAW = {"intent": "mend it", "actions": ["logic"], "writeSet": ["src"]}


def test_a_card_is_tidied():
    raw = {"intent": " in\n/root/a ", "actions": "api, logic,api", "writeSet": ["./src//", "/root/src", "**/root/*.py"]}
    card = parse_card(raw, lambda text: text.replace("/root/", ""))
    assert card == Card("in a", ("api", "logic"), ("src", "**/root/*.py"))


def test_a_card_scores_its_heaviest_action_under_the_policy():
    card = Card("", ("rename", "api", "format"), ())
    assert card.score(Policy()) == 0.8
    assert card.score(Policy(WEIGHTS | {"format": 1.0})) == 1.0


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ([], "is not a JSON object"),
        (RAW | {"intent": " "}, "needs an `intent` (--intent)"),
        (RAW | {"intent": 1}, "needs an `intent` (--intent)"),
        (RAW | {"actions": []}, "needs `actions` (--actions), a list of at least one string"),
        (RAW | {"actions": {"logic": 1}}, "needs `actions` (--actions), a list of at least one string"),
        (RAW | {"writeSet": ["a", 1]}, "needs `writeSet` (--write-set), a list of at least one string"),
    ],
)
def test_a_misshapen_card_is_shown_the_shape(raw, cause):
    assert refusal(parse_card, raw) == f"The card {cause}. A card is {CARD_SHAPE}"


def test_an_unknown_action():
    assert refusal(parse_card, RAW | {"actions": ["logik"]}) == "`logik` is not an action; did you mean `logic`?"


@pytest.mark.parametrize("entry", ["/elsewhere", "~/a", "a/../../b"])
def test_a_write_set_stays_in_the_repository(entry):
    message = refusal(parse_card, RAW | {"writeSet": [entry]})
    assert message == f"The write set entry `{entry}` must be relative to the repository's root."


@pytest.mark.parametrize("entry", ["**/*.py", "?*", ".", ""])
def test_a_write_set_cannot_name_everything(entry):
    message = refusal(parse_card, RAW | {"writeSet": [entry]})
    assert message == f"The write set entry `{entry}` has no literal part. Name a file or a folder."


@pytest.mark.parametrize(
    ("entry", "inside", "outside"),
    [
        ("./src/", "src src/a/b.py", "srcs lib/src"),
        ("a/b/*.py", "a/b/c.py a/b/.py", "a/b/c/d.py a/b/cxpy a/c.py a/b/c.pyc"),
        ("a?c", "abc a.c", "ac a/c abbc"),
        ("**/go.sum", "go.sum a/b/go.sum go.sum/a", "ago.sum"),
        ("**/*.md", "a.md .a/b/c.md", "a.mdx"),
        ("**/a/b", "a/b x/a/b", "a x/a"),
        ("*/a", "x/a", "a x/y/a"),
        ("src/**", "src/a src/a/b", "lib/a"),
        ("a/**/b/**/c", "a/b/c a/x/b/y/z/c", "a/c a/xb/c"),
        ("x*a*b*c", "xabc x1a2b3c", "xbac xa/bc"),
        ("[ab]*", "[ab].py", "a.py"),
    ],
)
def test_globs(entry, inside, outside):
    paths = PathSet([entry, "other/*"])
    assert [path for path in f"{inside} {outside}".split() if path in paths] == inside.split()
