"""The console's pages. Each is a thin face of `Loop`."""

from contextlib import suppress

from flask import Blueprint, g, render_template, request
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from geneseed_loop import disk
from geneseed_loop.console import diffs, figures, lookup, wording
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.risk import OLD_TEST_FAILS, PRESETS
from geneseed_loop.loop import Loop
from geneseed_loop.protocol import Listed, Log, LoopStatus
from geneseed_loop.review import report, table
from geneseed_loop.review.patch import Patch

MOST_CLOSED = 50
GROUPS = {
    "awaiting": "Waiting for you",
    "running": "At work",
    "stopped": "Stopped",
    "done": "Finished",
    "closed": "Closed",
}
NO_NEWS = ("", 204)

pages = Blueprint("pages", __name__)
pages.add_app_template_global(report.standing)
pages.add_app_template_global(report.sections)
pages.add_app_template_global(table.cells_of)


@pages.app_errorhandler(LoopError)
def refused(error: LoopError) -> tuple[str, int]:
    return _notice("That cannot be done", wording.refusal(str(error))), 409


@pages.app_errorhandler(HTTPException)
def failed(error: HTTPException) -> tuple[str, int]:
    return _notice(error.name, str(error.description)), error.code or 500


@pages.get("/")
def inbox() -> str:
    loops = Loop.all(MOST_CLOSED)
    return render_template("inbox.html", loops=loops, groups=GROUPS, version=_version(loops))


@pages.get("/loop/<key>")
def loop(key: str) -> str:
    entry = lookup.listed(key)
    log = lookup.log(entry)
    if not entry["checkedOut"]:
        return render_template("loop.html", key=key, entry=entry, log=log, version=_version([entry]))
    view = lookup.at_hand(entry).view()
    status = view.status()
    diff = None
    if status["awaiting"]:
        diff = diffs.page_of_files(view.waiting_patch(), _start())
    return render_template(
        "loop.html",
        key=key,
        entry=entry,
        log=log,
        version=_version([entry], status),
        status=status,
        diff=diff,
        presets=PRESETS,
        old_test_fails=OLD_TEST_FAILS,
        rings=figures.rings(view.state.graph, status["node"]),
        chart=figures.chart(log["iterations"], status),
    )


@pages.get("/loop/<key>/answered/<wait>")
def answered(key: str, wait: str) -> str:
    """It has no verdict buttons, so that a click which comes late cannot answer the next wait."""
    entry = lookup.listed(key)
    view = lookup.at_hand(entry).view()
    answer = view.answer_to(wait)
    if answer is None:
        raise NotFound("No verdict on that wait is on record.")
    waiting = [other for other in Loop.all() if other["status"] == "awaiting"]
    waiting.sort(key=lambda other: (other["id"] != key, not other["checkedOut"]))
    output = view.status()["output"]
    return render_template("answered.html", key=key, entry=entry, answered=answer, output=output, waiting=waiting)


@pages.get("/loop/<key>/diff/<path:what>")
def diff(key: str, what: str) -> str:
    """`what` is a commit of the loop, or a ref under which it has set work aside."""
    entry = lookup.listed(key)
    log = lookup.log(entry)
    patch = _logged_patch(entry, log, what)
    loops = (*log["earlier"], log)
    rows = {row["commit"]: row for loop in loops for row in loop["iterations"]}
    asides = {aside["ref"]: aside for loop in loops for aside in loop["setAside"]}
    return render_template(
        "revision.html",
        key=key,
        what=what,
        row=rows.get(what),
        aside=asides.get(what),
        diff=diffs.page_of_files(patch, _start()),
    )


@pages.get("/loop/<key>/file/<int:number>/<path:what>")
def file(key: str, number: int, what: str) -> str:
    """Here `what` may also be the id of the loop's wait."""
    entry = lookup.listed(key)
    patch = _waiting_patch(entry, what) or _logged_patch(entry, lookup.log(entry), what)
    shown = diffs.one_file(patch, number, _start())
    if shown is None:
        raise NotFound("That diff has no such file.")
    return render_template("file.html", key=key, what=what, shown=shown)


@pages.get("/news")
def inbox_news() -> tuple[str, int]:
    """An open page asks every two seconds whether it is still true."""
    if request.args.get("version") == _version(Loop.all(MOST_CLOSED)):
        return NO_NEWS
    return _notice("News", "The loops have changed."), 200


@pages.get("/loop/<key>/news")
def loop_news(key: str) -> tuple[str, int]:
    entry = lookup.listed(key)
    status = None
    if entry["checkedOut"]:
        view = lookup.at_hand(entry).view()
        status = view.status()
        answer = view.answer_to(request.args.get("wait", ""))
        if answer:
            return _notice("Answered", wording.answered_elsewhere(answer)), 410
    if request.args.get("version") == _version([entry], status):
        return NO_NEWS
    return _notice("News", f"This loop has changed since the page was drawn. {entry['where'].rstrip('.')}."), 200


def _notice(title: str, message: str) -> str:
    """The page shows a note that was refused, so that it is not lost, but only to a request that was let in."""
    key = note = ""
    if g.get("is_let_in"):
        key = (request.view_args or {}).get("key", "")
        with suppress(RequestEntityTooLarge):
            note = request.form.get("note", "")
    return render_template("notice.html", title=title, message=message, key=key, note=note)


def _version(loops: list[Listed], status: LoopStatus | None = None) -> str:
    """The time that a run has taken changes at every look, and is no reason to draw a page again."""
    shown: list[object] = []
    for entry in loops:
        calls = entry["spent"] and entry["spent"]["calls"]
        shown.append({**entry, "spent": calls})
    if status and status["awaiting"]:
        # Work ahead goes on all the while, and changes nothing of what the verdict is about.
        shown = [status["awaiting"]["id"], status["worktree"]]
    if status:
        shown += [status["preset"], status["card"]]
    return disk.checksum(ascii(shown).encode())


def _waiting_patch(entry: Listed, wait_id: str) -> Patch | None:
    if not entry["checkedOut"]:
        return None
    view = lookup.at_hand(entry).view()
    wait = view.status()["awaiting"]
    if wait and wait["id"] == wait_id:
        return view.waiting_patch()
    return None


def _logged_patch(entry: Listed, log: Log, revision: str) -> Patch:
    patch = Loop(entry["worktree"]).patch(log, revision)
    if patch is None:
        raise NotFound("That diff is not this loop's, or no longer. Look again.")
    return patch


def _start() -> int:
    return max(0, request.args.get("start", 0, type=int))
