"""Filling in prompt.toml, which holds every word that the runner says to an agent."""

import tomllib
from importlib.resources import files
from string import Template

from geneseed_loop import protocol
from geneseed_loop.engine.card import ABOUT_CARDS, CARD_SHAPE
from geneseed_loop.runner.instructions import LONGEST

TEMPLATE = tomllib.loads(files("geneseed_loop.runner").joinpath("prompt.toml").read_text("utf-8"))


def for_step(step: protocol.Reply, needs_card: bool, only_reads: bool, diff: str) -> str:
    values = {
        "role": step["agent"] or "agent",
        "requirement": step["requirement"],
        "rules": "\n".join(f"- {rule}" for rule in step.get("rules", ())),
        "card": _card(step["card"]),
        "checks": "\n".join(step.get("checks", {}).values()),
        "notes": "\n\n".join(step["notes"]),
        "passed": ", ".join(step.get("passed", ())),
        "whole_diff": step.get("wholeDiff", ""),
        "base": step["base"],
        "diff": diff,
        "look_at": "\n".join(f"- {item}" for item in step.get("lookAt", ())),
        "node": step["node"],
        "terms": _terms(step, only_reads),
        "task": step["prompt"],
        "skill": _skill(step["skill"]),
        "shape": _shape_of_answer(step, needs_card),
    }
    paragraphs = [_fill(TEMPLATE["opening"], **values)]
    for title, body in TEMPLATE["sections"].items():
        text = _fill(body, **values)
        if text:
            paragraphs.append(f"## {_fill(title, **values)}\n{text}")
    return "\n\n".join(paragraphs) + "\n"


def instructions(text: str) -> str:
    """They are the same at each step, so they come first."""
    if not text.strip():
        return ""
    if len(text) > LONGEST:
        text = text[:LONGEST] + _part("read_on")
    return _part("instructions", text=text.strip())


def try_again(reason: str) -> str:
    return _part("try_again", reason=reason)


def escaped(text: str, character: str) -> str:
    """For a host that would act on the character. It shows the model the backslashes, so they are explained."""
    if not character or character not in text:
        return text
    return text.replace(character, f"\\{character}") + _part("escaped", character=character)


def _card(card: protocol.Card | None) -> str:
    if card is None:
        return ""
    actions = ", ".join(card["actions"])
    write_set = ", ".join(card["writeSet"])
    return _part("card", intent=card["intent"], actions=actions, write_set=write_set)


def _terms(step: protocol.Reply, only_reads: bool) -> str:
    if step["validate"]:
        return _part("only_plans")
    if only_reads:
        return _part("only_reads")
    return ""


def _skill(name: str | None) -> str:
    if not name:
        return ""
    return _part("skill", skill=name)


def _shape_of_answer(step: protocol.Reply, needs_card: bool) -> str:
    about_cards = _part("about_cards", example=CARD_SHAPE, meanings=ABOUT_CARDS)
    if step["validate"]:
        return _part("declare", about_cards=about_cards)
    outcomes = step["outcomes"]
    shape = _part("report", outcomes=" or ".join(f'"{outcome}"' for outcome in outcomes))
    if needs_card:
        shape += _part("add_card", outcome=outcomes[0], about_cards=about_cards)
    return shape


def _part(name: str, /, **values: str) -> str:
    return _fill(TEMPLATE["parts"][name], **values)


def _fill(text: str, /, **values: str) -> str:
    return Template(text).substitute(values)
