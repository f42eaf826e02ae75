"""Whether a call of `git` or `gh` would bring a loop's commits into another branch."""

import re
from collections.abc import Container
from itertools import pairwise

from geneseed_loop.gate.checkouts import ask_git, on_loop_branch
from geneseed_loop.gate.shell import UNKNOWN, Invocation, operands
from geneseed_loop.git import locate
from geneseed_loop.git.locate import Checkout
from geneseed_loop.git.names import OTHER_BRANCHES, PREFIX, REVIEW_PREFIX

BRINGS_IN = {"merge", "pull", "rebase", "cherry-pick", "reset", "update-ref"}
SETS_BRANCH = {"branch", "checkout", "switch"}
FORCING = {"-f", "--force", "-B", "-C"}
GIT_OPTIONS_WITH_VALUE = {"-m", "-F", "-s", "-X"}
GH_OPTIONS_WITH_VALUE = {"-R", "--repo", "-b", "--body", "-t", "--subject"}
LOOP_REF = r"\+?(?:refs/heads/|(?:refs/)?remotes/[\w.-]+/|origin/|upstream/)?loop/"
PULL_REQUEST = rf"^#?\d+$|/pull/|{UNKNOWN}"
PREVIOUS_BRANCH = "-"


def by_git(subcommand: str, arguments: list[str], checkout: Checkout) -> bool:
    words = _without_values(arguments, GIT_OPTIONS_WITH_VALUE)
    given = [word for word in words if word == PREVIOUS_BRANCH or not word.startswith("-")]
    if subcommand in ("push", "fetch"):
        return _by_refspec(subcommand, given[1:], checkout)
    if subcommand in ("checkout", "restore") and _reads_from_loop(arguments):
        takes_files = "--" in arguments or given[-1:] == ["."]
        return subcommand == "restore" or takes_files
    forces_branch = subcommand in SETS_BRANCH and not FORCING.isdisjoint(arguments)
    if forces_branch and len(given) > 1 and not _names_loop(given[0]):
        return _by_revision(subcommand, given[1:], checkout)
    only_unstages = subcommand == "reset" and "--" in arguments
    if subcommand in BRINGS_IN and not only_unstages:
        return _by_revision(subcommand, given, checkout)
    return False


def by_gh(invocation: Invocation) -> bool:
    words = invocation.arguments
    through_api = words[:1] == ["api"] and any(word.endswith(("/merge", "/merges")) for word in words)
    if not through_api and not _is_pr_merge(words):
        return False
    given = operands(_without_values(words, GH_OPTIONS_WITH_VALUE))
    targets = [word for word in given if word not in ("pr", "merge")]
    if not targets:
        return on_loop_branch(invocation.cwd) is not None
    if any(_names_loop(target) for target in targets):
        return True
    # Only GitHub knows which branch a number stands for.
    by_number = through_api or any(re.search(PULL_REQUEST, target) for target in targets)
    is_shipped = any(REVIEW_PREFIX in target for target in targets)
    checkout = locate.find(invocation.cwd)
    return (by_number or is_shipped) and checkout is not None and _has_loops(checkout)


def _is_pr_merge(words: list[str]) -> bool:
    if "pr" not in words:
        return False
    # `--repo NAME` may stand between the two.
    at = words.index("pr")
    return "merge" in words[at : at + 4]


def _without_values(words: list[str], options: Container[str]) -> list[str]:
    return [word for before, word in pairwise(["", *words]) if before not in options]


def _names_loop(ref: str) -> bool:
    return PREFIX in ref and re.match(LOOP_REF, ref) is not None


def _reads_from_loop(arguments: list[str]) -> bool:
    return any(_names_loop(word.removeprefix("--source=")) for word in arguments)


def _by_refspec(subcommand: str, refspecs: list[str], checkout: Checkout) -> bool:
    sources = []
    for refspec in refspecs:
        source, colon, destination = refspec.partition(":")
        if not colon or _names_loop(destination):
            continue
        if source == "HEAD":
            source = checkout.branch()
        sources.append(source)
    if any(_names_loop(source) for source in sources):
        return True
    return subcommand == "push" and _has_loop_commits(sources, checkout, known=())


def _by_revision(subcommand: str, revisions: list[str], checkout: Checkout) -> bool:
    ends = [end for revision in revisions for end in revision.split("..") if end]
    current = f"/{checkout.branch()}"
    sources = [end for end in ends if not f"/{end}".endswith(current)]
    # A word after `reset` may be a path in a folder named loop.
    if subcommand != "reset" and any(_names_loop(source) for source in sources):
        return True
    if subcommand == "merge" and UNKNOWN in sources:
        return _has_loops(checkout)
    if subcommand == "pull":
        return False  # its refs are the remote's
    return _has_loop_commits(sources, checkout, known=("HEAD",))


def _has_loop_commits(revisions: list[str], checkout: Checkout, known: tuple[str, ...]) -> bool:
    """By hash, tag or `-`: whether a revision has loop commits that only a loop's branch has, or shipped ones."""
    for revision in revisions:
        if not revision or UNKNOWN in revision:
            continue
        if revision == PREVIOUS_BRANCH:
            revision = "@{-1}"
        if _has_trailer("Loop-Iteration", checkout, revision, outside=(*known, *OTHER_BRANCHES)):
            return True
        if REVIEW_PREFIX in revision and _has_trailer("Loop-Source", checkout, revision, outside=known):
            return True
    return False


def _has_trailer(key: str, checkout: Checkout, revision: str, outside: tuple[str, ...]) -> bool:
    return bool(ask_git(checkout, "log", "-1", "--format=%H", f"--grep=^{key}: ", revision, "--not", *outside, "--"))


def _has_loops(checkout: Checkout) -> bool:
    return bool(ask_git(checkout, "for-each-ref", "--count=1", "refs/heads/loop", "refs/remotes/*/loop/*"))
