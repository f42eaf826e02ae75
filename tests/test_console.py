"""The web console: its guards over HTTP, and its pages in a real Chromium (`make test-web`)."""

import http.client
import json
import shutil
from urllib.parse import urlsplit

import pytest

from tests.conftest import PATH
from tests.support import TOKEN

HOSTILE = "<img src=x onerror=alert(1)><script>document.title='hacked'</script>"


@pytest.fixture
def url(repo):
    with repo.spawn("web", "--port", "0", "--no-browser", "--json") as server:
        yield json.loads(server.stdout.readline())["url"]
        server.terminate()


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    installed = (shutil.which(name, path=PATH) for name in ("chromium", "chromium-browser", "google-chrome"))
    program = next(filter(None, installed))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=quiet, env={"PATH": PATH})
        yield browser.new_page()
        browser.close()


def request(url, method="GET", path=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(method, path or f"/?{parts.query}", headers=headers)
    return connection.getresponse()


def test_every_request_needs_the_token_our_host_and_our_origin(repo, url):
    repo.init()
    repo.block()
    parts = urlsplit(url)
    key = repo.loop("list", "--json")["loops"][0]["id"]
    assert parts.hostname == "127.0.0.1"
    assert "default-src 'none'" in request(url).getheader("Content-Security-Policy")
    assert request(url, path=f"/loop/{key}?{parts.query}").status == 200
    for path in ("/", "/?token=wrong", "/?token=%C3%A9", "/static/console.js", f"/loop/{key}"):
        assert request(url, path=path).status == 403, path
    assert request(url, Host="example.invalid").status == 403
    assert request(url, Origin="http://example.invalid").status == 403
    assert request(url, "POST", f"/loop/{key}/verdict?{parts.query}").status == 403


def test_a_port_that_is_taken_gets_a_clear_message(repo, url):
    assert "--port N" in repo.error("web", "--no-browser", "--port", urlsplit(url).port)


@pytest.mark.web
def test_a_loop_appears_by_itself_and_a_verdict_by_keyboard_makes_the_commit(repo, url, page):
    page.goto(url)
    repo.init()
    repo.block()
    page.get_by_role("link", name="Task").click()
    assert "outside-write-set" in page.inner_text(".verdict")
    assert "other.txt" in page.inner_text("summary >> nth=0")
    page.focus("textarea")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector(".listing")
    assert repo.trailers()["Loop-Approved"] == "Tester via console"
    assert page.text_content(".lit").strip() == "identify"
    page.select_option("select", "prudent")
    page.get_by_role("button", name="Apply").click()
    page.get_by_text("against prudent").wait_for()
    page.get_by_role("link", name=repo.head[:8]).click()
    assert "+changed" in page.inner_text("main")
    assert repo.state["preset"] == "prudent"


@pytest.mark.web
@pytest.mark.parametrize(("engine_knows", "refusal"), [(True, "moved on"), (False, "need a new verdict")])
def test_a_stale_page_cannot_approve_newer_work(repo, url, page, engine_knows, refusal):
    repo.init()
    repo.block()
    base = repo.head
    page.goto(url)
    page.get_by_role("link", name="Task").click()
    page.wait_for_selector("button.ok")
    repo.write({"late.txt": "unseen\n"})
    if engine_knows:
        repo.decide("ok")
        page.wait_for_selector("#outdated")
    page.click("button.ok")
    page.get_by_text(refusal).first.wait_for()
    assert repo.head == base


@pytest.mark.web
def test_a_missing_token_shows_nothing(repo, url, page):
    repo.init()
    assert page.goto(url.partition("?")[0]).status == 403
    assert "Task" not in page.content()


@pytest.mark.web
def test_hostile_text_stays_text_a_secret_is_masked_and_a_big_diff_loads_file_by_file(repo, url, page):
    repo.init(title=HOSTILE)
    files = {f"many/{n:02}.txt": f"file {n} here\n" for n in range(30)}
    files["<b>name.txt"] = f"{HOSTILE}\n{TOKEN}\n"
    repo.iterate(files, intent=HOSTILE)
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(url)
    page.get_by_role("link", name=HOSTILE).click()
    page.wait_for_selector("button.ok")
    assert page.title() == HOSTILE
    assert page.locator("main img, main script").count() == 0
    assert "+[secret]" in page.inner_text("main")
    assert TOKEN not in page.content()
    assert "file 29 here" not in page.content()
    page.click("summary:has-text('many/29.txt')")
    page.get_by_text("+file 29 here").wait_for()
    assert complaints == []
