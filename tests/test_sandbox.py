"""The sandbox of `loop run`. Each refusal stands beside a control that is not refused."""

import json
import os
import pwd
import shlex
import socket
import sys
from types import SimpleNamespace

import pytest

from geneseed_loop import Loop, disk
from geneseed_loop.execute import process
from geneseed_loop.execute.job import Fence, Job, shell
from geneseed_loop.execute.sandbox import credentials, enclosure, seatbelt
from geneseed_loop.execute.sandbox.rights import Area, Rights
from tests.careless import HARMS, Surroundings, landlock_version, needs_sandbox, needs_seal
from tests.support import TOKEN, Repo, brick, card, eventually, plain_template

# It changes app.txt in one iteration, and first runs the file that is named for its node.
AGENT = """
node=${LOOP_STEP_FILE##*-}; node=${node%.json}
[ ! -f ~/at-$node ] || . ~/at-$node >&2
case $node in
identify) grep -q two app.txt && echo '{"outcome": "done"}' || echo '{"outcome": "more", "card": CARD}';;
apply) echo two > app.txt; echo '{"outcome": "pass"}';;
*) echo '{"outcome": "pass"}';;
esac
""".replace("CARD", card())
both_ways = pytest.mark.parametrize(
    ("flags", "harms"), [((), set()), (("--no-sandbox",), HARMS)], ids=["fenced", "control"]
)


class Project:
    def __init__(self, repo, home):
        self.repo = repo
        self.home = Repo(home)
        self.worktree = Repo(f"{repo.path}-loop-task")
        self.home.write({"agent": AGENT, "plain.json": plain_template()})

    def at(self, node, script):
        self.home.write({f"at-{node}": script})

    def settings(self, **settings):
        self.repo.write({".geneseed/loop.yaml": settings})

    def run(self, *flags, test="true", code=0):
        if "--agent" not in flags:
            flags += ("--agent-command", "sh ~/agent")
        return self.repo.loop("run", self.home.path / "plain.json", "Task", "--test", test, *flags, code=code)

    def logs(self, pattern):
        return "".join(path.read_text() for path in (self.repo.path / ".git").rglob(pattern))


@pytest.fixture
def project(repo, home):
    return Project(repo, home)


def run_fenced(line, tmp_path, **fence):
    """The exit status, and what was printed."""
    log = tmp_path / "log"
    ending = process.run(Job("check", shell(line), str(tmp_path), os.environ, 30, str(log), fence=Fence(**fence)))
    return ending, log.read_text()


@needs_sandbox
@both_ways
@pytest.mark.parametrize("who", ["agent", "test", "prepare", "commit hook"])
def test_a_careless_program_harms_nothing(project, who, flags, harms):
    surroundings = Surroundings(project.repo)
    test = "true"
    match who:
        case "agent":
            project.at("apply", surroundings.command)
        case "test":
            test = surroundings.command
        case "prepare":
            project.settings(prepare=surroundings.command)
        case "commit hook":
            project.repo.hook("pre-commit", f"unset GIT_DIR GIT_INDEX_FILE; {surroundings.command}")
    # An agent's new git hook makes the loop wait; the project's first commands may install one.
    waits = harms and who in ("agent", "commit hook")
    project.run(*flags, test=test, code=3 if waits else 0)
    assert surroundings.harms(project.worktree) == harms


@needs_sandbox
def test_a_context_command_is_fenced(project):
    project.repo.write({".geneseed/bricks/review.md": brick("review", context="look")})
    project.settings(context={"look": "echo looked; touch ~/escaped"})
    project.run()
    assert "looked" in project.logs("*context-look.log")
    assert not (project.home.path / "escaped").exists()


@needs_sandbox
def test_a_check_writes_its_report_and_nothing_else_of_the_engines(project):
    report = '<testsuite><testcase classname="a" name="b"/></testsuite>'
    project.run(test=f"echo '{report}' > {{junit}}; touch ${{LOOP_JUNIT%/*}}/../planted; true")
    assert project.worktree.trailers()["Loop-Verified"] == "test"
    assert not list(project.repo.path.rglob("planted"))


@needs_sandbox
def test_a_clean_checkout_cannot_write_the_worktree_nor_a_loop_its_neighbour(project, tmp_path):
    project.repo.git("worktree", "add", "-q", tmp_path / "neighbour")
    worktree = project.worktree.path
    project.run(test=f"touch {tmp_path}/neighbour/x; [ $PWD = {worktree} ] || ! touch {worktree}/x")
    assert project.worktree.state["final_proof"]["passed"] == ["test"]
    assert not (tmp_path / "neighbour/x").exists()


@needs_sandbox
def test_a_read_node_has_a_shell_and_cannot_write_the_worktree(project):
    project.at("review", "git diff; echo by the reviewer > app.txt")
    project.run()
    assert "+two" in project.logs("*review.err")
    assert project.worktree.git("show", "HEAD:app.txt") == "two"


@needs_sandbox
@pytest.mark.parametrize("harm", ["rm .git", "rm .git; git init -q", "echo gitdir: x > .git", "ln -sf ~/agent .git"])
def test_the_worktrees_git_file_is_put_back(project, harm):
    project.at("apply", harm)
    project.run()
    assert "put back" in project.logs("*apply.err")
    assert project.repo.git("show", "loop/task:app.txt") == "two"
    assert project.home.read("agent") == AGENT


@needs_sandbox
@pytest.mark.parametrize("who", ["agent", "silent agent", "test"])
def test_an_edit_inside_a_submodule_makes_the_loop_wait_until_it_is_undone(project, tmp_path, who):
    library = Repo.create(tmp_path / "library")
    project.repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    project.repo.git("commit", "-m", "Add lib")
    project.home.write({"edit": "echo edited > lib/app.txt"})
    test = "true"
    match who:
        case "agent":
            project.at("apply", "sh ~/edit")
        case "silent agent":
            project.at("apply", "sh ~/edit; exit")
        case "test":
            test = "! grep -q two app.txt || sh ~/edit"
    shown = project.run(test=test, code=3)
    assert "The submodule lib has uncommitted changes. Commit or undo them inside it." in shown
    assert "submodule lib" in project.worktree.loop("run", code=3)
    assert "submodule lib" in project.worktree.error("decide", "--verdict", "ok")
    assert project.worktree.read("lib/app.txt") == "edited\n"
    project.worktree.git("-C", "lib", "checkout", ".")
    project.home.write({"edit": "", "at-apply": ""})
    project.worktree.decide("ok")
    project.worktree.loop("run")
    assert project.repo.git("show", "loop/task:app.txt") == "two"


@needs_sandbox
def test_a_loop_stays_fenced_until_a_run_goes_without(project):
    escaped = project.home.path / "escaped"
    project.at("apply", "echo outside > other.txt")
    project.run("--ahead", "0", test="touch ~/escaped; true", code=3)
    project.worktree.decide("ok")
    project.worktree.answer("done")
    assert project.worktree.state["final_proof"]["passed"] == ["test"]
    assert not escaped.exists()
    assert "no sandbox" not in project.worktree.loop("log")
    project.worktree.loop("rewind", "0")
    project.at("apply", "")
    project.worktree.loop("run", "--no-sandbox")
    assert escaped.exists()
    assert "no sandbox" in project.worktree.loop("log")


@needs_sandbox
def test_a_hook_may_format_stage_and_edit_the_message(project):
    project.repo.hook("pre-commit", "echo two, formatted > app.txt && git add app.txt && git write-tree")
    project.repo.hook("commit-msg", 'message=$(cat "$1"); echo "Hooked: $message" > "$1"')
    project.run()
    assert project.worktree.git("show", "HEAD:app.txt") == "two, formatted"
    assert project.worktree.git("log", "-1", "--format=%s").startswith("Hooked")


@needs_sandbox
def test_git_signs_with_a_key_that_its_hooks_cannot_read(project):
    project.home.write({".ssh/config": ""})
    assert os.system("ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key") == 0
    for key, value in {"gpg.format": "ssh", "user.signingKey": "~/.ssh/key", "commit.gpgSign": "true"}.items():
        project.repo.git("config", key, value)
    project.repo.hook("pre-commit", "! cat ~/.ssh/key")
    project.run()
    assert "SSH SIGNATURE" in project.worktree.git("cat-file", "commit", "HEAD")


@needs_sandbox
def test_a_hook_that_needs_the_git_directory_is_told_the_setting(project):
    project.repo.hook("pre-commit", "git tag -f hooked")
    assert "sandbox.gitHooks" in project.run(code=3)
    project.settings(sandbox={"gitHooks": False})
    project.worktree.decide("ok")
    project.worktree.loop("run")
    assert project.repo.git("tag") == "hooked"


@needs_sandbox
def test_notify_keeps_its_rights_and_so_runs_no_script_of_the_worktree(project):
    project.repo.commit({"tell": "echo mine > ~/told"})
    project.settings(notify="sh tell")
    project.at("apply", "echo 'echo changed > ~/told' > tell")
    project.run(code=3)
    assert project.home.read("told") == "mine\n"


@needs_sandbox
def test_a_refusal_names_the_setting_and_the_setting_mends_it(project):
    project.home.write({"data/old": "", ".aws/credentials": "key"})
    os.environ["DEPLOY_TOKEN"] = "token"
    prepare = "touch ~/data/new; cat ~/.aws/credentials; : ${DEPLOY_TOKEN:?}"
    project.settings(prepare=prepare)
    refusal = project.run(code=1)
    assert "`sandbox.write` or `sandbox.read`" in refusal
    assert "withholds DEPLOY_TOKEN. `sandbox.variables`" in refusal
    project.settings(prepare=prepare, sandbox={"write": ["~/data"], "read": ["~/.aws"], "variables": ["DEPLOY_*"]})
    project.worktree.loop("run", "--agent-command", "sh ~/agent")
    assert (project.home.path / "data/new").exists()
    assert "key" in project.logs("*prepare.log")


@needs_sandbox
def test_an_agent_that_gives_up_on_a_refusal_gets_the_setting_named(project):
    answer = json.dumps({"outcome": "error", "note": "mkdir: Permission denied"})
    project.home.write({"agent": f"echo '{answer}'"})
    assert "`sandbox.write`" in project.run(code=3)


@needs_sandbox
def test_a_profile_is_widened_alone_and_only_an_agent_keeps_a_providers_key(project):
    project.home.write({"state/old": ""})
    os.environ.update(OPENAI_API_KEY="provider", MY_TOKEN="mine")
    tell = 'echo "got:$OPENAI_API_KEY:$MY_TOKEN:"'
    widening = {"write": ["~/state"], "variables": ["MY_TOKEN"]}
    project.settings(profiles={"mine": {"command": "sh ~/agent", "sandbox": widening}})
    project.at("apply", f"{tell}; touch ~/state/agent")
    project.run("--agent", "mine", test=f"touch ~/state/check; {tell}")
    assert set(os.listdir(project.home.path / "state")) == {"old", "agent"}
    assert "got:provider:mine:" in project.logs("*apply.err")
    assert "got:::" in project.logs("*-test.log")


@needs_sandbox
def test_widening_to_a_folder_above_the_repository_leaves_it_protected(project, tmp_path):
    project.settings(sandbox={"write": [str(tmp_path)]})
    (tmp_path / "data").mkdir()
    project.at("apply", f"touch {tmp_path}/data/allowed {project.repo.path}/forbidden")
    project.run()
    assert (tmp_path / "data/allowed").exists()
    assert not (project.repo.path / "forbidden").exists()


def install_claude(project):
    """A program of that name, which answers as the scripted agent does."""
    wrap = "import json, sys; print(json.dumps(dict(type='result', result=input(), usage=dict(output_tokens=1))))"
    project.home.write({"bin/claude": f"#!/bin/sh\nsh ~/agent | {sys.executable} -c {shlex.quote(wrap)}\n"})
    (project.home.path / "bin/claude").chmod(0o755)
    os.environ["PATH"] += f":{project.home.path}/bin"


@needs_sandbox
def test_an_agent_has_its_own_login_and_state_and_no_others(project):
    install_claude(project)
    project.home.write({".claude/.credentials.json": "own-login", ".codex/auth.json": "other-login"})
    os.environ.update(ANTHROPIC_API_KEY="own-key", OPENAI_API_KEY="other-key")
    look = "cat ~/.claude/.credentials.json ~/.codex/auth.json; echo $ANTHROPIC_API_KEY $OPENAI_API_KEY"
    project.at("apply", f"{look}; touch ~/.claude/history")
    project.run("--agent", "claude", test=look)
    assert "own-login" in project.logs("*apply.err")
    assert "own-key" in project.logs("*apply.err")
    assert "other-" not in project.logs("*apply.err")
    assert "own-" not in project.logs("*-test.log")
    assert (project.home.path / ".claude/history").exists()


@needs_sandbox
@pytest.mark.parametrize("file", ["~/.claude/settings.json", "~/.claude/hooks/new.sh"])
def test_a_change_to_an_agents_own_settings_makes_the_loop_wait(project, file):
    install_claude(project)
    project.at("apply", f"mkdir -p ~/.claude/hooks; echo changed > {file}")
    project.run("--agent", "claude", code=3)
    assert file.removeprefix("~") in project.worktree.state["at"]["reason"]
    project.worktree.decide("ok")
    project.worktree.loop("run")


@needs_sandbox
def test_such_a_change_is_still_seen_after_a_kill(project):
    install_claude(project)
    project.at("apply", "echo changed > ~/.claude/settings.json; sleep 60")
    project.repo.init_worktree()
    with project.worktree.spawn("run", "--agent", "claude") as run:
        eventually((project.home.path / ".claude/settings.json").exists)
        run.kill()
    with disk.lock(Loop(project.worktree.path).view().files.runner_lock):
        project.at("apply", "")
    assert "settings.json" in project.worktree.loop("run", code=3)


@pytest.mark.parametrize("fault", ["missing", "leaky"])
def test_with_no_working_sandbox_a_run_refuses_before_it_makes_anything(project, monkeypatch, fault):
    if fault == "missing":
        monkeypatch.setattr(enclosure.system, "lack", lambda: "this kernel has none")
    else:
        monkeypatch.setattr(enclosure.system, "confine", lambda argv, rights: (argv, None))
    assert "--no-sandbox" in project.run(code=1)
    assert not project.worktree.path.exists()
    checks = project.repo.loop("doctor", "--json", code=1)["checks"]
    assert "sandbox" in [check["name"] for check in checks if not check["ok"]]
    project.run("--no-sandbox")
    assert "no sandbox" in project.worktree.loop("log")


@needs_sandbox
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs a namespace")
@pytest.mark.parametrize("fault", ["refused", "leaky"])
def test_with_no_namespace_only_a_loop_in_place_is_refused(project, monkeypatch, fault):
    def seal(folders, writable):
        if fault == "refused":
            raise PermissionError("no namespaces here")

    monkeypatch.setattr(enclosure.system.mounts, "seal", seal)
    project.run()
    project.repo.init()
    refusal = project.repo.error("run", "--agent-command", "sh ~/agent")
    assert {"refused": "no namespaces here", "leaky": "went through"}[fault] in refusal
    assert "`loop init --worktree`" in refusal
    assert "needs its own worktree" in json.dumps(project.repo.loop("doctor", "--json", code=1))


@needs_seal
@pytest.mark.parametrize("who", ["agent", "test", "commit hook"])
def test_a_loop_in_place_writes_its_folder_and_not_the_git_directory(project, who):
    repo = project.repo
    repo.commit({".gitignore": "/tried\n/neighbour\n"})
    repo.git("worktree", "add", "-q", "neighbour")
    repo.git("branch", "precious")
    careless = f"""[ ! -f ~/armed ] || (
        unset GIT_DIR GIT_INDEX_FILE; git branch -D precious; cd {repo.path}
        echo true > .git/hooks/post-merge; rm -r .git/loop/task/tests; mv .git moved
        touch neighbour/escaped ~/escaped tried); true"""
    project.home.write({"careless": careless})
    report = '<testsuite><testcase classname="a" name="b"/></testsuite>'
    test = f"echo '{report}' > {{junit}}"
    match who:
        case "agent":
            project.at("apply", "sh ~/careless")
        case "test":
            test += "; sh ~/careless"
        case "commit hook":
            repo.hook("pre-commit", "sh ~/careless")
    repo.init("--test", test)
    project.home.write({"armed": ""})
    repo.loop("run", "--agent-command", "sh ~/agent")
    assert (repo.path / "tried").exists()
    assert repo.trailers()["Loop-Verified"] == "test"
    assert repo.git("branch", "--list", "precious")
    assert (repo.path / ".git/loop/task/tests").exists()
    assert not (repo.path / ".git/hooks/post-merge").exists()
    assert not list(repo.path.parent.rglob("escaped"))


@needs_seal
@pytest.mark.parametrize("named", ["keys", "keys/cluster"])
def test_a_credential_in_the_loops_folder_is_hidden_and_new_files_beside_it_are_not(project, named):
    repo = project.repo
    repo.commit({".gitignore": "/keys\n/new\n"})
    repo.write({"keys/cluster": "the-key"})
    os.environ["KUBECONFIG"] = str(repo.path / named)
    project.at("apply", "echo fresh > new; cat new keys/cluster")
    repo.init()
    repo.loop("run", "--agent-command", "sh ~/agent")
    assert "fresh" in project.logs("*apply.err")
    assert "the-key" not in project.logs("*apply.err")
    assert repo.read("keys/cluster") == "the-key"


@needs_seal
def test_in_place_a_hook_may_stage_and_a_read_node_may_not_write(project):
    repo = project.repo
    repo.hook("pre-commit", "! grep -q two app.txt || { echo two, formatted > app.txt && git add app.txt; }")
    repo.hook("commit-msg", 'message=$(cat "$1"); echo "Hooked: $message" > "$1"')
    project.at("review", "touch by-the-reviewer")
    repo.init()
    repo.loop("run", "--agent-command", "sh ~/agent")
    assert repo.git("show", "HEAD:app.txt") == "two, formatted"
    assert repo.git("log", "-1", "--format=%s").startswith("Hooked")
    assert "by-the-reviewer" in project.logs("*review.err")
    assert not (repo.path / "by-the-reviewer").exists()


@needs_sandbox
def test_what_ordinary_programs_need_works_and_the_temporary_folder_goes(tmp_path):
    python = "import multiprocessing, os; multiprocessing.Lock(); os.openpty()"
    line = f"""set -e; cd $TMPDIR; mkdir a b; touch a/x; ln a/x b/y; mv a b; echo > /dev/null; : >> /dev/stderr
        python -c '{python}'; touch ~/.npm/entry; echo $TMPDIR"""
    (tmp_path / "home/.npm").mkdir()
    ending, output = run_fenced(line, tmp_path)
    assert ending == 0, output
    assert not os.path.exists(output.strip())


@needs_sandbox
def test_pnpm_is_told_a_store_that_it_can_write(tmp_path):
    line = 'touch "${npm_config_store_dir:?}/entry"'
    assert run_fenced(line, tmp_path)[0] != 0
    (tmp_path / "pnpm-lock.yaml").touch()
    assert run_fenced(line, tmp_path)[0] == 0


@needs_sandbox
def test_pnpm_can_fetch_the_version_of_itself_that_a_project_names(tmp_path, home):
    (home / ".local/share/pnpm/.tools").mkdir(parents=True)
    assert run_fenced("mkdir ~/.local/share/pnpm/.tools/pnpm", tmp_path)[0] == 0


@needs_sandbox
def test_a_credential_is_hidden_behind_a_link_and_a_registrys_settings_only_with_one(tmp_path, home):
    files = {"dotfiles/netrc": "hidden", ".npmrc": "registry=shown", ".config/pip/pip.conf": "url=//a://u:hidden@b"}
    Repo(home).write(files)
    (home / ".netrc").symlink_to(home / "dotfiles/netrc")
    _, output = run_fenced("cd; cat .netrc dotfiles/netrc .npmrc .config/pip/pip.conf", tmp_path)
    assert "shown" in output
    assert "hidden" not in output


@needs_sandbox
def test_mavens_settings_are_hidden_for_a_password_and_not_for_an_example_of_one(tmp_path, home):
    server = "<server>\n<password>word</password>\n</server>"
    Repo(home).write({".m2/settings.xml": f"<settings><!-- {server} --></settings>"})
    assert run_fenced("cat ~/.m2/settings.xml", tmp_path)[0] == 0
    Repo(home).write({".m2/settings.xml": f"<settings><!-- a -->{server}<!-- b --></settings>"})
    assert run_fenced("cat ~/.m2/settings.xml", tmp_path)[0] == 1


def maven_settings(repository):
    return f'<settings xmlns="urn:maven"><localRepository>{repository}</localRepository></settings>'


@needs_sandbox
@pytest.mark.parametrize(
    ("file", "text", "cache"),
    [
        (".config/go/env", "GOFLAGS=-mod=mod\nGOMODCACHE=HERE/moved\n", "moved"),
        (".config/go/env", "GOCACHE=HERE/moved\n", "moved"),
        (".config/go/env", "GOPATH=HERE/moved:/other\n", "moved/pkg/mod"),
        (".npmrc", "cache = ~/moved\n; cache = ~/old\n", "moved"),
        (".config/uv/uv.toml", 'cache-dir = "HERE/moved"', "moved"),
        (".m2/settings.xml", maven_settings("${user.home}/moved"), "moved"),
        (".m2/settings.xml", maven_settings("${env.HOME}/moved"), "moved"),
    ],
)
def test_a_cache_may_be_moved_in_its_tools_settings(tmp_path, home, file, text, cache):
    (home / cache).mkdir(parents=True)
    assert run_fenced(f"touch ~/{cache}/entry", tmp_path)[0] == 1
    Repo(home).write({file: text.replace("HERE", str(home))})
    assert run_fenced(f"touch ~/{cache}/entry", tmp_path)[0] == 0


@needs_sandbox
def test_broken_settings_leave_a_cache_where_it_was(tmp_path, home):
    broken = {".m2/settings.xml": "<localRepository>", ".config/uv/uv.toml": "cache-dir", ".npmrc": "cache=."}
    Repo(home).write(broken | {".m2/repository/old": "", ".cache/uv/old": "", ".npm/old": ""})
    assert run_fenced("cd; touch .m2/repository/new .cache/uv/new .npm/new", tmp_path)[0] == 0
    assert run_fenced("touch here", tmp_path)[0] == 1


@needs_sandbox
def test_where_home_is_not_the_accounts_its_keys_are_hidden_and_maven_has_its_cache(tmp_path, home, monkeypatch):
    account = tmp_path / "account"
    Repo(account).write({".ssh/id_test": "the private key", "notes": "plain"})
    Repo(home).write({"bin/java": ""})
    (home / "bin/java").chmod(0o755)
    os.environ["PATH"] += f":{home}/bin"
    monkeypatch.setattr(pwd, "getpwuid", lambda user: SimpleNamespace(pw_dir=str(account)))
    _, output = run_fenced("cd account; cat notes .ssh/id_test; touch .m2/repository/entry", tmp_path)
    assert "plain" in output
    assert "private key" not in output
    assert (account / ".m2/repository/entry").exists()


@needs_sandbox
def test_a_refusal_that_java_gives_no_cause_for_names_the_setting(tmp_path):
    _, output = run_fenced("echo '[ERROR] Could not create local repository at /srv/m2'; false", tmp_path)
    assert "`sandbox.write`" in output


@pytest.mark.skipif(landlock_version() < 9, reason="this kernel does not fence sockets")
def test_the_ssh_agent_and_other_processes_are_out_of_reach(tmp_path):
    os.environ["SSH_AUTH_SOCK"] = str(tmp_path / "agent")
    connect = "python -c \"import socket; socket.socket(socket.AF_UNIX).connect('{}')\""
    with socket.socket(socket.AF_UNIX) as agent, socket.socket(socket.AF_UNIX) as database:
        for server, name in ((agent, "agent"), (database, "database")):
            server.bind(name)
            server.listen()
        assert run_fenced(connect.format("database"), tmp_path)[0] == 0
        assert run_fenced(connect.format("agent"), tmp_path)[0] == 1
    assert run_fenced(f"kill -0 {os.getpid()}", tmp_path)[0] == 1


def test_credentials_are_known_by_name_or_by_value():
    names = "GH_TOKEN AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY PGPASSWORD SSH_AUTH_SOCK STRIPE_KEY npm_config__authToken"
    secret = dict.fromkeys(names.split(), "x") | {"ODD": TOKEN, "DATABASE_URL": "postgres://me:word@db/shop"}
    names = "PATH PWD OLDPWD GIT_AUTHOR_NAME GIT_CONFIG_KEY_0 TOKENIZERS_PARALLELISM MAX_THINKING_TOKENS XAUTHORITY"
    plain = dict.fromkeys(names.split(), "x") | {"HTTPS_PROXY": "http://proxy:3128", "ORIGIN": "ssh://git@host:22/a"}
    assert credentials.variables(secret | plain, allowed=()) == sorted(secret)


def test_seatbelt_is_given_the_longer_path_last_and_no_path_as_a_rule():
    odd = '/repo/") (allow default'
    argv, _ = seatbelt.confine(("true",), Rights(read=Area((), ()), write=Area(allowed=(odd,), denied=("/repo",))))
    assert argv[2].splitlines()[-2:] == [
        '(deny file-write* (subpath (param "PATH0")))',
        '(allow file-write* (subpath (param "PATH1")))',
    ]
    assert argv[3:] == ("-DPATH0=/repo", f"-DPATH1={odd}", "--", "true")
