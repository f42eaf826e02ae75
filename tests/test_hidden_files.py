"""Neither an ignore rule nor an index flag keeps work out of a score or a commit."""

import pytest

from geneseed_loop.evidence.scene import Scene
from geneseed_loop.git.locate import checkout_at
from geneseed_loop.store.store import Store

FLAGS = ["--assume-unchanged", "--skip-worktree"]


def worktree_of(repo):
    store = Store(checkout_at(str(repo.path)))
    store.load()
    return Scene(store).worktree


def reasons(reply):
    return " ".join(reply["awaiting"]["reasons"])


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude", "../home/.config/git/ignore"])
def test_a_named_file_is_committed_whatever_ignores_it(repo, rules):
    repo.write({rules: "lib/\n"})
    repo.init()
    repo.iterate({"lib/a.txt": "a\n", "lib/built.txt": "b\n", "htmlcov/b.txt": "b\n"}, "lib/a.txt", "htmlcov/b.txt")
    assert repo.committed_files() == {"LOOP.md", "lib/a.txt", "htmlcov/b.txt"}
    repo.assert_audited()


def test_a_named_credentials_file_waits_and_is_set_aside(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.init()
    assert "credentials file" in reasons(repo.iterate({".env": "A=1\n"}))
    repo.decide("no")
    assert not (repo.path / ".env").exists()


def test_a_users_ignored_file_is_not_committed_unasked(repo):
    repo.commit({".gitignore": "local.ini\n"})
    repo.write({"local.ini": "mine\n"})
    repo.init()
    assert "ignored before the loop" in reasons(repo.iterate({"local.ini": "mine\nmore\n"}))
    repo.decide("no")
    assert repo.read("local.ini") == "mine\n"


@pytest.mark.parametrize("entry", ["src/lib", "src/lib/*.txt", "src/**/*.txt"])
def test_a_card_that_aims_at_an_ignored_folder_waits(repo, entry):
    repo.commit({".gitignore": "lib/\n"})
    repo.init()
    reply = repo.iterate({"app.txt": "two\n", "src/lib/a.txt": "a\n"}, "app.txt", entry)
    assert "src/lib/a.txt: the card covers it" in reasons(reply)


def test_work_that_is_all_ignored_is_told_of_and_can_then_be_named(repo):
    repo.commit({".gitignore": "gen/\n"})
    repo.init()
    reply = repo.iterate({"gen/x.txt": "x\n"}, "gen/")
    assert "no commit holds gen/x.txt" in "".join(reply["notes"])
    assert "no commit holds gen/x.txt" in repo.loop("log", "--format", "markdown")
    repo.iterate({}, "gen/x.txt")
    assert repo.committed_files() == {"LOOP.md", "gen/x.txt"}


def test_a_build_inside_a_cards_folder_is_not_swept_in(repo):
    repo.commit({".gitignore": "dist/\n"})
    repo.init()
    repo.iterate({"src/a.txt": "a\n", "src/dist/a.txt": "built\n"}, "src")
    assert repo.committed_files() == {"LOOP.md", "src/a.txt"}


def test_hidden_holds_what_was_written_by_hand_since_the_last_commit(repo):
    repo.commit({".gitignore": "lib/\n"})
    repo.write({"lib/old.txt": "old\n", "notes.txt": "mine\n"})
    repo.init("--test", "sleep 0.05; touch lib/by-check.txt")
    repo.begin()
    repo.write({"app.txt": "two\n", "lib/new.txt": "new\n", "lib/__pycache__/a.pyc": "x"})
    repo.answer("pass")
    assert worktree_of(repo).snapshot().hidden == ["lib/new.txt"]
    repo.answer("pass")
    assert worktree_of(repo).snapshot().hidden == []


def test_what_is_never_to_be_committed_stays_out(repo):
    repo.init()
    repo.write({"local.ini": "copied\n", "certs/a.txt": "copied\n"})
    worktree_of(repo).left_out.never_commit(["local.ini", "certs/"])
    repo.begin("app.txt", "local.ini", "certs")
    repo.write({"app.txt": "two\n", "local.ini": "edited\n"})
    repo.git("add", "-f", "local.ini", "certs")
    repo.answer("pass")
    assert "local.ini: the card covers it" in reasons(repo.answer("pass"))
    repo.decide("ok")
    assert repo.committed_files() == {"LOOP.md", "app.txt"}
    assert repo.read("local.ini") == "edited\n"


@pytest.mark.parametrize("content", ["hidden\n", None])
@pytest.mark.parametrize("flag", FLAGS)
def test_a_change_behind_an_index_flag_is_scored_and_committed(repo, flag, content):
    repo.init()
    repo.begin()
    repo.git("update-index", flag, "other.txt")
    repo.write({"app.txt": "two\n", "other.txt": content})
    repo.answer("pass")
    assert "other.txt" in reasons(repo.answer("pass"))
    repo.decide("ok")
    assert repo.committed_files() == {"LOOP.md", "app.txt", "other.txt"}


@pytest.mark.parametrize("setting", ["core.ignoreStat", "core.fsmonitor"])
def test_a_setting_that_keeps_git_from_looking_hides_nothing(repo, setting):
    repo.hook("sees-nothing", r"printf 'token\0'")
    values = {"core.ignoreStat": "true", "core.fsmonitor": ".git/hooks/sees-nothing"}
    repo.git("config", setting, values[setting])
    repo.commit({"app.txt": "first\n"})
    repo.git("status")
    repo.init()
    for content in ("second\n", "the third\n"):
        repo.iterate({"app.txt": content})
        assert repo.git("show", "HEAD:app.txt") == content.strip()
        repo.git("status")


@pytest.mark.parametrize("flag", FLAGS)
def test_a_users_flagged_edit_stays_out_and_comes_back(repo, flag):
    repo.git("update-index", flag, "other.txt")
    repo.write({"other.txt": "mine\n"})
    repo.init()
    repo.iterate()
    assert repo.committed_files() == {"LOOP.md", "app.txt"}
    assert "your own edit" in reasons(repo.iterate({"other.txt": "mine\nthe agent's\n"}))
    repo.decide("no")
    assert repo.read("other.txt") == "mine\n"
    repo.iterate()
    assert repo.committed_files() == {"LOOP.md", "app.txt"}
    assert repo.git("status", "--porcelain") == ""
