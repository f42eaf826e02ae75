"""`guardrail`: the files that keep watch over an agent."""

from collections.abc import Iterator

from geneseed_loop.engine.globs import PathSet
from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change
from geneseed_loop.signals.rule import Rule

KINDS = {
    "the loop's own configuration": "**/.geneseed",
    "CI configuration": """.github/workflows .github/actions .gitlab-ci.yml .gitlab/ci .circleci .buildkite .ci
        .travis.yml azure-pipelines.yml Jenkinsfile bitbucket-pipelines.yml .drone.yml .woodpecker .woodpecker.yml
        appveyor.yml .appveyor.yml .forgejo/workflows .gitea/workflows""",
    "git hook configuration": """.pre-commit-config.yaml .pre-commit-config.yml .husky .githooks lefthook.yml
        .lefthook.yml lefthook.yaml .lintstagedrc .lintstagedrc.json lint-staged.config.js .overcommit.yml""",
    "an agent's settings": """**/.claude **/.codex **/.gemini **/.opencode **/.pi **/.agents **/.cursor .mcp.json
        opencode.json opencode.jsonc .cursorrules **/CLAUDE.md **/AGENTS.md **/GEMINI.md
        .github/copilot-instructions.md""",
    "who must review": "**/CODEOWNERS",
    "how git reads files": "**/.gitattributes",
}
GUARDED = {kind: PathSet(entries.split()) for kind, entries in KINDS.items()}


def findings(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        for kind, guarded in GUARDED.items():
            if path in guarded:
                yield Finding(RULE.name, f"changes {kind}", (path,))
                break


RULE = Rule("guardrail", score=0.9, rank=50, of_change=findings)
