"""The files and variables that a fenced job does not get."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from geneseed_loop import disk
from geneseed_loop.execute.sandbox import homes
from geneseed_loop.signals.secret import first_in

IN_HOME = """
    .ssh .gnupg .password-store .netrc .git-credentials .git-credential-cache .cache/git/credential
    .aws .azure .kube .oci .docker/config.json .boto .s3cfg .vault-token .terraformrc .terraform.d/credentials.tfrc.json
    .pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings-security.xml .pgpass .my.cnf
    .cache/huggingface/token .cache/huggingface/stored_tokens .local/share/keyrings .local/share/uv/credentials
    .1password .mozilla .bash_history .zsh_history Library/Cookies
"""
IN_CONFIG = """
    gh hub glab-cli git/credentials github-copilot gcloud doctl hcloud op rclone sops containers/auth.json
    pypoetry/auth.toml composer/auth.json google-chrome chromium
"""
# The sockets of what hands out keys. The session's bus leads to the keyring.
IN_RUNTIME = "bus systemd keyring gnupg gcr openssh_agent ssh-agent.socket containers/auth.json"
# These also name mirrors that an install needs, so they are hidden only where they hold a credential.
MIXED_IN_HOME = ".npmrc .yarnrc.yml .m2/settings.xml .gradle/gradle.properties .bundle/config .pip/pip.conf"
MIXED_IN_CONFIG = "pip/pip.conf uv/uv.toml pnpm/rc"
# Each of these names a file or a folder that holds credentials.
POINTERS = """
    SSH_AUTH_SOCK GNUPGHOME NETRC GH_CONFIG_DIR AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE
    GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG
"""

SECRET_NAME = re.compile(
    r"(^|_)(AUTH|PAT|PASS|CREDS|CREDENTIALS?|DSN|JWT|COOKIE|WEBHOOK|ASKPASS)(_|$)"
    r"|(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE)(_|$)|(_|API)KEY(_ID|_BASE)?$|(API|PRIVATE|ACCESS)_KEY|_PWD$",
    re.IGNORECASE,
)
AGENTS = {"SSH_AGENT_PID", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS"}
SECRET_VALUE = re.compile(r"://[^/\s:@]*:[^/\s@$]+@|(?i:authorization): ")
SECRET_SETTING = re.compile(r"(?im)^[^#;\n]*(_auth|token|password|passphrase)\w*\s*[=:>]\s*[^\s$<]")
# Maven's own settings.xml, which many copy, shows passwords in its comments.
XML_COMMENT = re.compile(r"(?s)<!--.*?-->")
MOST_READ = 100_000


def paths() -> Iterator[str]:
    home = os.path.expanduser("~")
    config = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    yield from _under(home, IN_HOME)
    yield from _under(config, IN_CONFIG)
    account = homes.of_account()
    if account != home:
        yield from _under(account, IN_HOME)
        yield from _under(f"{account}/.config", IN_CONFIG)
    yield from _under(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}", IN_RUNTIME)
    yield from _under(os.environ.get("CARGO_HOME") or f"{home}/.cargo", "credentials credentials.toml")
    yield from filter(_holds_one, (*_under(home, MIXED_IN_HOME), *_under(config, MIXED_IN_CONFIG)))
    for name in POINTERS.split():
        yield from filter(os.path.isabs, os.environ.get(name, "").split(os.pathsep))
    yield "/run/secrets"


def _under(folder: str, names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names.split()]


def _holds_one(path: str) -> bool:
    with suppress(OSError):
        text = disk.tail(path, MOST_READ)
        return _is_secret(text) or bool(SECRET_SETTING.search(XML_COMMENT.sub("", text)))
    return False


def _is_secret(text: str) -> bool:
    return bool(SECRET_VALUE.search(text) or first_in(text))


def variables(env: Mapping[str, str], allowed: Sequence[str]) -> list[str]:
    """The names of those to withhold. `allowed` has names, in which * stands for any text."""
    withheld = []
    for name, value in env.items():
        is_credential = name in AGENTS or SECRET_NAME.search(name) or _is_secret(value)
        if is_credential and not any(fnmatchcase(name, pattern) for pattern in allowed):
            withheld.append(name)
    # Git refuses to start with only some of the settings that this counts.
    if any(name.startswith("GIT_CONFIG_VALUE_") for name in withheld):
        withheld.append("GIT_CONFIG_COUNT")
    return sorted(withheld)
