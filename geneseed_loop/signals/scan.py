"""Running every rule over a diff."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import EDITION, RESHAPE, Finding, Policy
from geneseed_loop.signals.change import Change, Read
from geneseed_loop.signals.rule import Context, Rule, Watcher
from geneseed_loop.signals.rules import all_rules
from geneseed_loop.signals.scope import Scope
from geneseed_loop.signals.secret import mask
from geneseed_loop.signals.surroundings import Surroundings
from geneseed_loop.signals.weights import weigh

Work = Callable[[], Iterable[Finding]]
# Begins some work elsewhere, and yields what waits for its result.
Meanwhile = Callable[[Work], AbstractContextManager[Work]]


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
    meanwhile: Meanwhile | None = None,
) -> list[Finding]:
    """The findings of a diff, riskiest first. `read` gives any file as the diff leaves it."""
    context = Context(read, policy, PathSet(contracts), scope, surroundings or Surroundings(), edition)
    rules = [rule for rule in all_rules().values() if rule.edition <= edition]
    found = [*extra, *_unweighed(changes, rules, context, meanwhile)]
    if old_tests_pass:
        found = list(map(_as_logic_if_reshaped, found))
    weighed = weigh(found, policy)
    if scope:
        weighed = [finding._replace(covered=scope.covers(finding)) for finding in weighed]
    if any(finding.rule == "secret" for finding in found):
        return [finding._replace(files=tuple(map(mask, finding.files))) for finding in weighed]
    return weighed


def _unweighed(
    changes: Iterable[Change], rules: list[Rule], context: Context, meanwhile: Meanwhile | None
) -> Iterator[Finding]:
    of_change = [rule.of_change for rule in rules if rule.of_change]
    of_path = [rule.of_path for rule in rules if rule.of_path]
    watchers = []
    conclusions: list[Work] = []
    with ExitStack() as elsewhere:
        for rule in rules:
            if not rule.of_diff:
                continue
            watcher = rule.of_diff(context)
            if meanwhile and rule.is_slow:
                work = partial(_watched, watcher, context.surroundings)
                conclusions.append(elsewhere.enter_context(meanwhile(work)))
            else:
                watchers.append(watcher)
                conclusions.append(watcher.findings)
        for change in changes:
            for look in of_change:
                yield from look(change)
            for path in change.paths:
                for look_up in of_path:
                    yield from look_up(path, context)
            for watcher in watchers:
                watcher.see(change)
        for conclusion in conclusions:
            yield from conclusion()


def _watched(watcher: Watcher, surroundings: Surroundings) -> list[Finding]:
    for change in surroundings.changes():
        watcher.see(change)
    return list(watcher.findings())


def _as_logic_if_reshaped(finding: Finding) -> Finding:
    if finding.action != RESHAPE:
        return finding
    return finding._replace(action="logic", reason=f"{finding.reason}; the old tests still pass")
