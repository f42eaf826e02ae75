"""`secret`: private keys, providers' tokens and credentials files. A value is never repeated."""

import re
from collections.abc import Iterator

from geneseed_loop.engine.risk import Finding
from geneseed_loop.signals.change import Change

MASK = "[secret]"
# What each is, a literal that must be there before its pattern is tried, and the pattern.
TOKENS = (
    (
        "a private key",
        "PRIVATE KEY",
        r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{20})"
        r"(?:[\s\S]{0,16000}?-----END [A-Z ]*-----|[\sA-Za-z0-9+/=\\]*)",
    ),
    ("an AWS key", "KIA", r"\bAKIA[0-9A-Z]{16}\b"),
    ("an AWS key", "ASIA", r"\bASIA[0-9A-Z]{16}\b"),
    ("an AWS key", "secret_access_key", r"(?<=secret_access_key)\W{1,6}[A-Za-z0-9/+]{40}"),
    ("an AWS key", "SECRET_ACCESS_KEY", r"(?<=SECRET_ACCESS_KEY)\W{1,6}[A-Za-z0-9/+]{40}"),
    *(("a GitHub token", f"gh{kind}_", rf"\bgh{kind}_[A-Za-z0-9]{{36,}}") for kind in "pousr"),
    ("a GitHub token", "github_pat_", r"\bgithub_pat_\w{50,}"),
    ("a GitLab token", "glpat-", r"\bglpat-[\w-]{20,}"),
    ("a Slack token", "xox", r"\bxox[abeprs]-\d[\w-]{15,}"),
    ("a Slack webhook", "hooks.slack", r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}"),
    ("a Stripe key", "k_live_", r"\b[sr]k_live_[A-Za-z0-9]{20,}"),
    ("a Google API key", "AIza", r"\bAIza[\w-]{35}"),
    (
        "a model provider's key",
        "sk-",
        r"(?<![\w-])sk-(?:(?:ant|proj|svcacct|or)-[\w-]{30,}|[A-Za-z0-9]{40,})",
    ),
    ("an npm token", "npm_", r"\bnpm_[A-Za-z0-9]{36}\b"),
    ("a PyPI token", "pypi-AgE", r"\bpypi-AgE[\w-]{50,}"),
    ("a SendGrid key", "SG.", r"\bSG\.[\w-]{22}\.[\w-]{43}"),
    ("a Hugging Face token", "hf_", r"\bhf_[A-Za-z]{34}\b"),
)
FILE_NAMES = {".env", ".netrc", ".pgpass", ".git-credentials", ".htpasswd", "credentials", "credentials.json"}
KEY_NAMES = {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
REGISTRY_FILES = (".npmrc", ".pypirc")
TEMPLATE_WORDS = {"example", "sample", "template", "tpl", "dist", "defaults", "schema"}
SOURCE_ENDINGS = (".js", ".mjs", ".ts", ".py", ".md", ".go", ".rs")


def is_credentials_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if name.startswith(".env.") or name.endswith(".env"):
        return TEMPLATE_WORDS.isdisjoint(name.split(".")) and not name.endswith(SOURCE_ENDINGS)
    return name in FILE_NAMES or name in KEY_NAMES or name.endswith((".p12", ".pfx", ".jks", ".keystore"))


def _matches(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    for what, literal, pattern in TOKENS:
        if literal in text:
            for match in re.finditer(pattern, text):
                if "EXAMPLE" not in match[0] and "xxxxxxxx" not in match[0].lower():
                    yield what, match


def first_in(text: str) -> str:
    return next((what for what, _ in _matches(text)), "")


def mask(text: str) -> str:
    """Hide every secret, and keep the number of lines."""
    for value in {match[0] for _, match in _matches(text)}:
        text = text.replace(value, "\n".join([MASK] * (value.count("\n") + 1)))
    return text


def mask_file(path: str, text: str) -> str:
    """In a credentials file every value is a secret."""
    if is_credentials_file(path) or path.endswith(REGISTRY_FILES):
        return re.sub(r"(?m)^((?:export )?[A-Za-z_][\w.]{0,40} ?=(?=[^=\n]))?.+", rf"\1{MASK}", text)
    return mask(text)


def findings(change: Change) -> Iterator[Finding]:
    if change.is_removed:
        return
    if is_credentials_file(change.path) and (change.added or change.opaque or len(change.paths) > 1):
        yield change.finding("secret", "a credentials file; keep it out of git")
        return
    if change.name in REGISTRY_FILES:
        for number, line in change.added_lines:
            if re.search(r"(_authToken|_auth|password)\s*[=:]\s*[^\s$]", line):
                yield change.finding("secret", "a registry's password or token; keep it out of git", number)
                return
    if change.unread_secret:
        yield change.finding("secret", f"{change.unread_secret} was added; remove it and revoke it")
    known = None
    for what, match in _matches(change.new):
        known = {old[0] for _, old in _matches(change.old)} if known is None else known
        if match[0] not in known:
            number = change.new.count("\n", 0, match.start()) + 1
            yield change.finding("secret", f"{what} was added; remove it and revoke it", number)
            return
