"""`loop watch`: following agents and checks, with nothing shown that should not be."""

import json
import signal
from contextlib import contextmanager

import pytest

from geneseed_loop import Loop, disk, hosts
from geneseed_loop.review import live_text
from geneseed_loop.review.live_text import LiveText
from geneseed_loop.runner.ledger import Ledger
from tests.support import PROJECT, TOKEN, Pause, eventually
from tests.test_runner import Agents

BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC"
KEY = f"-----BEGIN PRIVATE {'KEY'}-----\n{BODY}\n{BODY}\nQUJD\n-----END PRIVATE KEY-----"
SECRETS = {
    "token": TOKEN,
    "coloured token": f"{TOKEN[:10]}\x1b[31m{TOKEN[10:]}",
    "token in JSON": json.dumps(f"first\n{TOKEN}"),
    "key": KEY,
    "key with CRLF": KEY.replace("\n", "\r\n"),
    "key in a report": KEY.replace("\n", "\nE   | "),
    "key with no end": KEY.rpartition("\n")[0] + "\n.",
    "value on the next line": f"aws_secret_access_key:\n  {BODY}12345678",
}


class Scene:
    """A loop whose logs the test writes itself, and a watcher of it."""

    def __init__(self, repo):
        repo.init()
        self.files = Loop(repo.path).view().files
        self.watcher = Loop(repo.path).watch()
        self.watcher.look()

    @contextmanager
    def running(self, name):
        with open(self.files.log(name), "wb", buffering=0) as log, disk.lock(log.name):
            yield log

    def call(self, host):
        number = Ledger(self.files.ledger, {}).start_call(host)
        return self.running(f"call-{number:04}-apply.out")

    def look(self):
        seen = self.watcher.look()
        return [(line["kind"], line["text"]) for line in seen if line["kind"] not in ("began", "standing")]


@pytest.fixture
def scene(repo):
    return Scene(repo)


@pytest.mark.parametrize("secret", SECRETS.values(), ids=SECRETS)
def test_a_secret_is_masked_wherever_it_is_split(secret):
    text = f"before {secret} after\n"
    for size in range(1, len(text)):
        live = LiveText()
        shown = []
        for start in range(0, len(text), size):
            shown += live.add(text[start : start + size])
        whole = "\n".join(shown + live.end())
        assert "[secret]" in whole
        assert whole.startswith("before")
        assert whole.endswith("after")
        for part in ("a1B2", BODY[:8], "QUJD"):
            assert part not in whole


def test_the_mere_name_of_a_key_holds_up_only_a_few_lines():
    live = LiveText()
    live.add(KEY.partition("\n")[0] + "\n")
    assert len(live.add("is how one begins\n" * 20)) == 21


def test_a_line_without_end_is_dropped_whole(monkeypatch):
    monkeypatch.setattr(live_text, "LONGEST_LINE", 20)
    live = LiveText()
    assert live.add(f"first\n{TOKEN[:30]}") == ["first", "…"]
    assert live.add(TOKEN[30:]) == []
    assert live.add(" rest\nnext\n") == ["next"]


def test_half_a_line_waits_until_it_is_whole_or_its_program_ends(scene):
    with scene.running("2-test.log") as log:
        log.write(f"one\n{TOKEN[:20]}".encode())
        assert scene.look() == [("output", "one")]
        log.write(f"{TOKEN[20:]}\né".encode()[:-1])
        assert scene.look() == [("output", "[secret]")]
        log.write("é".encode()[-1:])
        assert scene.look() == []
    assert scene.look() == [("output", "é")]
    assert scene.look() == []


def test_nothing_is_left_for_a_terminal_to_obey(scene):
    with scene.running("2-test.log") as log:
        log.write("\x1b[31mred\x1b[0m \x1b]0;title\x07 \x9b2J \u202e\rnext".encode() + b"\xff\n")
    assert scene.look() == [("output", r"red \x1b]0;title\x07 \x9b2J \u202e"), ("output", "next\ufffd")]


def test_a_log_that_is_written_anew_is_read_from_its_start(scene):
    for text in ("short", "other, and longer", "less"):
        with scene.running("git.log") as log:
            log.write(f"{text}\n".encode())
        assert scene.look() == [("output", text)]


def test_of_a_flood_the_end_is_shown(scene):
    with scene.running("2-test.log") as log:
        log.write("".join(f"line {number}\n" for number in range(200_000)).encode())
    seen = scene.look()
    assert seen[0] == ("skipped", "… 199800 lines left out")
    assert seen[-1] == ("output", "line 199999")


@pytest.mark.parametrize("host", hosts.names())
def test_what_each_host_really_printed_is_followed(scene, host):
    _, out, _ = json.loads((PROJECT / f"tests/hosts/payloads/{host}-tools.json").read_text())
    with scene.call(host) as log:
        log.write(b'Not JSON\n[1]\n{"type": "assistant", "message": 1, "item": [], "part": null}\n')
        log.write(out.encode())
    shell, edit, *words = scene.look()
    assert shell[0] == "tool"
    assert "echo @SUBJECT@" in shell[1]
    assert edit[0] == "tool"
    assert edit[1].endswith("/repo/@SUBJECT@")
    assert words == [("words", "Finished.")]


def test_a_secret_is_masked_across_a_hosts_events_and_in_its_tools(scene):
    events = [{"type": "message", "role": "assistant", "content": piece} for piece in (TOKEN[:9], TOKEN[9:])]
    events.append({"type": "tool_use", "tool_name": "sh", "parameters": {"command": f"echo '{KEY}' \x1b[2J\x07"}})
    seen = []
    with scene.call("gemini") as log:
        for event in events:
            log.write(f"{json.dumps(event)}\n".encode())
            seen += scene.look()
    assert seen == [("words", "[secret]"), ("tool", r"sh echo '[secret] [secret] [secret] [secret] [secret]' \x07")]


def test_a_run_is_followed_from_the_call_in_hand_to_its_end(repo, tmp_path):
    pause = Pause(tmp_path)
    repo.init("--test", f"echo testing $(cat app.txt) {TOKEN}")
    quirk = f"""
    print("at", node, flush=True)
    if node == "apply":
        os.system({pause.line!r})
    """
    shown = tmp_path / "shown"
    with repo.spawn("run", "--no-sandbox", "--agent-command", Agents(tmp_path)(quirk)), shown.open("w") as file:
        with pause:
            once = repo.loop("watch", "--once")
            watch = repo.spawn("watch", stdout=file)
            eventually(lambda: "at apply" in shown.read_text())
        with watch:
            assert watch.wait(60) == 0
    assert once == "call 2: apply\n  at apply\nIteration 1 is at `apply`. `loop run` is at work.\n"
    text = shown.read_text()
    assert "\ntest\n  testing mended [secret]\n" in text
    assert "call 3: review\n" in text
    assert "The loop is done" in text
    assert "testing one" not in text


def test_a_waiting_loop_is_watched_until_ctrl_c(repo):
    repo.init()
    repo.block()
    with repo.spawn("watch", "--json") as watch:
        first = json.loads(watch.stdout.readline())
        watch.send_signal(signal.SIGINT)
        assert watch.wait(20) == 0
    assert first["kind"] == "standing"
    assert "waits for a person" in first["text"]
