"""A user's folders, as programs find them."""

import os
import pwd


def of_account() -> str:
    """SSH and Java take this one, whatever HOME says. The two differ in many containers."""
    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return os.path.expanduser("~")


def folder(variable: str, default: str) -> str:
    named = os.environ.get(variable, "")
    if os.path.isabs(named):
        return named
    return os.path.expanduser(default)
