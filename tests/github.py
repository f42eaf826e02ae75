"""A server on loopback that answers as GitHub does: git over HTTP, pull requests and their review threads.

`gh` speaks plain HTTP to the host `github.localhost`. The server is the proxy for every host, so nothing goes further.
"""

import gzip
import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from tests.support import Repo

HOST = "github.localhost"
TOKEN = "dummy"
PULLS = "/repos/acme/shop/pulls"
LONGEST_BODY = 65_536


def comment(body, login="reviewer", **more):
    author = login and {"login": login}
    return {
        "author": author,
        "authorAssociation": "MEMBER",
        "body": body,
        "isMinimized": False,
        "state": "SUBMITTED",
    } | more


def page_of(items, size, after):
    start = int(after or 0)
    end = start + size
    return {"pageInfo": {"hasNextPage": end < len(items), "endCursor": str(end)}, "nodes": items[start:end]}


class GitHub:
    def __init__(self, folder):
        self.folder = folder
        self.pulls = []
        self.threads = []
        self.queries = []

    def repository(self, owner):
        """Makes the bare repository OWNER/shop, and returns it with its URL."""
        path = self.folder / owner / "shop.git"
        path.mkdir(parents=True)
        bare = Repo(path)
        bare.git("init", "-q", "--bare")
        bare.git("config", "http.receivepack", "true")
        return bare, f"http://{HOST}/{owner}/shop.git"

    def add_thread(self, *comments, **more):
        place = {"path": "app.txt", "line": 1, "originalLine": 1}
        self.threads.append({"id": str(len(self.threads)), "isResolved": False, "comments": comments, **place, **more})

    def answer(self, method, url, sent):
        if url.path == "/graphql":
            self.queries.append(sent["query"])
            return 200, {"data": self._data(sent["query"], sent.get("variables"))}
        if not url.path.startswith(PULLS):
            return 404, {"message": "Not Found"}
        if method == "GET":
            asked = {key: values[0] for key, values in parse_qs(url.query).items()}
            return 200, self._find(asked["head"], asked["state"])
        if len(sent["body"]) > LONGEST_BODY:
            return refusal("body is too long (maximum is 65536 characters)")
        if method == "POST":
            return self._open(sent)
        pull = self.pulls[int(url.path.rpartition("/")[2]) - 1]
        pull.update(sent)
        return 200, pull

    def _find(self, head, state):
        return [pull for pull in self.pulls if pull["head"]["label"] == head and pull["state"] == state]

    def _open(self, sent):
        owner, _, branch = sent["head"].partition(":")
        if not Repo(self.folder / owner / "shop.git").git("branch", "--list", branch):
            return refusal("head is invalid")
        if self._find(sent["head"], "open"):
            return refusal("A pull request already exists")
        number = len(self.pulls) + 1
        made = {"number": number, "state": "open", "html_url": f"http://{HOST}/acme/shop/pull/{number}"}
        self.pulls.append(sent | made | {"head": {"label": sent["head"]}})
        return 201, self.pulls[-1]

    def _data(self, query, variables):
        sizes = {name: int(size) for name, size in re.findall(r"(\w+)\(first: (\d+)", query)}
        if "reviewThreads" in sizes:
            page = page_of(self.threads, sizes["reviewThreads"], variables.get("after"))
            nodes = [node | {"comments": page_of(node["comments"], sizes["comments"], None)} for node in page["nodes"]]
            return {"repository": {"pullRequest": {"reviewThreads": page | {"nodes": nodes}}}}
        if "comments" in sizes:
            comments = self.threads[int(variables["id"])]["comments"]
            return {"node": {"comments": page_of(comments, sizes["comments"], variables["after"])}}
        name = f"{variables['owner']}/{variables['name']}"
        about = {"url": f"http://{HOST}/{name}", "nameWithOwner": name, "defaultBranchRef": {"name": "main"}}
        return {"repository": about}


def refusal(message):
    return 422, {
        "message": "Validation Failed",
        "errors": [{"resource": "PullRequest", "code": "custom", "message": message}],
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Content-Encoding") == "gzip":
            sent = gzip.decompress(sent)
        if url.netloc == HOST:
            self._serve_git(url, sent)
            return
        if self.headers.get("Authorization") == f"token {TOKEN}":
            status, answer = self.server.github.answer(self.command, url, json.loads(sent or "{}"))
        else:
            status, answer = 401, {"message": "Bad credentials"}
        self._send(status, "application/json; charset=utf-8", json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def _serve_git(self, url, sent):
        request = {
            "GIT_PROJECT_ROOT": str(self.server.github.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=sent, env=os.environ | request)
        headers, _, body = output.partition(b"\r\n\r\n")
        self._send(200, re.search(r"Content-Type: (\S+)", headers.decode())[1], body)

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serving(folder, gh):
    """Points the test's environment at a new server, and puts the program `gh` on its PATH."""
    programs = folder / "bin"
    programs.mkdir(parents=True)
    (programs / "gh").symlink_to(gh)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.github = GitHub(folder)
        proxy = f"http://127.0.0.1:{server.server_port}"
        os.environ["PATH"] += f":{programs}"
        os.environ.update(http_proxy=proxy, https_proxy=proxy, GH_HOST=HOST, GH_TOKEN=TOKEN)
        os.environ.update(GH_NO_UPDATE_NOTIFIER="1", DO_NOT_TRACK="1")
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.github
        finally:
            server.shutdown()
