"""Listening for requests, and refusing those that were meant for another host."""

import ipaddress
import logging
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from rebotica.errors import ReboticaError
from rebotica.options import Options
from rebotica.service.app import make_app

log = logging.getLogger("rebotica")
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class _HostCheck:
    """A web page can point a name of its own at this machine, and would then be able to read the answers."""

    app: ASGIApp
    names: frozenset[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address_reached = scope["server"][0]
        if _host_of(scope) in {*self.names, address_reached}:
            await self.app(scope, receive, send)
        else:
            refusal = JSONResponse({"detail": "The Host header is not this service's. --allow-host adds a name."}, 400)
            await refusal(scope, receive, send)


def _host_of(scope: Scope) -> str | None:
    try:
        return urlsplit("//" + Headers(scope=scope).get("host", "")).hostname
    except ValueError:
        return None


def serve(options: Options, host: str, port: int, other_names: Iterable[str]) -> None:
    with _listen(host, port) as listener:
        names = frozenset(name.lower() for name in (*_LOOPBACK_NAMES, host, *other_names))
        app = _HostCheck(make_app(options), names)
        address, port = listener.getsockname()[:2]
        if not ipaddress.ip_address(address).is_loopback:
            log.warning(
                "The service has no authentication and no encryption. Anyone who can reach %s can use it.", host
            )
        log.info("Listening on http://%s:%d", f"[{address}]" if ":" in address else address, port)
        # The access log would hold the terms that were looked up.
        settings = uvicorn.Config(app, access_log=False, log_level="error", lifespan="off", ws="none")
        uvicorn.Server(settings).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ReboticaError(f"{host}, port {port}: {error.strerror}. Choose another --host or --port.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener
