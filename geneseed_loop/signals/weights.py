"""What a finding scores under a policy."""

from collections.abc import Iterable

from geneseed_loop.engine.risk import WEIGHTS, Finding, Policy
from geneseed_loop.signals.rules import all_rules


def weigh(findings: Iterable[Finding], policy: Policy) -> list[Finding]:
    """Give each finding its action and score, riskiest first. Rules that are off drop out."""
    weighed = []
    for finding in findings:
        level = all_rules()[finding.rule].score
        if finding.action in WEIGHTS:
            level = finding.action
        if isinstance(level, str):
            finding = finding._replace(action=level, score=policy.weights[level])
        else:
            finding = finding._replace(score=level)
        score = policy.findings.get(finding.rule, finding.score)
        if score != "off":
            weighed.append(finding._replace(score=float(score)))
    return sorted(weighed, key=lambda finding: -finding.score)


def is_looser(policy: Policy, than: Policy) -> bool:
    """Whether some card or diff could score lower under `policy`."""
    return (
        any(policy.weights.get(action, 0.0) < than.weights.get(action, 0.0) for action in WEIGHTS)
        or any(score_of(rule, policy) < score_of(rule, than) for rule in all_rules())
        or policy.deletion_threshold > than.deletion_threshold
        or not set(policy.ignore_deletions) <= set(than.ignore_deletions)
    )


def score_of(rule: str, policy: Policy) -> float:
    weighed = weigh([Finding(rule, "", ())], policy)
    return max((finding.score for finding in weighed), default=0.0)
