"""Running every rule over a diff."""

from collections.abc import Iterable, Sequence

from geneseed_loop.engine import risk
from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding, Policy
from geneseed_loop.signals import dependency, files, guardrail, migration, runner_config, secret, suppression
from geneseed_loop.signals.change import Change, Read
from geneseed_loop.signals.public_api import PublicApi
from geneseed_loop.signals.scope import Scope
from geneseed_loop.signals.size import Size
from geneseed_loop.signals.weakened_tests import WeakenedTests

FILE_RULES = (secret, runner_config, guardrail, files, migration, dependency, suppression)


def scan(
    changes: Iterable[Change],
    read: Read,
    policy: Policy,
    contracts: Sequence[str],
    scope: Scope | None = None,
    extra: Iterable[Finding] = (),
) -> list[Finding]:
    """The findings of a diff, riskiest first. `read` gives any file as the diff leaves it."""
    diff_rules = (Size(policy), WeakenedTests(read), PublicApi(read))
    under_contract = PathSet(contracts)
    found = list(extra)
    for change in changes:
        for file_rule in FILE_RULES:
            found += file_rule.findings(change)
        for diff_rule in diff_rules:
            diff_rule.see(change)
        for path in change.paths:
            if path in under_contract:
                found.append(Finding("contract", "the file is under contract", (path,)))
            if scope and not scope.allows(path):
                found.append(Finding("outside-write-set", "the card's write set does not cover it", (path,)))
    for diff_rule in diff_rules:
        found += diff_rule.findings()
    weighed = risk.weigh(found, policy)
    return [f._replace(covered=True) if scope and scope.covers(f) else f for f in weighed]
