"""The pull request of a review branch."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

from geneseed_loop import protocol
from geneseed_loop.engine.text import one_line, printable
from geneseed_loop.git.command import Git
from geneseed_loop.shipping import gh

LONGEST_BODY = 65_536  # GitHub counts characters, and there are no fewer bytes
CUT_SHORT = "**This report is cut short.** `loop log` on the loop's branch shows all of it.\n\n"
OWNER_IN_URL = r"[:/]([^/:]+)/[^/]+/?$"


class PullRequests:
    """Those from one branch of a remote, in the repository that `gh` takes this one for. The remote may be a fork."""

    def __init__(self, git: Git, remote: str, branch: str) -> None:
        self._root = git.root
        repository = gh.ask(git.root, "repo", "view", "--json", "url,nameWithOwner,defaultBranchRef")
        self._host = urlsplit(repository["url"]).netloc
        self.owner, _, self.name = repository["nameWithOwner"].partition("/")
        self.default_branch: str = repository["defaultBranchRef"]["name"]
        self._path = f"repos/{self.owner}/{self.name}/pulls"
        self.head = f"{_owner_of(git, remote) or self.owner}:{branch}"

    def api(self, method: str, path: str, payload: Mapping[str, object] | None = None) -> Any:
        return gh.ask(self._root, "api", "--hostname", self._host, "--method", method, path, payload=payload)

    def open_number(self) -> int | None:
        query = urlencode({"head": self.head, "state": "open"})
        for found in self.api("GET", f"{self._path}?{query}"):
            # Someone else's must never be rewritten, whatever the filter lets through.
            if found["head"]["label"].lower() == self.head.lower():
                return int(found["number"])
        return None

    def open_or_update(self, base: str, title: str, report: str) -> protocol.PullRequest:
        """An update leaves the title and the base, which people may have changed."""
        body = _within_limit(printable(report))
        number = self.open_number()
        if number is None:
            fields = {"head": self.head, "base": base, "title": one_line(title), "body": body}
            answer = self.api("POST", self._path, fields)
        else:
            answer = self.api("PATCH", f"{self._path}/{number}", {"body": body})
        return {"number": answer["number"], "url": answer["html_url"], "opened": number is None}


def _owner_of(git: Git, remote: str) -> str | None:
    """Nothing for a remote that is a folder."""
    url = git.maybe("config", f"remote.{remote}.pushurl") or git.maybe("config", f"remote.{remote}.url")
    found = re.search(OWNER_IN_URL, url)
    if found is None or ":" not in url or url.startswith("file:"):
        return None
    return found[1]


def _within_limit(report: str) -> str:
    encoded = report.encode()
    if len(encoded) <= LONGEST_BODY:
        return report
    kept = encoded[: LONGEST_BODY - len(CUT_SHORT)].decode(errors="ignore")
    # Half a line could end inside what keeps someone's words from being markup.
    return CUT_SHORT + kept.rpartition("\n")[0]
