"""The tokens and the money that a call is said to have spent. A figure that cannot be true counts as unknown."""

from collections.abc import Sequence

from geneseed_loop.hosts.common.record import Said

MOST_DOLLARS = 1_000_000
MOST_TOKENS = 10**12


def dollars(figure: object) -> float | None:
    return _plausible(figure, MOST_DOLLARS)


def tokens(figure: object) -> int | None:
    count = _plausible(figure, MOST_TOKENS)
    if count is None:
        return None
    return int(count)


def figures(records: Sequence[object], *paths: str) -> list[object]:
    """What each record holds at each dotted path, or None where it has no such path."""
    return [_at(record, path) for record in records for path in paths]


def with_usage(said: Said, read: list[object], written: list[object], costs: Sequence[object] = (None,)) -> Said:
    """Sums the tokens that the model has read and written, and their costs. A call that failed has these too."""
    tokens_in = tokens(_total(read, MOST_TOKENS))
    tokens_out = tokens(_total(written, MOST_TOKENS))
    cost = _total(costs, MOST_DOLLARS)
    never_began = said.failure is not None and tokens_in == 0
    if cost == 0 and not never_began:  # 0 stands for a price that the host does not know
        cost = None
    return said._replace(tokens_in=tokens_in, tokens_out=tokens_out, cost=cost)


def _plausible(figure: object, most: int) -> float | None:
    if isinstance(figure, bool) or not isinstance(figure, int | float):
        return None
    if 0 <= figure <= most:  # false for NaN too
        return figure
    return None


def _total(stated: Sequence[object], most: int) -> float | None:
    checked = [_plausible(figure, most) for figure in stated]
    known = [figure for figure in checked if figure is not None]
    if stated and not known:
        return None
    return sum(known)


def _at(record: object, path: str) -> object:
    for key in path.split("."):
        if not isinstance(record, dict):
            return None
        record = record.get(key)
    return record
