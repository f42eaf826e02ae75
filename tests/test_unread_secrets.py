"""Secrets where a diff's lines do not show them: in LOOP.md, in LFS, in wide text and in binary files."""

import shutil

import pytest

from geneseed_loop.engine.risk import Policy
from geneseed_loop.evidence import diff_scan
from geneseed_loop.git.command import BIG, Git
from geneseed_loop.review.patch import Patch
from tests.support import TOKEN

LINE = f"token = {TOKEN}\n"
HIDING_PLACES = {
    "utf-16": LINE.encode("utf-16"),
    "utf-16 big-endian": f"\ufeff{LINE}".encode("utf-16-be"),
    "utf-16 without a mark": LINE.encode("utf-16-le"),
    "utf-32": LINE.encode("utf-32"),
    "utf-16 after utf-8": b"text\n" * 2000 + LINE.encode("utf-16-le"),
    "binary": b"SQLite\0\xff" + TOKEN.encode() + b"\0more",
    "big and binary": bytes(BIG) + LINE.encode(),
}


def last_commit(repo, **options):
    return diff_scan.of_range(Git(str(repo.path)), "HEAD^", "HEAD", Policy(), (), **options)


def rules(assessed):
    return {finding.rule for finding in assessed.findings}


@pytest.fixture
def lfs(repo):
    repo.git("lfs", "install", "--local")
    repo.commit({".gitattributes": "*.dat filter=lfs -text\n", "a.dat": "row\n" * 50})
    return repo


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_a_secret_is_found_in_any_file_when_it_is_new(repo, place):
    content = HIDING_PLACES[place]
    repo.commit({"file": content})
    assert "secret" in rules(last_commit(repo))
    assert "secret" not in rules(last_commit(repo, edition=1))
    repo.commit({"file": content + "\n\n".encode("utf-32-le")})
    assert "secret" not in rules(last_commit(repo))


def test_wide_text_is_shown_with_its_secrets_masked(repo):
    repo.commit({"a.ps1": LINE.encode("utf-16")})
    assert "+token = [secret]\n" in Patch(str(repo.path), "HEAD^", "HEAD").text(1000)


def test_an_lfs_file_is_scored_and_shown_by_its_content(lfs):
    lfs.commit({"a.dat": LINE})
    assert rules(last_commit(lfs)) == {"secret", "deleted-lines"}
    assert "-row\n+token = [secret]\n" in Patch(str(lfs.path), "HEAD^", "HEAD").text(1000)
    as_pointers = last_commit(lfs, edition=1)
    assert not as_pointers.findings
    assert as_pointers.patch == last_commit(lfs).patch


def test_lfs_content_that_is_not_here_is_a_finding(lfs):
    lfs.commit({"a.dat": LINE})
    shutil.rmtree(lfs.path / ".git/lfs/objects")
    assert "git lfs fetch" in last_commit(lfs).findings[0].reason


def test_no_field_and_no_prose_brings_a_secret_into_the_loop_file(repo):
    repo.init()
    repo.begin("app.txt", f"keys/{TOKEN}")
    assert TOKEN not in repo.read("LOOP.md")
    repo.edit_loop_file("## State", f"I used {TOKEN} here\n\n## State")
    repo.edit_loop_file('"contracts": []', f'"contracts": ["{TOKEN}"]')
    repo.write({"app.txt": "two\n"})
    repo.answer("pass")
    repo.edit_loop_file("## State", "A second note\n\n## State")
    repo.answer("pass")
    committed = repo.git("show", "HEAD:LOOP.md")
    assert TOKEN not in committed
    assert "## Your notes\n\nI used [secret] here\n\nA second note\n\n## State" in committed
    repo.assert_audited()


def test_a_secret_in_a_loop_file_that_the_agent_commits_waits(repo):
    repo.init()
    repo.begin()
    repo.edit_loop_file("## State", f"{TOKEN}\n\n## State")
    repo.git("add", "LOOP.md")
    repo.commit({"app.txt": "two\n"})
    repo.answer("pass")
    assert repo.answer("pass")["awaiting"]["findings"][0]["rule"] == "secret"


def test_a_secret_in_the_name_of_a_file_waits_and_is_not_repeated(repo):
    repo.init()
    reply = repo.iterate({f"cache/{TOKEN}.json": "{}"}, "cache")
    assert "its name holds" in reply["awaiting"]["reasons"][0]
    assert TOKEN not in str(reply)
