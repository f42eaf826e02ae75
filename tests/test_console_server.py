"""The console's server: its guards over HTTP, and its life in the background."""

import http.client
import json
import os
import signal
import socket
import stat
import subprocess
from urllib.parse import urlsplit

import pytest

from geneseed_loop import Loop
from geneseed_loop.execute import process
from geneseed_loop.execute.job import shell
from tests.careless import needs_sandbox
from tests.support import eventually, is_running


def request(url, method="GET", path=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(method, path or f"{parts.path}?{parts.query}", headers=headers)
    return connection.getresponse()


@pytest.fixture
def web(repo):
    def call(*words):
        out, _ = repo.spawn("web", *words, "--no-browser", "--json").communicate()
        return json.loads(out)

    yield call
    call("stop")


@pytest.fixture
def record(home):
    return home / ".local/state/geneseed/console/server.json"


def test_every_request_needs_the_token_our_host_and_our_origin(repo, console):
    repo.init()
    repo.block()
    url = console.url_of()
    parts = urlsplit(url)
    assert parts.hostname == "127.0.0.1"
    assert request(url).status == 200
    assert "default-src 'none'" in request(url).getheader("Content-Security-Policy")
    refusals = [request(url, path=path) for path in ("/", "/?token=wrong", "/?token=%C3%A9", "/nowhere", parts.path)]
    refusals.append(request(url, Host="example.invalid"))
    refusals.append(request(url, Origin="http://example.invalid"))
    refusals.append(request(url, "POST", f"{parts.path}/verdict?{parts.query}"))
    for refusal in refusals:
        assert refusal.status == 403
        assert parts.query not in refusal.read().decode()


def test_only_a_diff_that_the_log_names_is_shown(repo, console):
    before = repo.commit({"private.txt": "not the loop's\n"})
    repo.init()
    repo.iterate()
    url = console.url_of()
    assert request(url.replace("?", f"/diff/{repo.head}?")).status == 200
    assert request(url.replace("?", f"/diff/{before}?")).status == 404


@pytest.mark.parametrize("action", [(), ("start",)])
def test_a_port_that_is_taken_gets_a_clear_message(web, action):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port N" in web(*action, "--port", taken.getsockname()[1])["error"]


def test_it_starts_once_and_keeps_its_address_through_a_restart(repo, web, record):
    assert repo.loop("web", "status", "--json", code=1) == {"running": False}
    starts = [repo.spawn("web", "start", "--port", "0", "--no-browser", "--json") for _ in range(2)]
    first, second = (json.loads(start.communicate()[0]) for start in starts)
    assert first == second
    assert web("status") == first
    assert web() == first
    assert "restart --port 1" in web("start", "--port", "1")["error"]
    assert stat.S_IMODE(record.stat().st_mode) == 0o600
    assert stat.S_IMODE(record.parent.stat().st_mode) == 0o700
    assert request(first["url"]).status == 200
    again = web("restart")
    assert again["url"] == first["url"]
    assert again["pid"] != first["pid"]
    assert request(first["url"]).status == 200
    assert web("stop")["stopped"]
    eventually(lambda: not is_running(again["pid"]))


def test_stop_leaves_alone_a_process_that_has_the_id_of_a_killed_console(web, record):
    killed = web("start", "--port", "0")
    os.kill(killed["pid"], signal.SIGKILL)
    eventually(lambda: not is_running(killed["pid"]))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        record.write_text(json.dumps({**json.loads(record.read_text()), "pid": other.pid}))
        assert not web("stop")["stopped"]
        assert other.poll() is None
    assert web("start")["url"] == killed["url"]


@needs_sandbox
def test_the_sandbox_hides_the_token_of_a_console_that_starts_after_the_fence_is_drawn(repo, web, record, home):
    loop = Loop(repo.init_worktree().path)
    loop.use_sandbox(True)
    (home / "control").write_text("readable\n")
    log = home / "log"
    job = loop.view().job("check", shell(f"cat ~/control {record}"), 30, str(log))
    assert record.parent.is_dir()
    token = web("start", "--port", "0")["url"].partition("token=")[2]
    process.run(job)
    assert "readable" in log.read_text()
    assert token not in log.read_text()
    process.run(job._replace(fence=None))
    assert token in log.read_text()


def test_a_closed_loop_is_logged_by_its_id_though_a_newer_one_has_its_name(repo):
    for intent in ("Older work", "Newer work"):
        repo.init()
        repo.iterate(intent=intent)
        repo.answer("done")
        repo.loop("close")
        repo.git("switch", "main")
        repo.git("branch", "-D", "loop/task")
    logs = [repo.loop("log", closed["id"], "--json") for closed in Loop.all(most_closed=2)]
    assert [log["iterations"][0]["intent"] for log in logs] == ["Newer work", "Older work"]
    assert repo.loop("list", "--json")["loops"] == []


def test_a_closed_loop_keeps_its_preset(repo):
    repo.init()
    repo.answer("done")
    repo.loop("close")
    assert "closed" in repo.error("preset", "prudent")
