"""Writing a project's proposed commands to `.geneseed/loop.yaml`."""

import io
from pathlib import Path

from ruamel.yaml import YAML

from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.project import Project
from geneseed_loop.setup.edits import Edits


def propose(edits: Edits, project: Project) -> list[str]:
    """Returns notes for the user. What the settings have stays."""
    configured = project.catalog.settings()
    if "test" in configured.checks:
        return []
    name = Path(project.catalog.subfolder, PROJECT, SETTINGS)
    path = project.root / name
    proposal = project.proposal()
    if not proposal.checks:
        advice = f"No test command was found in the last commit. Put one under `checks:` as `test: CMD` in {path}."
        return [*proposal.notes, advice]
    checks = {check: line for check, line in proposal.checks.items() if check not in configured.checks}
    prepare = "" if configured.prepare else proposal.prepare
    edits.put(path, _with_commands(edits.text(path) or "", checks, prepare))
    proposed = [f"Proposed {check} command: {line}" for check, line in checks.items()]
    return [*proposed, *proposal.notes, f"If that is wrong, edit {name}. Then commit it."]


def _with_commands(text: str, checks: dict[str, str], prepare: str) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    written = io.StringIO()
    data = yaml.load(text) or {}
    # Comments are kept beside keys, so a file without keys would lose them.
    if not data and text.strip():
        written.write(text.rstrip() + "\n")
    data["checks"] = data.get("checks") or {}
    data["checks"].update(checks)
    if prepare:
        data["prepare"] = prepare
    yaml.dump(data, written)
    return written.getvalue()
