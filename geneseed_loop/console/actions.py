"""What a person does in the console. Each is one call of `Loop`."""

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from geneseed_loop.console import lookup, wording
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.loop import Loop

actions = Blueprint("actions", __name__, url_prefix="/loop/<key>")


@actions.post("/verdict")
def verdict(key: str) -> Response:
    form = request.form
    wait = form["wait"]
    loop = _loop(key)
    try:
        loop.decide(form["verdict"], _note(), wait=wait, via="console", no_verify="no_verify" in form)
    except LoopError:
        answered = loop.view().answer_to(wait)
        if answered:
            raise LoopError(wording.answered_elsewhere(answered)) from None
        raise
    return redirect(url_for("pages.answered", key=key, wait=wait), 303)


@actions.post("/note")
def note(key: str) -> Response:
    _loop(key).note(_note())
    return _back(key, did="note")


@actions.post("/preset")
def preset(key: str) -> Response:
    _loop(key).retune(request.form["preset"])
    return _back(key, did="preset")


@actions.post("/stop")
def stop(key: str) -> Response:
    _loop(key).stop("stopped in the console")
    return _back(key, did="stop")


def _loop(key: str) -> Loop:
    return lookup.at_hand(lookup.listed(key))


def _note() -> str:
    """A form sends each line break as CRLF."""
    return request.form.get("note", "").replace("\r\n", "\n")


def _back(key: str, did: str) -> Response:
    return redirect(url_for("pages.loop", key=key, did=did), 303)
