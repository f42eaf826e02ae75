"""From what a person has set, by flags or in a task, to a runner."""

from geneseed_loop.catalog.models import RunOptions
from geneseed_loop.review.tally import Budgets
from geneseed_loop.runner.events import Tell
from geneseed_loop.runner.ledger import Ledger
from geneseed_loop.runner.profiles import Choice
from geneseed_loop.runner.runner import MOST_WAITS, OpenLedger, Runner


def choice_of(options: RunOptions) -> Choice:
    return Choice(options.agent, options.agent_command, options.model)


def budgets_of(options: RunOptions) -> dict[str, float]:
    """Those that were given, in a fixed order. The others stay as the last run left them."""
    limits = {name: getattr(options, name) for name in Budgets._fields}
    return {name: limit for name, limit in limits.items() if limit is not None}


def commands_of(options: RunOptions) -> dict[str, str]:
    if options.test is None:
        return options.checks
    return {**options.checks, "test": options.test}


def runner_for(
    worktree: str,
    options: RunOptions,
    budgets: dict[str, float],
    tell: Tell,
    open_ledger: OpenLedger = Ledger,
    stay: bool = False,
) -> Runner:
    return Runner(
        worktree,
        choice_of(options),
        budgets,
        tell,
        sandbox=not options.no_sandbox,
        ahead=MOST_WAITS if options.ahead is None else options.ahead,
        stay=stay,
        open_ledger=open_ledger,
    )
