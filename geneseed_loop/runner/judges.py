"""Putting one question to a panel of agents at once, and making one answer of theirs."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait

from geneseed_loop.engine.graph import ERROR
from geneseed_loop.engine.text import clip
from geneseed_loop.runner.answers import Answer, NoAnswer
from geneseed_loop.runner.calls import Caller, Cancelled
from geneseed_loop.runner.profiles import Panel
from geneseed_loop.runner.questions import Question
from geneseed_loop.signals.secret import mask

STOP_SECONDS = 0.5
NOTE_SIZE = 3000

Vote = Answer | NoAnswer


def ask(caller: Caller, panel: Panel, question: Question, is_stopped: Callable[[], bool]) -> Answer | NoAnswer:
    calls: dict[str, Future[Vote]] = {}
    with ThreadPoolExecutor(len(panel.judges)) as pool:
        try:
            for number, chain in enumerate(panel.judges, start=1):
                judge = f"judge {number} ({chain[0].name})"
                calls[judge] = pool.submit(caller.ask, chain, question)
            _wait_for(list(calls.values()), is_stopped)
        finally:
            # An interrupt can come when a call has begun, and is not yet among them.
            if sum(call.done() for call in calls.values()) < len(panel.judges):
                caller.cancel.set()
    for call in calls.values():
        error = call.exception()
        if error and not isinstance(error, Cancelled):
            raise error
    if caller.cancel.is_set():
        caller.cancel.clear()
        return NoAnswer("the loop was stopped")
    votes = {judge: call.result() for judge, call in calls.items()}
    return count_votes(votes, question.step["outcomes"][0], panel.quorum)


def _wait_for(calls: list[Future[Vote]], is_stopped: Callable[[], bool]) -> None:
    """Until all have ended, one has raised or the loop is stopped."""
    while True:
        ended, running = wait(calls, STOP_SECONDS, FIRST_EXCEPTION)
        has_raised = any(call.exception() for call in ended)
        if not running or has_raised or is_stopped():
            return


def count_votes(votes: dict[str, Vote], first_outcome: str, quorum: int) -> Answer | NoAnswer:
    """The first outcome needs a quorum. Failing that, the commonest objection stands."""
    if len(votes) == 1:
        return next(iter(votes.values()))
    answers = [vote for vote in votes.values() if isinstance(vote, Answer)]
    counts = Counter(answer.outcome for answer in answers)
    objections = [outcome for outcome, _ in counts.most_common() if outcome not in (first_outcome, ERROR)]
    lines = [_line_for(judge, vote) for judge, vote in votes.items()]
    if counts[first_outcome] >= quorum:
        outcome = first_outcome
    elif objections:
        outcome = objections[0]
    else:
        return NoAnswer(f"fewer than {quorum} judges agreed. " + " ".join(lines))
    share = NOTE_SIZE // len(lines)
    note = "\n".join(clip(line, share) for line in lines)
    card = next(answer.card for answer in answers if answer.outcome == outcome)
    return Answer(outcome, note, card)


def _line_for(judge: str, vote: Vote) -> str:
    if isinstance(vote, NoAnswer):
        return f"{judge} failed: {vote.reason}"
    # The line may be cut, and half a secret is no longer known as one.
    return f"{judge}: {vote.outcome}. {mask(vote.note)}"
