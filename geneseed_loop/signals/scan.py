"""Running every rule over a diff."""

from collections.abc import Iterable, Sequence

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import EDITION, RESHAPE, Finding, Policy
from geneseed_loop.signals.change import Change, Read
from geneseed_loop.signals.rule import Context
from geneseed_loop.signals.rules import all_rules
from geneseed_loop.signals.scope import Scope
from geneseed_loop.signals.secret import mask
from geneseed_loop.signals.surroundings import Surroundings
from geneseed_loop.signals.weights import weigh


def scan(
    changes: Iterable[Change],
    read: Read,
    policy: Policy,
    contracts: Sequence[str],
    scope: Scope | None = None,
    extra: Iterable[Finding] = (),
    surroundings: Surroundings | None = None,
    edition: int = EDITION,
    old_tests_pass: bool = False,
) -> list[Finding]:
    """The findings of a diff, riskiest first. `read` gives any file as the diff leaves it."""
    context = Context(read, policy, PathSet(contracts), scope, surroundings or Surroundings(), edition)
    rules = [rule for rule in all_rules().values() if rule.edition <= edition]
    watchers = [rule.of_diff(context) for rule in rules if rule.of_diff]
    found = list(extra)
    for change in changes:
        for rule in rules:
            found += rule.of_change(change)
        for path in change.paths:
            for rule in rules:
                found += rule.of_path(path, context)
        for watcher in watchers:
            watcher.see(change)
    for watcher in watchers:
        found += watcher.findings()
    if old_tests_pass:
        found = list(map(_as_logic_if_reshaped, found))
    weighed = weigh(found, policy)
    if scope:
        weighed = [finding._replace(covered=scope.covers(finding)) for finding in weighed]
    if any(finding.rule == "secret" for finding in found):
        return [finding._replace(files=tuple(map(mask, finding.files))) for finding in weighed]
    return weighed


def _as_logic_if_reshaped(finding: Finding) -> Finding:
    if finding.action != RESHAPE:
        return finding
    return finding._replace(action="logic", reason=f"{finding.reason}; the old tests still pass")
