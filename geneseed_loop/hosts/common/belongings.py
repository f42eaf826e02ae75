"""What is a host's own, as far as the sandbox must know."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

# For an agent that can use any model provider.
PROVIDERS = (
    "ANTHROPIC_*",
    "OPENAI_*",
    "AZURE_OPENAI_*",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "OPENROUTER_API_KEY",
    "AI_GATEWAY_API_KEY",
    "MISTRAL_API_KEY",
    "GROQ_API_KEY",
    "CEREBRAS_API_KEY",
    "XAI_API_KEY",
    "DEEPSEEK_API_KEY",
    "TOGETHER_API_KEY",
    "FIREWORKS_API_KEY",
    "MOONSHOT_API_KEY",
    "ZAI_API_KEY",
)


class Belongings(NamedTuple):
    state: tuple[str, ...] = ()  # folders that it must write
    logins: tuple[str, ...] = ()  # files that can hold its keys, which no other program may read
    cloud_logins: tuple[str, ...] = ()  # those of the cloud that serves its model
    variables: tuple[str, ...] = PROVIDERS  # its model provider's; * stands for any text
    temp_variables: tuple[str, ...] = ()  # where TMPDIR is not enough
    guarded: tuple[str, ...] = ()  # its hooks, settings and instructions; a relative path is in the worktree


class OwnSandbox(NamedTuple):
    """A host that puts its commands into a sandbox of the system by itself."""

    flags: Callable[[Sequence[str], Sequence[str], Sequence[str]], list[str]]  # from readable, writable, hidden paths
    trial: tuple[str, ...]  # the subcommand that runs one command in it
    nested_flags: tuple[str, ...]  # for as much of it as works inside ours


def under(folder: str, names: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}" for name in names.split())
