"""A real console, and a real Chromium for it."""

import json
import shutil
from contextlib import contextmanager

from geneseed_loop import Loop
from tests.support import Repo

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium(path):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    installed = (shutil.which(name, path=path) for name in ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, installed))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET, env={"PATH": path})
        yield browser
        browser.close()


class Console:
    def __init__(self, folder):
        self._here = Repo(folder)
        self.start("--port", "0")

    def start(self, *flags):
        self._server = self._here.spawn("web", "--no-browser", "--json", *flags, stderr=None)
        self.url = json.loads(self._server.stdout.readline())["url"]

    def stop(self):
        self._server.terminate()
        self._server.wait()
        self._server.stdout.close()

    def url_of(self, title="Task"):
        key = next(loop["id"] for loop in Loop.all(most_closed=9) if loop["title"] == title)
        return self.url.replace("/?", f"/loop/{key}?")
