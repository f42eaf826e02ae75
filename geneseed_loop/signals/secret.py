"""Recognising and hiding private keys, providers' tokens and credentials files."""

import re
from collections.abc import Iterator

MASK = "[secret]"
KEY_OPENING = r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----"
KEY_FOLLOWS = r"(?=[\s\S]{0,200}?[A-Za-z0-9+/]{20})"
LONGEST_KEY = 64_000
# What each is, a literal that must be there before its pattern is tried, and the pattern.
TOKENS = (
    (
        "a private key",
        "PRIVATE KEY",
        KEY_OPENING + KEY_FOLLOWS + r"(?:[\s\S]{0,16000}?-----END [A-Z ]*-----|[\sA-Za-z0-9+/=\\]*)",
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
ONLY_ASCII = bytes(range(128)) + b"?" * 128  # a table for `bytes.translate`
SOURCE_ENDINGS = (".js", ".mjs", ".ts", ".py", ".md", ".go", ".rs")


def is_credentials_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    if name.startswith(".env.") or name.endswith(".env"):
        return TEMPLATE_WORDS.isdisjoint(name.split(".")) and not name.endswith(SOURCE_ENDINGS)
    return name in FILE_NAMES or name in KEY_NAMES or name.endswith((".p12", ".pfx", ".jks", ".keystore"))


def matches(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each secret in a text, with what it is."""
    for what, literal, pattern in TOKENS:
        if literal not in text:
            continue
        for match in re.finditer(pattern, text):
            is_placeholder = "EXAMPLE" in match[0] or "xxxxxxxx" in match[0].lower()
            if not is_placeholder:
                yield what, match


def in_bytes(content: bytes) -> Iterator[tuple[str, str]]:
    """The kind and value of each secret in any file. Without their NULs, UTF-16 and UTF-32 spell them in ASCII."""
    readings = [content]
    if b"\0" in content:
        readings.append(content.replace(b"\0" * 4, b" ").replace(b"\0", b""))
    for reading in readings:
        for what, match in matches(reading.translate(ONLY_ASCII).decode()):
            yield what, match[0]


def values_in(text: str) -> set[str]:
    return {match[0] for _, match in matches(text)}


def first_in(text: str) -> str:
    return next((what for what, _ in matches(text)), "")


def mask(text: str) -> str:
    """Hide every secret, and keep the number of lines."""
    for value in values_in(text):
        masks = [MASK for _ in value.split("\n")]
        text = text.replace(value, "\n".join(masks))
    return text


def may_go_on(lines: str) -> bool:
    """Whether whole lines may end inside a secret, which `mask` would not yet know."""
    _, _, unclosed = lines[-LONGEST_KEY:].rpartition("-----END ")
    open_key = rf"{KEY_OPENING}(?:{KEY_FOLLOWS}|[\s\S]{{0,220}}\Z)"
    lone_name = r"(?i:secret_access_key)\W{1,6}\Z"
    return bool(re.search(f"{open_key}|{lone_name}", unclosed))


def mask_file(path: str, text: str) -> str:
    """In a credentials file every value is a secret."""
    if is_credentials_file(path) or path.endswith(REGISTRY_FILES):
        return re.sub(r"(?m)^((?:export )?[A-Za-z_][\w.]{0,40} ?=(?=[^=\n]))?.+", rf"\1{MASK}", text)
    return mask(text)
