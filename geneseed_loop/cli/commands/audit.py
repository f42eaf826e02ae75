"""`loop audit`: whether git bears out a branch's trailers."""

import click

from geneseed_loop.cli import github, options
from geneseed_loop.cli.base import answer, command, say
from geneseed_loop.engine.text import plural
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Audit, AuditEntry


@command("audit")
@click.argument("span", metavar="[RANGE]", required=False)
@options.preset
@options.ci_format
def audit_command(span: str | None, preset: str | None, form: str | None) -> None:
    """Derive each loop commit again from git, under the settings of the range's base."""
    audit = Loop().audit(span, preset)
    answer(audit, lambda _: _say_audit(audit, form))
    if not audit["ok"]:
        click.get_current_context().exit(1)


def _say_audit(audit: Audit, form: str | None) -> None:
    for notice in audit["notices"]:
        _say_entry("warning", notice, form)
    for problem in audit["problems"]:
        _say_entry("error", problem, form)
    commits = plural(audit["commits"], "loop commit")
    if "shipped" in audit:
        commits = f"{plural(audit['shipped'], 'shipped commit')} for {commits}"
    say(f"{commits} in {audit['range']}: {_result(audit)}.")


def _say_entry(level: str, entry: AuditEntry, form: str | None) -> None:
    commit = entry["commit"][:8]
    title = f"{commit} {entry['subject']}"
    if form == "github":
        message = f"{commit}: {entry['message']}"
        github.annotate(level, message, file=entry.get("file"), line=entry.get("line"), title=title)
    else:
        say(f"{title}\n  {level}: {entry['message']}")


def _result(audit: Audit) -> str:
    if not audit["ok"]:
        return plural(len(audit["problems"]), "problem")
    if audit["commits"]:
        return "passed"
    return "nothing to audit"
