"""`secret`: private keys, providers' tokens and credentials files. A value is never repeated."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Context, Rule
from geneseed_loop.signals.secret import REGISTRY_FILES, first_in, is_credentials_file, matches, values_in

REGISTRY_LOGIN = r"(_authToken|_auth|password)\s*[=:]\s*[^\s$]"


def findings(change: Change) -> Iterator[Finding]:
    if change.is_removed:
        return
    is_renamed = change.path != change.old_path
    if is_credentials_file(change.path) and (change.added or change.opaque or is_renamed):
        yield change.finding(RULE.name, "a credentials file; keep it out of git")
        return
    if change.name in REGISTRY_FILES:
        for number, line in change.added_lines:
            if re.search(REGISTRY_LOGIN, line):
                yield change.finding(RULE.name, "a registry's password or token; keep it out of git", number)
                return
    if change.unread_secret:
        yield _added(change, change.unread_secret)
    present = list(matches(change.new))
    if not present:
        return
    known = values_in(change.old)
    for what, match in present:
        if match[0] not in known:
            number = change.new.count("\n", 0, match.start()) + 1
            yield _added(change, what, number)
            return


def in_its_name(path: str, context: Context) -> Iterator[Finding]:
    what = first_in(path)
    if what and context.edition >= 3 and context.read(path) is not None:
        yield Finding(RULE.name, f"its name holds {what}; rename the file and revoke that", (path,))


def _added(change: Change, what: str, line: int | None = None) -> Finding:
    return change.finding(RULE.name, f"{what} was added; remove it and revoke it", line)


RULE = Rule("secret", score=1.0, rank=30, of_change=findings, of_path=in_its_name)
