"""The console's pages. Each is a thin face of `Loop`."""

from itertools import islice
from typing import NamedTuple

from flask import Blueprint, abort, redirect, render_template, request, url_for
from werkzeug import Response
from werkzeug.exceptions import NotFound

from geneseed_loop import disk
from geneseed_loop.console import figures
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import PRESETS, Finding
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Iteration, Listed
from geneseed_loop.review.patch import File, Line, Patch
from geneseed_loop.review.view import LoopView

FILES_ON_A_PAGE = 200
LINES_ON_A_PAGE = 3000
FILES_OPEN = 8
LINES_OPEN = 400

pages = Blueprint("pages", __name__)


class ShownFile(NamedTuple):
    file: File
    findings: list[Finding]
    url: str
    lines: list[Line] | None  # None for a file that loads when it is opened


class PageOfFiles(NamedTuple):
    files: list[ShownFile]
    next_start: int | None


@pages.app_errorhandler(LoopError)
def refused(error: LoopError) -> tuple[str, int]:
    arguments = request.view_args or {}
    page = render_template(
        "refused.html",
        message=str(error),
        key=arguments.get("key"),
        note=request.form.get("note"),
    )
    return page, 409


@pages.app_errorhandler(NotFound)
def not_found(error: NotFound) -> tuple[str, int]:
    return render_template("refused.html", message="That is not here, or no longer."), 404


@pages.get("/")
def index() -> str:
    loops = Loop.all()
    return render_template("index.html", loops=loops, version=_version_of_all(loops))


@pages.get("/version")
@pages.get("/loop/<key>/version")
def version(key: str | None = None) -> str:
    if key is None:
        return _version_of_all(Loop.all())
    return _version_of(_loop(key).view())


@pages.get("/loop/<key>")
def loop(key: str) -> str:
    here = _loop(key)
    view = here.view()
    status = view.status()
    log = here.log()
    wait = status["awaiting"]
    diff = None
    if wait:
        diff = _page_of_files(view.waiting_patch(), key, wait["id"])
    return render_template(
        "loop.html",
        key=key,
        status=status,
        log=log,
        presets=PRESETS,
        version=_version_of(view),
        rings=figures.rings(view.state.graph, status["node"]),
        chart=figures.chart(log["iterations"], status),
        diff=diff,
    )


@pages.get("/loop/<key>/commit/<commit>")
def commit(key: str, commit: str) -> str:
    here = _loop(key)
    row = _iteration(here, commit)
    patch = Patch(here.root, row["base"], commit)
    diff = _page_of_files(patch, key, commit)
    return render_template("commit.html", key=key, row=row, diff=diff)


@pages.get("/loop/<key>/diff/<what>/<int:number>")
def file(key: str, what: str, number: int) -> str:
    """`what` is a commit of the loop, or the id of its wait."""
    patch = _patch(_loop(key), what)
    files = patch.files()
    if number >= len(files):
        abort(404)
    changed = files[number]
    start = _start()
    end = start + LINES_ON_A_PAGE
    lines = list(islice(patch.lines(changed), start, end + 1))
    more = None
    if len(lines) > LINES_ON_A_PAGE:
        more = url_for(".file", key=key, what=what, number=number, start=end)
    return render_template(
        "file.html",
        key=key,
        file=changed,
        findings=patch.about(changed),
        lines=lines[:LINES_ON_A_PAGE],
        more=more,
    )


@pages.post("/loop/<key>/verdict")
def verdict(key: str) -> Response:
    form = request.form
    _loop(key).decide(
        form["verdict"],
        form.get("note", ""),
        wait=form["wait"],
        via="console",
        no_verify="no_verify" in form,
    )
    return redirect(url_for(".loop", key=key), 303)


@pages.post("/loop/<key>/preset")
def preset(key: str) -> Response:
    _loop(key).retune(request.form["preset"])
    return redirect(url_for(".loop", key=key), 303)


def _loop(key: str) -> Loop:
    return Loop.listed(key) or abort(404)


def _version(*shown: object) -> str:
    return disk.checksum(ascii(shown).encode())


def _version_of_all(loops: list[Listed]) -> str:
    """The time that a run has taken changes at every look, and is no reason to load the page again."""
    return _version([{**entry, "spent": None} for entry in loops])


def _version_of(view: LoopView) -> str:
    state = view.state
    return _version(state.id, state.step, state.preset, state.card)


def _iteration(here: Loop, commit: str) -> Iteration:
    for row in here.log()["iterations"]:
        if row["commit"] == commit:
            return row
    raise NotFound


def _patch(here: Loop, what: str) -> Patch:
    view = here.view()
    wait = view.status()["awaiting"]
    if wait and wait["id"] == what:
        return view.waiting_patch()
    row = _iteration(here, what)
    return Patch(here.root, row["base"], what)


def _start() -> int:
    return max(0, request.args.get("start", 0, type=int))


def _page_of_files(patch: Patch, key: str, what: str) -> PageOfFiles:
    """The first few small files are open; the others load when they are opened."""
    files = patch.files()
    start = _start()
    end = start + FILES_ON_A_PAGE
    shown = []
    for number, file in enumerate(files[start:end], start):
        is_small = file.added + file.deleted <= LINES_OPEN
        lines = None
        if number < FILES_OPEN and is_small:
            lines = list(patch.lines(file))
        url = url_for(".file", key=key, what=what, number=number)
        shown.append(ShownFile(file, patch.about(file), url, lines))
    next_start = end if end < len(files) else None
    return PageOfFiles(shown, next_start)
