"""A range of commits, judged by the settings of its base so that it cannot lower its own bar."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from geneseed_loop import protocol, replies
from geneseed_loop.catalog.origins import PROJECT
from geneseed_loop.engine import risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.evidence.diff_scan import findings_between
from geneseed_loop.git import base_branch, history
from geneseed_loop.git.command import Git
from geneseed_loop.git.names import OTHER_BRANCHES
from geneseed_loop.store.loop_commits import ONLY_ITERATIONS, state_at

if TYPE_CHECKING:
    from geneseed_loop.catalog.catalog import Catalog


class Range(NamedTuple):
    base: str
    tip: str
    fork: str

    def __str__(self) -> str:
        return f"{self.base[:8]}..{self.tip[:8]}"


def resolve(git: Git, spelled: str) -> Range:
    """`A..B`, or `A` for `A..HEAD`."""
    first, _, last = spelled.replace("...", "..").partition("..")
    base = _commit(git, first or "HEAD")
    tip = _commit(git, last or "HEAD")
    fork = git.maybe("merge-base", base, tip)
    if not fork:
        raise LoopError(f"The ends of `{spelled}` share no history. If the clone is shallow: `git fetch --unshallow`.")
    return Range(base, tip, fork)


def _commit(git: Git, name: str) -> str:
    sha = git.resolve(f"{name}^{{commit}}")
    if not sha:
        raise LoopError(f"`{name}` is no commit here. A range is BASE..TIP; in CI, fetch the whole history.")
    return sha


def start_of_own_commits(git: Git) -> str:
    """The commit before those of HEAD that no branch but a loop's has."""
    own = git.maybe("rev-list", "--first-parent", "--min-parents=1", "HEAD", "--not", *OTHER_BRANCHES).split()
    if not own:
        raise LoopError(
            "HEAD has no commits of its own. Name a range, from before the loop began: `loop audit BASE..TIP`."
        )
    base = f"{own[-1]}^"
    if _left_its_loop_file(git, git.resolve(base), own[-1]):
        return base
    # Some other branch, such as a backup or one that the agent made, may hold the first commits too.
    inside_the_loop = base if git.has_loop_file(base) else "HEAD"
    iterations = history.newest_loop(git.root, inside_the_loop)
    if not iterations:
        return base
    first = iterations[0]
    for start in (first.base, first.parents[0]):
        if start.isalnum() and git.is_ancestor(start, base):
            return start
    return base


def _left_its_loop_file(git: Git, base: str, first_own: str) -> bool:
    """Whether an earlier loop reached its base branch unclosed, so that this branch begins by closing it."""
    if git.has_loop_file(first_own) or not git.has_loop_file(base):
        return False
    earlier = state_at(git, base)
    if earlier is None:
        return False
    is_taken_in = any(git.is_ancestor(base, tip) for tip in base_branch.tips(git, earlier.base_branch))
    return is_taken_in and bool(git("rev-list", "-1", ONLY_ITERATIONS, f"{base}..HEAD"))


@contextmanager
def catalog_at(git: Git, commit: str) -> Iterator["Catalog"]:
    import tempfile

    from geneseed_loop.catalog.catalog import Catalog
    from geneseed_loop.catalog.documents import Invalid

    with tempfile.TemporaryDirectory() as root:
        for path in git.fields("ls-tree", "-r", "-z", "--name-only", commit, "--", PROJECT):
            if ".." in path.split("/"):
                continue
            copy = Path(root, path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(git.file(commit, path) or "", encoding="utf-8")
        try:
            yield Catalog(root, with_global=False)
        except Invalid as error:
            raise LoopError(str(error).replace(f"{root}/", f"{commit[:8]}:")) from None


def _terms_at(git: Git, commit: str) -> tuple[str, risk.Policy, Sequence[str]]:
    """Its preset, policy and contracts. What reads settings takes long to load, so it is left where there are none."""
    if not git("ls-tree", commit, "--", PROJECT):
        return risk.DEFAULT_PRESET, risk.Policy(), ()
    from geneseed_loop.catalog import settings
    from geneseed_loop.catalog.models import Risk

    with catalog_at(git, commit) as catalog:
        configured = catalog.settings()
    return configured.preset, settings.policy(configured, Risk()), configured.contracts


def score(root: str, spelled: str, preset: str | None = None) -> protocol.RangeScore:
    git = Git(root)
    span = resolve(git, spelled)
    configured_preset, policy, contracts = _terms_at(git, span.base)
    trust = risk.parse_preset(preset or configured_preset)
    findings = findings_between(git, span.fork, span.tip, policy, contracts)
    highest = risk.highest(findings)
    shown = risk.abridge(findings)
    return {
        "score": highest,
        "decision": risk.decision(highest, trust),
        "reasons": replies.reasons(shown),
        "findings": replies.findings(shown),
    }
