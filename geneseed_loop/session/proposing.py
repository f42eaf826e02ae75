"""The commands that a commit's files suggest, and how they stand in for settings that a project lacks."""

from collections.abc import Iterator
from functools import cache

from geneseed_loop.catalog.models import Settings
from geneseed_loop.catalog.origins import PROJECT, SETTINGS
from geneseed_loop.ecosystems.proposal import Proposal, propose
from geneseed_loop.ecosystems.record import Folder
from geneseed_loop.engine.text import first_few
from geneseed_loop.git.command import Git


def for_commit(root: str, commit: str, subfolder: str, run_there: bool = False) -> Proposal:
    """Its commands start at the root, or else in the subfolder. A worktree gets only what is committed."""
    git = Git(root)
    files = git.fields("ls-tree", "-r", "-z", "--name-only", commit) if git.resolve(commit) else []
    path = f"{subfolder}/" if subfolder else ""
    top = Folder(path, dict.fromkeys(files), cache(lambda file: git.file(commit, file) or ""))
    proposal = propose(top, start=path if run_there else "")
    others = [f"{top.path}{file}" for file in top.matching(rf"/\{PROJECT}/{SETTINGS}$")]
    if others:
        proposal.notes.append(f"The settings in {first_few(others)} hold only for a loop that is started beside them.")
    return proposal


def remarks(proposal: Proposal, settings: Settings) -> Iterator[str]:
    for name, line in proposal.checks.items():
        if name not in settings.checks:
            yield f"No `{name}` command is set, so this is used: {line}"
    if proposal.prepare and not settings.prepare:
        yield f"The worktree is prepared with: {proposal.prepare}"
    yield from proposal.notes
    if proposal.checks:
        yield f"`loop setup` writes that to {PROJECT}/{SETTINGS}, where you can change it."
