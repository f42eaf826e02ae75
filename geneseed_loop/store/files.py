"""The names of a loop's own files, in `<git directory>/loop/<slug>/`. `git/` keeps its index and lists there too."""

import os


class LoopFiles:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        home = folder
        # A rehearsal's logs are a link to the real loop's, with which it shares these.
        if os.path.islink(f"{folder}/logs"):
            home = os.path.dirname(os.readlink(f"{folder}/logs"))
        self.lock = f"{home}/lock"
        self.logs = f"{home}/logs"
        self.notes = f"{home}/notes.md"
        self.inbox = f"{home}/inbox.jsonl"  # what a person has sent without waiting for a turn
        self.ahead = f"{home}/ahead"  # the record of work that has gone ahead of a verdict
        self.guarded = f"{home}/guarded.json"  # the agents' own settings before a call, until they are compared
        # Each loop's own
        self.state = f"{folder}/state.json"
        self.open = f"{folder}/open"  # is there until the loop is closed, for those who cannot afford to read the state
        self.handed = f"{folder}/handed"  # the step that `next` last handed out; its time says when
        self.not_landed = f"{folder}/not-landed"  # ignored files of work ahead, where the worktree has its own
        self.verdicts = f"{folder}/verdicts.jsonl"  # how each wait was answered
        self.findings = f"{folder}/findings"  # in the archive: all those of each tree that was scored
        self.message = f"{folder}/message"
        self.damaged = f"{folder}/damaged-LOOP.md"
        self.reports = f"{folder}/reports"  # the only folder here that a check in the sandbox may write
        self.report = f"{self.reports}/junit.xml"  # or a folder of reports
        self.git_set_up = f"{folder}/git-set-up.json"  # git's hooks and settings, as last accepted
        self.scratch = f"{folder}/scratch"  # the root of a clean checkout, for as long as there is one
        self.tests = f"{folder}/tests"
        self.assessment = f"{folder}/assessment.json"  # the newest, with all that it rests on
        # Those of `loop run`
        self.runner_lock = f"{folder}/runner"
        self.agent_call = f"{folder}/agent"  # locked during a call, and there until its changes are taken in
        self.ledger = f"{folder}/ledger.jsonl"
        self.chosen_agent = f"{folder}/chosen-agent.json"
        self.rehearsal = f"{folder}/rehearsal"  # the root of the loop's copy, for as long as there is one

    def log(self, name: str) -> str:
        return f"{self.logs}/{name}"

    def read_only_policy(self, host: str) -> str:
        return f"{self.folder}/{host}-read-only.toml"

    def make_folders(self) -> None:
        os.makedirs(self.folder, mode=0o700, exist_ok=True)
        os.makedirs(self.logs, exist_ok=True)
        os.makedirs(self.tests, exist_ok=True)
