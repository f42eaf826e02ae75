"""One file for each rule, with its `RULE`. A new file here is a new rule."""

from functools import cache

from geneseed_loop.modules import modules_of
from geneseed_loop.signals.rule import Rule


@cache
def all_rules() -> dict[str, Rule]:
    """By name, in the order in which they run."""
    rules: list[Rule] = [module.RULE for module in modules_of(__name__)]
    rules.sort(key=lambda rule: rule.rank)
    return {rule.name: rule for rule in rules}
