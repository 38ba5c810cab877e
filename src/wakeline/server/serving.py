"""Running the live map: one process, with the web server in the main thread."""

from __future__ import annotations

import gc
import socket
import sys
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn

from wakeline.base.errors import WakelineError
from wakeline.io import coast
from wakeline.server.api import make_app
from wakeline.server.feed import rules_for
from wakeline.server.guard import check_exposure
from wakeline.server.service import Service
from wakeline.server.sources import Replay

if TYPE_CHECKING:
    from wakeline.monitor.model import Monitor
    from wakeline.tracks.collection import Tracks

LOOPBACK = "127.0.0.1"
MOST_CONNECTIONS = 512
#: Python passes its lock between threads this often, in seconds, so that no request holds up a verdict.
SWITCH_SECONDS = 0.001


class Server(uvicorn.Server):
    """The web server of a service. Give it the socket from `listen`."""

    def __init__(
        self, service: Service, *, title: str = "Live", token: str | None = None, tiles: str | None = None
    ) -> None:
        app = make_app(service, title=title, token=token, tiles=tiles)
        limits = {"limit_concurrency": MOST_CONNECTIONS, "timeout_graceful_shutdown": 3}
        super().__init__(uvicorn.Config(app, log_level="warning", http="h11", ws="none", **limits))  # type: ignore[arg-type]
        self.service, self._token = service, token
        if service.traffic.geographic and tiles is None:
            coast.preload()

    def run_on(self, listener: socket.socket) -> None:
        """Serve until interrupted."""
        check_exposure(listener.getsockname()[0], self._token)
        sys.setswitchinterval(SWITCH_SECONDS)
        gc.freeze()  # What is loaded by now lives on, and looking through it would pause the feed.
        with listener, suppress(KeyboardInterrupt):
            self.run([listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.broadcast.close()
        await super().shutdown(sockets)


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Open the server's port; with 0, any free one."""
    check_exposure(host, token)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, UnicodeError) as error:
        raise WakelineError(
            f"Cannot listen on {host} port {port}: {error}. Choose another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def serve_replay(monitor: Monitor, raw: Tracks, *, speed: float = 120.0, title: str = "Demo") -> None:
    """Replay raw tracks on the live map until interrupted. Nothing is kept afterwards."""
    try:
        listener = listen(LOOPBACK, 8000, None)
    except WakelineError:
        listener = listen(LOOPBACK, 0, None)
    sources = [Replay("recording", raw, speed)]
    with tempfile.TemporaryDirectory() as folder:
        service = Service(monitor, sources, rules_for(monitor, sources), Path(folder, "learned.wakeline"))
        print(f"The live map is at {address_of(listener)} (Ctrl-C stops it).", file=sys.stderr, flush=True)
        if sys.stderr.isatty():
            threading.Thread(target=webbrowser.open, args=(address_of(listener),), daemon=True).start()
        Server(service, title=title).run_on(listener)
