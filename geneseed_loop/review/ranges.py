"""A range of commits, judged by the settings of its base so that it cannot lower its own bar."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from geneseed_loop.catalog import settings
from geneseed_loop.catalog.catalog import Catalog
from geneseed_loop.catalog.documents import Invalid
from geneseed_loop.catalog.models import Risk
from geneseed_loop.catalog.origins import PROJECT
from geneseed_loop.engine import risk
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.replies import Reply
from geneseed_loop.evidence import assess
from geneseed_loop.git.command import Git
from geneseed_loop.store.store import checkout_at


class Range(NamedTuple):
    base: str
    tip: str
    fork: str


def resolve(git: Git, spelled: str) -> Range:
    """`A..B`, or `A` for `A..HEAD`."""
    base, _, tip = spelled.replace("...", "..").partition("..")
    ends = []
    for name in (base or "HEAD", tip or "HEAD"):
        if not (sha := git.maybe("rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}")):
            raise LoopError(f"`{name}` is no commit here. A range is BASE..TIP; in CI, fetch the whole history.")
        ends.append(sha)
    if not (fork := git.maybe("merge-base", *ends)):
        raise LoopError(f"The ends of `{spelled}` share no history. If the clone is shallow: `git fetch --unshallow`.")
    return Range(ends[0], ends[1], fork)


@contextmanager
def catalog_at(git: Git, commit: str) -> Iterator[Catalog]:
    with tempfile.TemporaryDirectory() as root:
        for path in git.fields("ls-tree", "-r", "-z", "--name-only", commit, "--", PROJECT):
            if ".." not in path.split("/"):
                Path(root, path).parent.mkdir(parents=True, exist_ok=True)
                Path(root, path).write_text(git.file(commit, path) or "", encoding="utf-8")
        try:
            yield Catalog(root, with_global=False)
        except Invalid as error:
            raise LoopError(str(error).replace(f"{root}/", f"{commit[:8]}:")) from None


def score(folder: str, spelled: str, preset: str | None = None) -> Reply:
    git = Git(checkout_at(folder).root)
    span = resolve(git, spelled)
    with catalog_at(git, span.base) as catalog:
        configured = catalog.settings()
    trust = risk.parse_preset(preset or configured.preset)
    findings = assess.of_range(
        git, span.fork, span.tip, settings.policy(configured, Risk()), configured.contracts
    ).findings
    highest = risk.highest(findings)
    return {
        "score": highest,
        "decision": risk.decision(highest, trust),
        **risk.explain(risk.abridge(findings)),
    }
