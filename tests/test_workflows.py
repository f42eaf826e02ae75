"""The example workflows, replayed step by step (`make test-tools`)."""

import gzip
import sys

import pytest

from tests.actions import Hub, workflow
from tests.backlogs import Backlog, task
from tests.shipping import REVIEW, finish, ship
from tests.support import TOKEN, plain_template

pytestmark = pytest.mark.tools
RUN = workflow("run.yml")
CHECK = workflow("check.yml")


@pytest.fixture
def backlog(repo):
    """Its tests pass only after `prepare`, which also installs a hook that must not run with the token."""
    backlog = Backlog(repo)
    backlog.file = repo.path / "tasks.yaml"
    settings = {
        "prepare": 'touch installed; cp hook "$(git rev-parse --git-path hooks)/pre-push"',
        "checks": {"test": "test -e installed"},
        "agent": "scripted",
        "profiles": {"scripted": {"command": f"{sys.executable} -S {backlog.folder}/agent.py"}},
    }
    repo.write({"hook": "#!/bin/sh\nexit 1\n"})
    (repo.path / "hook").chmod(0o755)
    repo.commit({".geneseed/loop.yaml": settings, "plain.json": plain_template(), ".gitignore": "installed\n"})
    return backlog


@pytest.fixture
def hub(tmp_path, repo):
    hub = Hub(tmp_path / "hub", repo.add_remote())
    hub.secrets["LOOP_ARTIFACT_KEY"] = "dummy"
    return hub


def publish(backlog, *tasks):
    backlog.write(*tasks)
    backlog.repo.git("add", "-A")
    backlog.repo.git("commit", "-m", "Plan")
    backlog.repo.git("push", "origin", "main")


def assert_passed(jobs, *names):
    assert list(jobs) == list(names)
    for job in jobs.values():
        assert not job.failed, job.log


def branches(hub):
    return hub.remote.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def pull_request(tip, source):
    return {"pull_request": {"head": {"sha": tip, "repo": source}}}


def test_tasks_are_worked_in_order_until_all_are_done(backlog, repo, hub, tmp_path):
    trap = tmp_path / "trap"
    requirement = f"""$(touch {trap}) `touch {trap}` '; touch {trap} #"; touch {trap}\n${{{{ github.token }}}}"""
    repo.write({".gitattributes": "a.txt filter=lfs -text\n"})
    backlog.script("""
        assert "GH_TOKEN" not in os.environ and "LOOP_ARTIFACT_KEY" not in os.environ
        if name == "b":
            assert pathlib.Path("a.txt").read_text() == "app long other\\n"
    """)
    publish(backlog, task("a", requirement), task("b", after=["a"]))

    assert_passed(hub.start(RUN), "plan", "a")
    assert "gh workflow run loop run" in hub.noted()
    assert hub.remote.trailers("review/a")["Loop-Verified"] == "test"
    assert "git-lfs" in hub.remote.git("show", "review/a:a.txt")
    assert not trap.exists()

    assert_passed(hub.start(RUN), "plan", "b")
    assert hub.remote.git("show", "review/b:b.txt") == "a app long other"
    assert not hub.artifacts(2).exists()

    hub.remote.git("branch", "-D", "loop/a", "review/a")
    assert_passed(hub.start(RUN), "plan")

    own = pull_request(hub.remote.git("rev-parse", "review/b"), {"full_name": "owner/project"})
    jobs = hub.start(CHECK, event=own)
    assert_passed(jobs, "check")
    assert "for 2 loop commits" in jobs["check"].log


def test_a_wait_fails_the_job_and_its_verdict_goes_on(backlog, hub, tmp_path):
    backlog.script(f"print('{TOKEN}', file=sys.stderr)")
    publish(backlog, task("a", "It blocks"), task("b", after=["a"]))

    job = hub.start(RUN)["a"]
    assert job.failed == {"Work": 3}
    assert "other.txt" in job.summary
    assert TOKEN not in job.log + job.summary
    assert branches(hub) == ["main"]
    assert "gh workflow run" not in hub.noted()
    [artifact] = hub.artifacts(1).glob("a/*")
    assert TOKEN.encode() not in artifact.read_bytes()
    with pytest.raises(gzip.BadGzipFile):
        gzip.decompress(artifact.read_bytes())

    assert_passed(hub.start(RUN), "plan")

    note = f"$(touch {tmp_path}/trap)"
    assert_passed(hub.start(RUN, actor="judge", task="a", run="1", verdict="ok", note=note), "plan", "a")
    assert hub.remote.trailers("review/a")["Loop-Approved"] == "judge via script"
    assert [call["node"] for call in backlog.calls("a")].count("apply") == 1
    assert not (tmp_path / "trap").exists()


def test_a_kill_fails_the_job_and_loses_nothing(backlog, hub):
    backlog.script(f"""
        if node == "review":
            os.kill(int(open("{hub.pid_file}").read()), 9)
            until(lambda: False)
    """)
    publish(backlog, task("a"))
    assert hub.start(RUN)["a"].failed == {"Work": 137}
    assert branches(hub) == ["main"]

    backlog.script()
    assert_passed(hub.start(RUN, task="a", run="1"), "plan", "a")
    assert hub.remote.git("show", "review/a:a.txt") == "app long other"
    assert [call["node"] for call in backlog.calls("a")].count("apply") == 1


def test_what_cannot_work_is_refused_before_any_job_works(backlog, repo, hub):
    def refusal(**inputs):
        jobs = hub.start(RUN, **inputs)
        assert list(jobs) == ["plan"]
        assert jobs["plan"].failed
        return jobs["plan"].log

    publish(backlog, task("a"), task("a"))
    assert "tasks.yaml:3: tasks[1].name: an earlier task is named `a` too" in refusal()
    publish(backlog, task("a"))
    repo.git("push", "origin", "main:refs/heads/loop/a")
    assert "The name is taken" in refusal()
    assert "give the name of the task" in refusal(verdict="ok")
    assert "give the id of its last run" in refusal(task="a")
    hub.secrets.clear()
    assert "Set this repository secret" in refusal()


def test_a_review_branch_from_a_fork_is_audited(repo, hub):
    repo.git("push", "origin", "main")
    repo.init()
    repo.iterate()
    finish(repo)
    ship(repo)
    # With the pull request's commit, and without the loop's branch.
    repo.git("push", "origin", f"{REVIEW}:refs/heads/pull")
    fork = {"full_name": "other/project", "clone_url": str(repo.path)}
    jobs = hub.start(CHECK, event=pull_request(repo.git("rev-parse", REVIEW), fork))
    assert_passed(jobs, "check")
    assert "1 shipped commit for 1 loop commit" in jobs["check"].log
    assert "pipx install git+https://" in hub.noted()


@pytest.mark.parametrize("flow", [RUN, CHECK], ids=["run", "check"])
def test_no_text_is_pasted_into_a_script(flow):
    scripts = [step.get("run", "") for job in flow["jobs"].values() for step in job["steps"]]
    assert "${{" not in "".join(scripts)
