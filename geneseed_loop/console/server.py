"""Listening on loopback, and letting in only the browser that was given the token."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.serving import make_server

from geneseed_loop.console.pages import pages
from geneseed_loop.engine.errors import LoopError
from geneseed_loop.engine.text import TEXT_LIMIT, printable

HOST = "127.0.0.1"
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
    app.register_blueprint(pages)

    @app.before_request
    def guard() -> None:
        if request.headers.get("Host") not in (f"{HOST}:{port}", f"localhost:{port}"):
            abort(403, "This console answers only at its own address.")
        origin = request.headers.get("Origin")
        needs_origin = origin or request.method == "POST"
        if needs_origin and origin != f"http://{request.host}":
            abort(403, "This request came from another site.")
        given = request.args.get("token", "")
        if not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the address that `loop web` printed: it holds the token.")

    # The token travels in every link. A cookie would also go to every other port of this host.
    @app.url_defaults
    def with_token(endpoint: str, values: dict[str, Any]) -> None:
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


def serve(port: int, announce: Callable[[str], None], open_browser: bool) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise LoopError(f"Port {port} cannot be used ({cause}). Choose another: `loop web --port N`.") from None
    _, port = listener.getsockname()
    token = secrets.token_urlsafe(24)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log of requests would hold the token
    app = create_app(token, port)
    server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())
    url = f"http://{HOST}:{port}/?token={token}"
    announce(url)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    server.serve_forever()
