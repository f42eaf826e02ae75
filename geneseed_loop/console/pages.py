"""The console's pages. Each is a thin face of `Loop`."""

from itertools import islice
from typing import Any

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.exceptions import NotFound

from geneseed_loop import disk, replies
from geneseed_loop.console import figures
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import PRESETS
from geneseed_loop.engine.state import Awaiting
from geneseed_loop.loop import Loop
from geneseed_loop.review.patch import Patch
from geneseed_loop.review.view import LoopView
from geneseed_loop.store import registry
from geneseed_loop.untyped import Reply

FILES_ON_A_PAGE, FILES_OPEN, LINES_OPEN, LINES_ON_A_PAGE = 200, 8, 400, 3000
pages = Blueprint("pages", __name__)


@pages.app_errorhandler(LoopError)
def refused(error: LoopError) -> tuple[str, int]:
    key = (request.view_args or {}).get("key")
    return render_template("refused.html", message=str(error), key=key, note=request.form.get("note")), 409


@pages.app_errorhandler(NotFound)
def not_found(error: NotFound) -> tuple[str, int]:
    return render_template("refused.html", message="That is not here, or no longer."), 404


def _loop(key: str) -> Loop:
    return Loop(next((root for root in registry.roots() if registry.key(root) == key), None) or abort(404))


def _version(*shown: object) -> str:
    return disk.checksum(ascii(shown).encode())


def _version_of(store: LoopView) -> str:
    return _version(store.state.id, store.state.step, store.state.preset, store.state.card)


@pages.get("/")
def index() -> str:
    loops = Loop.all()
    return render_template("index.html", loops=loops, version=_version(loops))


@pages.get("/version")
@pages.get("/loop/<key>/version")
def version(key: str | None = None) -> str:
    return _version_of(_loop(key).view()) if key else _version(Loop.all())


def _files(patch: Patch, key: str, what: str) -> dict[str, Any]:
    """A page of a diff's files. The first few small ones are open; the others load when they are opened."""
    files, start = patch.files(), max(0, request.args.get("start", 0, type=int))
    shown = [
        {
            "file": file,
            "findings": patch.about(file),
            "url": url_for(".file", key=key, what=what, number=number),
            "lines": list(patch.lines(file))
            if number < FILES_OPEN and file.added + file.deleted <= LINES_OPEN
            else None,
        }
        for number, file in enumerate(files[start : start + FILES_ON_A_PAGE], start)
    ]
    more = start + FILES_ON_A_PAGE if start + FILES_ON_A_PAGE < len(files) else None
    return {"files": shown, "more_files": more}


@pages.get("/loop/<key>")
def loop(key: str) -> str:
    store = (here := _loop(key)).view()
    status, log = store.status(), here.log()
    return render_template(
        "loop.html",
        key=key,
        status=status,
        log=log,
        presets=PRESETS,
        version=_version_of(store),
        rings=figures.rings(store.state.graph, status["node"]),
        chart=figures.chart(log["iterations"], status),
        **(_files(store.waiting_patch(), key, status["awaiting"]["id"]) if status["awaiting"] else {}),
    )


def _iteration(here: Loop, commit: str) -> Reply:
    rows: list[Reply] = here.log()["iterations"]
    return next((row for row in rows if row["commit"] == commit), None) or abort(404)


@pages.get("/loop/<key>/commit/<commit>")
def commit(key: str, commit: str) -> str:
    row = _iteration(here := _loop(key), commit)
    return render_template(
        "commit.html", key=key, row=row, **_files(Patch(here.root, row["base"], commit), key, commit)
    )


@pages.get("/loop/<key>/diff/<what>/<int:number>")
def file(key: str, what: str, number: int) -> str:
    """`what` is a commit of the loop, or the id of its wait."""
    store = (here := _loop(key)).view()
    if isinstance(store.state.at, Awaiting) and what == replies.wait_id(store.state, store.state.at):
        patch = store.waiting_patch()
    else:
        patch = Patch(here.root, _iteration(here, what)["base"], what)
    changed = next(islice(patch.files(), number, None), None) or abort(404)
    start = max(0, request.args.get("start", 0, type=int))
    lines = list(islice(patch.lines(changed), start, start + LINES_ON_A_PAGE + 1))
    more = url_for(".file", key=key, what=what, number=number, start=start + LINES_ON_A_PAGE)
    return render_template(
        "file.html",
        key=key,
        file=changed,
        findings=patch.about(changed),
        lines=lines[:LINES_ON_A_PAGE],
        more=more if len(lines) > LINES_ON_A_PAGE else None,
    )


@pages.post("/loop/<key>/verdict")
def verdict(key: str) -> Response:
    form = request.form
    _loop(key).decide(
        form["verdict"], form.get("note", ""), wait=form["wait"], via="console", no_verify="no_verify" in form
    )
    return redirect(url_for(".loop", key=key), 303)


@pages.post("/loop/<key>/preset")
def preset(key: str) -> Response:
    _loop(key).retune(request.form["preset"])
    return redirect(url_for(".loop", key=key), 303)
