"""The gate's rules for `loop` itself."""

import os

from geneseed_loop.gate.shell import Invocation

PERSONS = {"decide", "note", "preset", "close", "ship", "clean", "resume", "sync", "rewind", "web", "bundle"}
WORKING = {"next", "record", "score"}
AS_MODULE = ("geneseed_loop", "-mgeneseed_loop")


def objection(invocation: Invocation) -> str | None:
    _, arguments = _folder_and_arguments(invocation)
    match arguments:
        case [_, "--help" | "-h", *_] | ["bundle", "list", *_]:
            return None
        case [command, *_] if command in PERSONS:
            return f"`loop {command}` is a person's command."
    return None


def worked_folder(invocation: Invocation) -> str | None:
    """Where this works a loop, if it does."""
    folder, arguments = _folder_and_arguments(invocation)
    if arguments and arguments[0] in WORKING:
        return folder
    return None


def _folder_and_arguments(invocation: Invocation) -> tuple[str, list[str]]:
    folder = invocation.cwd
    arguments = []
    words = iter(_words_after_loop(invocation))
    for word in words:
        if word.startswith("-C"):
            target = word.removeprefix("-C") or next(words, "")
            folder = os.path.join(folder, target)
        elif word != "--":
            arguments.append(word)
    return folder, arguments


def _words_after_loop(invocation: Invocation) -> list[str]:
    """What `loop` is given, however its call is spelled. Nothing for another program."""
    match [invocation.program, *invocation.arguments]:
        case ["loop", *words] | ["geneseed", "loop", *words]:
            return words
        case [program, *words] if program.startswith("python"):
            for at, word in enumerate(words):
                if word in AS_MODULE:
                    return words[at + 1 :]
    return []
