"""Whole replies and stored files, compared with a recording. `make pins` records them again."""

import json
import os
import re
import subprocess

import pytest

from tests.support import GREEN_UNLESS_BROKEN, PROJECT, Repo, brick, card, template

RECORD = "LOOP_RECORD_PINS" in os.environ
STORED = PROJECT / "tests/stored"
MOMENT = "2020-01-01T00:00:00Z"
# Bricks of the test's own, so that a reworded shipped prompt changes no recording.
BRICKS = {
    "reproduce": brick("reproduce", "mutate", "pass", expectFailure="test"),
    "identify": brick("identify", outcomes="more, done"),
    "apply": brick("apply", "mutate", "pass"),
    "test": brick("test", check="test"),
    "review": brick("review", gate="human", gateOn="fail"),
}
WIRING = (
    "reproduce pass>identify; identify more>apply done>$close; apply pass>test; "
    "test pass>review fail>apply; review pass>identify fail>apply"
)
GRAPH = template(WIRING, "identify apply test review", ("apply test review", 3), rules=["Be brief."])


class Recorder(Repo):
    """A repository that keeps each call with its reply."""

    def __init__(self, path):
        super().__init__(path)
        self.calls = []

    def loop(self, *args, code=0):
        reply = super().loop(*args, "--json", code=code)
        self.calls.append({" ".join(map(str, args)): reply})
        return reply

    def keep_stored_files(self):
        copy = json.loads(self.read(".git/loop/task/state.json"))
        for varying in ("unit_began", "loop_file"):
            del copy["local"][varying]
        self.calls.append({"LOOP.md": self.read("LOOP.md").split("\n")})
        self.calls.append({"state.json": copy})


@pytest.fixture
def recorder(tmp_path, monkeypatch):
    os.environ.update(GIT_AUTHOR_DATE=MOMENT, GIT_COMMITTER_DATE=MOMENT)
    monkeypatch.setattr(os, "urandom", lambda size: b"\x01" * size)
    repo = Repo.create(tmp_path / "repo")
    repo.commit({f".geneseed/bricks/{name}.md": text for name, text in BRICKS.items()})
    return Recorder(repo.path)


def reproduce_and_mend(repo):
    repo.init("--test", GREEN_UNLESS_BROKEN, graph=GRAPH)
    repo.loop("next")
    repo.loop("score", "--declared", "--card", card())
    repo.record("pass")
    repo.write({"app.txt": "broken\n"})
    repo.record("pass", "--note", "It fails now")
    repo.loop("score", "--diff")
    repo.loop("score", "--diff")
    repo.record("done")
    repo.begin()
    repo.answer("pass")
    repo.write({"app.txt": "mended\n"})
    repo.answer("pass")
    repo.answer("pass")


def plain_calls(repo):
    reproduce_and_mend(repo)
    repo.to_verify({"app.txt": "by the caller\n"})
    reply = repo.loop("score", "--diff", "--no-commit")
    repo.keep_stored_files()
    repo.git("add", "-A")
    repo.git("commit", "-F", reply["message_file"])
    repo.to_verify({}, "app.txt")
    repo.loop("score", "--diff")
    repo.loop("stop", "--reason", "Lunch")
    repo.loop("next")
    repo.loop("resume", "--extend", "2")
    repo.loop("rewind", "1")
    repo.loop("repair")
    repo.answer("done")
    for command in ("status", "log", "close", "audit"):
        repo.loop(command)
    repo.loop("score", "--range", "main")


def verdicts(repo):
    reproduce_and_mend(repo)
    repo.begin(actions="api")
    repo.decide("no")
    repo.begin(actions="api")
    repo.decide("amend", "--note", "Keep the name", "--advance")
    repo.write({"other.txt": "outside\n"})
    repo.answer("error", "--note", "No access")
    repo.decide("ok")
    repo.answer("pass")
    repo.answer("fail")
    repo.decide("ok")
    repo.answer("pass")
    repo.write({"long.txt": None})
    repo.answer("pass")
    repo.decide("no")
    repo.answer("pass")
    repo.loop("status")
    repo.keep_stored_files()
    repo.write({"late.txt": "late\n"})
    repo.decide("ok")
    repo.decide("ok")
    repo.loop("log")


def without_this_machine(calls, tmp_path):
    text = json.dumps(calls).replace(str(tmp_path), "@")
    # A commit's id follows every byte of LOOP.md, which is compared by itself.
    text = re.sub(r"\b[0-9a-f]{40}\b", "<id>", text)
    text = re.sub(r'"range": "[0-9a-f.]+"', '"range": "<ids>"', text)
    return json.loads(text)


@pytest.mark.parametrize("story", [plain_calls, verdicts])
def test_replies_and_stored_files_are_as_recorded(recorder, tmp_path, story):
    story(recorder)
    calls = without_this_machine(recorder.calls, tmp_path)
    recording = STORED / f"{story.__name__}.jsonl"
    if RECORD:
        recording.write_text("".join(f"{json.dumps(call)}\n" for call in calls))
    assert calls == [json.loads(line) for line in recording.read_text().splitlines()]


def test_a_branch_of_format_1_passes_the_audit(tmp_path):
    """It holds a reproduction, an approved diff, a merge of main, a revert and the closing commit."""
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    with open(STORED / "format-1.fast-import", "rb") as stream:
        subprocess.run(["git", "fast-import", "--quiet"], stdin=stream, check=True)
    repo.git("switch", "loop/task")
    audit = repo.loop("audit", "main..loop/task", "--json")
    assert audit["problems"] == []
    assert audit["commits"] == 4
