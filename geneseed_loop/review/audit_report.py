"""What an audit has found so far. A problem fails it, and a notice does not."""

from geneseed_loop.engine.risk import Finding
from geneseed_loop.engine.text import one_line
from geneseed_loop.git.history import Logged
from geneseed_loop.protocol import AuditEntry


class AuditReport:
    def __init__(self) -> None:
        self.units = 0  # that were checked
        self.problems: list[AuditEntry] = []
        self.notices: dict[str, AuditEntry] = {}  # by message, as each is given once

    def problem(self, commit: Logged, message: str, finding: Finding | None = None) -> None:
        self.problems.append(entry_for(commit, message, finding))

    def notice(self, commit: Logged, message: str) -> None:
        self.notices.setdefault(message, entry_for(commit, message))


def entry_for(commit: Logged, message: str, finding: Finding | None = None) -> AuditEntry:
    entry: AuditEntry = {
        "commit": commit.sha,
        "subject": one_line(commit.subject),
        "message": one_line(message, 600),
    }
    if finding and finding.files:
        entry["file"] = finding.files[0]
        entry["line"] = finding.line
    return entry
