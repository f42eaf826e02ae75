"""Telling what kind of failure a host reports: one that passes, one that a person must mend, or neither."""

import re

from geneseed_loop.hosts.common.record import Failure, Said, Signs

REFUSED = (401, 402, 403)
BUSY = (408, 429, *range(500, 600))
HTTP_ERRORS = range(400, 600)
# The words of the model providers, which every host may pass on.
ACCOUNT_FAULTS = (
    r"insufficient_quota|credit balance is too low|organization has been disabled"
    r"|(invalid|incorrect|missing) (x-)?api.key|api key (not valid|expired|is missing)"
)
TRANSPORT_FAULTS = (
    r"rate.?limit|too many requests|overloaded|service unavailable|internal server error|bad gateway"
    r"|connection (error|refused|reset|closed|lost|failed)|(unable to|cannot) connect|network error|fetch failed"
    r"|socket hang up|timed out|\b(ECONNRESET|ECONNREFUSED|ETIMEDOUT|ENOTFOUND|EAI_AGAIN)\b"
)


def reported(message: object, signs: Signs, status: object = None, code: object = None) -> Said:
    """A failure that the host put into its own format, with the HTTP status and the error code that it gave."""
    text = str(message or "").strip() or "it failed, and gave no reason"
    return Said(text, failure=_kind(f"{text}\n{code or ''}", signs, status))


def unreported(errors: str, signs: Signs) -> Said:
    """A call that ended with neither an answer nor a report.

    Its stderr may hold a stack trace or a page of help, so only the host's own phrases mean anything there.
    """
    text = errors.strip() or "it printed no answer"
    if _holds(text, signs.mend):
        return Said(text, failure="key")
    if _holds(text, signs.later):
        return Said(text, failure="outage")
    return Said(text, failure="other")


def status_in(message: str, pattern: str) -> int | None:
    """For a host that has no field for the status, but a fixed place in its message."""
    found = re.search(pattern, message)
    if found is None:
        return None
    return int(found["status"])


def _kind(text: str, signs: Signs, status: object) -> Failure:
    if status in REFUSED:
        return "key"
    # An empty account comes as a 400 or a 429, so those need a look at the rest.
    if _holds(text, signs.mend) or _holds(text, ACCOUNT_FAULTS):
        return "key"
    if status in BUSY or _holds(text, signs.later):
        return "outage"
    if status not in HTTP_ERRORS and _holds(_without_stack_frames(text), TRANSPORT_FAULTS):
        return "outage"
    return "other"


def _holds(text: str, pattern: str) -> bool:
    return bool(pattern and re.search(pattern, text, re.IGNORECASE | re.MULTILINE))


def _without_stack_frames(text: str) -> str:
    return re.sub(r"(?m)^[ \t]+at .*", "", text)
