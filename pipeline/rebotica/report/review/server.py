"""The review page's server. It listens on loopback, has one page and a few actions, and serves no file by its name."""

import errno
import json
import logging
import secrets
import socket
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from rebotica.errors import ReboticaError
from rebotica.report.bundle import Json
from rebotica.report.page import render
from rebotica.report.review.store import Change, Conflict, Store, describe

log = logging.getLogger("rebotica")
USUAL_PORT = 8765
_LOOPBACK = "127.0.0.1"
_TOKEN_HEADER = "X-Rebotica-Token"
_LARGEST_REQUEST = 4 << 20
_LONGEST_SEARCH, _MOST_FOUND = 300, 30


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Save(_Request):
    changes: list[Change]

    def answer(self, store: Store) -> Json:
        step = store.save(self.changes)
        return {"step": step, "bundle": store.bundle(change.case for change in self.changes).whole()}


class _Undo(_Request):
    step: str

    def answer(self, store: Store) -> Json:
        step, names = store.undo(self.step)
        return {"step": step, "bundle": store.bundle(names).whole()}


class _Reread(_Request):
    case: str

    def answer(self, store: Store) -> Json:
        return {"bundle": store.bundle([self.case]).whole()}


class _SearchConcepts(_Request):
    words: str
    label: str

    def answer(self, store: Store) -> Json:
        return {"concepts": store.catalogue.search(self.words, self.label)}


class _SearchCie10(_Request):
    words: str

    def answer(self, store: Store) -> Json:
        entries = store.catalogue.groups.classification.search(self.words[:_LONGEST_SEARCH], _MOST_FOUND)
        return {"codes": [entry._asdict() for entry in entries if "-" not in entry.code]}


_ACTIONS: dict[str, type[_Save | _Undo | _Reread | _SearchConcepts | _SearchCie10]] = {
    "/cie10": _SearchCie10,
    "/save": _Save,
    "/undo": _Undo,
    "/reread": _Reread,
    "/search": _SearchConcepts,
}


class ReviewServer(ThreadingHTTPServer):
    # On Windows, that option would let two servers share a port.
    allow_reuse_address = sys.platform != "win32"

    def __init__(self, store: Store, port: int) -> None:
        super().__init__((_LOOPBACK, port), _Handler)
        self.store, self.token = store, secrets.token_urlsafe(24)
        port = self.server_address[1]
        self.address = f"http://{_LOOPBACK}:{port}/"
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")}

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own looks the host's name up, which can ask the network

    def handle_error(self, request: socket.socket | tuple[bytes, socket.socket], client_address: Any) -> None:
        """A traceback could quote a note."""
        error = sys.exception()
        if not isinstance(error, ConnectionError | TimeoutError):
            log.error("A request failed (%s). Reload the page.", type(error).__name__)


def open_server(store: Store, port: int | None) -> ReviewServer:
    """Without a port: the usual one, so that addresses last from day to day, or else any free one."""
    try:
        return ReviewServer(store, USUAL_PORT if port is None else port)
    except OSError as error:
        if port is None:
            return ReviewServer(store, 0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise ReboticaError(f"Port {port} {cause}. Give another with --port, or 0 for any free one.") from error


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        store = self.server.store
        if not self._is_for_us():
            self._refuse(HTTPStatus.FORBIDDEN, f"Open {self.server.address}")
        elif self.path.partition("?")[0] != "/":
            self._refuse(HTTPStatus.NOT_FOUND, f"There is one page: {self.server.address}")
        else:
            with store.lock:
                page = render(store.run.resolve().name, store.bundle(), {"token": self.server.token}, editable=True)
            self._send(HTTPStatus.OK, page.html, "text/html", page.policy)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        is_bounded = length.isdecimal() and len(length) < 10 and int(length) <= _LARGEST_REQUEST
        # Read first: closing on an unread body would reset the connection, and lose the answer.
        body = self.rfile.read(int(length)) if is_bounded else b""
        if not (self._is_for_us() and self._is_from_our_page()):
            self._refuse(HTTPStatus.FORBIDDEN, "Only the page of this review can do that. Reload the page.")
        elif self.path not in _ACTIONS:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such action.")
        elif not is_bounded:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large. Change fewer mentions.")
        else:
            with self.server.store.lock:
                status, answer = self._act(body)
            self._send(status, json.dumps(answer).encode())

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _act(self, body: bytes) -> tuple[HTTPStatus, Json]:
        store = self.server.store
        try:
            return HTTPStatus.OK, _ACTIONS[self.path].model_validate_json(body).answer(store)
        except ValidationError:
            return HTTPStatus.BAD_REQUEST, {"error": "The request is malformed. A type or a code is a single word."}
        except Conflict as conflict:
            return HTTPStatus.CONFLICT, {"error": str(conflict), "bundle": store.bundle(conflict.names).whole()}
        except ReboticaError as error:
            return HTTPStatus.UNPROCESSABLE_ENTITY, {"error": describe(error)}
        except OSError as error:
            log.error("Not saved. %s", describe(error))
            return HTTPStatus.INTERNAL_SERVER_ERROR, {"error": describe(error)}

    def _is_for_us(self) -> bool:
        """A site that points its own name at this machine still sends that name."""
        return self.headers.get("Host", "").lower() in self.server.hosts

    def _is_from_our_page(self) -> bool:
        has_our_origin = self.headers.get("Origin") == f"http://{self.headers['Host'].lower()}"
        token = self.headers.get(_TOKEN_HEADER, "")
        return has_our_origin and secrets.compare_digest(token.encode(), self.server.token.encode())

    def _refuse(self, status: HTTPStatus, why: str) -> None:
        self._send(status, json.dumps({"error": why}).encode())

    def _send(
        self, status: HTTPStatus, body: bytes, kind: str = "application/json", policy: str = "default-src 'none'"
    ) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Content-Security-Policy", f"{policy}; frame-ancestors 'none'")
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(body)
