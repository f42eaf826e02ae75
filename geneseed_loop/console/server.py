"""Listening on loopback, and letting in only the browser that was given the token."""

import logging
import secrets
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, g, request
from werkzeug.serving import make_server

from geneseed_loop.console import wording
from geneseed_loop.console.actions import actions
from geneseed_loop.console.pages import pages
from geneseed_loop.console.service import HOST, Address, Service
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import TEXT_LIMIT, printable

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # with no-referrer, forms would send `Origin: null`
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(token: str, port: int) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 4 * TEXT_LIMIT
    app.jinja_options = {"finalize": _as_text, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(wording.FILTERS)
    app.register_blueprint(pages)
    app.register_blueprint(actions)

    @app.before_request
    def guard() -> None:
        if request.endpoint == "static":  # the same for everyone, and the page that refuses needs them too
            return
        if request.headers.get("Host") not in (f"{HOST}:{port}", f"localhost:{port}"):
            abort(403, "This console answers only at its own address, which `loop web status` prints.")
        origin = request.headers.get("Origin")
        needs_origin = origin or request.method == "POST"
        if needs_origin and origin != f"http://{request.host}":
            abort(403, "This request came from another site.")
        given = request.args.get("token", "")
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "This address lacks the console's token. Open the one that `loop web status` prints.")
        g.is_let_in = True

    # The token travels in every link. A cookie would also go to every other port of this host.
    @app.url_defaults
    def with_token(endpoint: str, values: dict[str, Any]) -> None:
        if g.get("is_let_in") and endpoint != "static":
            values["token"] = token

    @app.after_request
    def harden(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    return app


def _as_text(value: object) -> object:
    """The templates' own markup is a subclass of str, and stays as it is."""
    if type(value) is str:
        return printable(value)
    return value


def serve(port: int | None, announce: Callable[[Address], None]) -> None:
    """Until Ctrl-C or `loop web stop`."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log of requests would hold the token
    service = Service()
    with service.claimed(port) as wanted, _listen(wanted.port) as listener:
        address = wanted._replace(port=listener.getsockname()[1])
        app = create_app(address.token, address.port)
        server = make_server(HOST, address.port, app, threaded=True, fd=listener.fileno())
        with service.published(address):
            announce(address)
            server.serve_forever()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise LoopError(f"Port {port} cannot be used ({cause}). Choose another: `loop web --port N`.") from None
