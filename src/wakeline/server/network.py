"""Sources on the network: TCP, UDP and a polled address. They reconnect for as long as they run."""

import http.client
import logging
import socket
import sys
import time
import urllib.request
from contextlib import suppress
from typing import Any

from wakeline.base.errors import WakelineError
from wakeline.server.addresses import check_web_address, split_address, without_secrets
from wakeline.server.inbox import Inbox
from wakeline.server.sources import CHUNK, Source

#: In seconds: the pause after a failure doubles from the first to the longest.
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 30.0
#: A connection that is silent for this many seconds is made anew: its other end may be gone without a word.
DEAD_SECONDS = 300.0
CONNECT_SECONDS, POLL_SECONDS = 10.0, 1.0
#: How often a waiting source looks whether it should stop, in seconds.
GLANCE = 0.25
MOST_POLLED_BYTES = 16 * 2**20
#: The socket option with which Linux tells how many datagrams it had no room for.
SO_RXQ_OVFL = 40

log = logging.getLogger(__name__)


class Reconnecting(Source):
    def __init__(self, url: str, reading: dict[str, Any]) -> None:
        super().__init__(without_secrets(url), reading)
        self._pause = FIRST_PAUSE

    def run(self, inbox: Inbox) -> None:
        while not inbox.closed.is_set():
            began = time.monotonic()
            try:
                self.receive(inbox)
            except (OSError, http.client.HTTPException) as error:
                cause = getattr(error, "strerror", None) or error
                if self.problem is None:
                    log.warning("%s: %s. Trying again.", self.name, cause)
                self.state, self.problem, self.failures = "reconnecting", str(cause), self.failures + 1
                if time.monotonic() - began > LONGEST_PAUSE:
                    self._pause = FIRST_PAUSE
                inbox.closed.wait(self._pause)
                self._pause = min(2 * self._pause, LONGEST_PAUSE)

    def receive(self, inbox: Inbox) -> None:
        """Deliver until the inbox is closed, or raise OSError."""
        raise NotImplementedError

    def _working(self) -> None:
        self.state, self.problem, self._pause = "connected", None, FIRST_PAUSE


class Tcp(Reconnecting):
    """When the inbox is full, the sender has to wait."""

    def __init__(self, url: str, reading: dict[str, Any]) -> None:
        super().__init__(url, reading)
        self._address = _host_and_port(url)

    def receive(self, inbox: Inbox) -> None:
        with socket.create_connection(self._address, CONNECT_SECONDS) as connection:
            connection.settimeout(GLANCE)
            self.state, self.problem, heard = "connected", None, time.monotonic()
            try:
                while not inbox.closed.is_set():
                    data = _received(connection)
                    if data == b"":
                        raise ConnectionError("The connection was closed")
                    if data is not None:
                        self._deliver(data, inbox)
                        heard = time.monotonic()
                    elif time.monotonic() - heard > DEAD_SECONDS:
                        raise TimeoutError(f"Nothing came for {DEAD_SECONDS:.0f} s")
            finally:
                inbox.put(self, b"", whole=True)  # A line that was cut off must not join the next one.

    def _deliver(self, data: bytes, inbox: Inbox) -> None:
        self._working()
        if inbox.is_full:
            inbox.overload["times that a TCP feed had to wait"] += 1
        inbox.put(self, data)


class Udp(Source):
    """Listens for datagrams. When the inbox is full, they are dropped and counted."""

    def __init__(self, url: str, reading: dict[str, Any]) -> None:
        super().__init__(without_secrets(url), reading)
        host, port = _host_and_port(url)
        self._socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind((host, port))
        except OSError as error:
            self._socket.close()
            raise WakelineError(
                f"Cannot listen on {self.name}: {error.strerror}. Give a free port on this machine."
            ) from error
        with suppress(OSError):  # Some systems refuse a buffer of this size; others quietly give less.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 * 2**20)
        if sys.platform == "linux":
            self._socket.setsockopt(socket.SOL_SOCKET, SO_RXQ_OVFL, 1)
        self._socket.settimeout(GLANCE)
        self.address = self._socket.getsockname()

    def run(self, inbox: Inbox) -> None:
        self.state = "listening"
        with self._socket:
            while not inbox.closed.is_set():
                with suppress(TimeoutError):
                    inbox.offer(self, self._datagram(inbox), "datagrams")

    def _datagram(self, inbox: Inbox) -> bytes:
        if sys.platform != "linux":
            return self._socket.recv(CHUNK)
        data, notes, *_ = self._socket.recvmsg(CHUNK, socket.CMSG_SPACE(4))
        for *_, lost in notes:
            inbox.overload[f"datagrams that the system dropped on {self.name}"] = int.from_bytes(
                lost, sys.byteorder
            )
        return data


class Polled(Reconnecting):
    """Fetches an aircraft.json every second."""

    def __init__(self, url: str, reading: dict[str, Any]) -> None:
        super().__init__(url, reading)
        check_web_address(url, "A polled source")
        self._url = url

    def receive(self, inbox: Inbox) -> None:
        with urllib.request.urlopen(self._url, timeout=CONNECT_SECONDS) as response:
            data = response.read(MOST_POLLED_BYTES + 1)
        if len(data) > MOST_POLLED_BYTES:
            raise OSError(f"The answer has more than {MOST_POLLED_BYTES >> 20} MiB")
        self._working()
        inbox.offer(self, data, "polled answers")
        inbox.closed.wait(POLL_SECONDS)


SCHEMES = {"tcp": Tcp, "udp": Udp, "http": Polled, "https": Polled}


def _host_and_port(url: str) -> tuple[str, int]:
    parts = split_address(url)
    if parts.port is None:
        raise WakelineError(
            f"{without_secrets(url)} has no port. Write it like {parts.scheme}://localhost:10110."
        )
    return parts.hostname or "127.0.0.1", parts.port


def _received(connection: socket.socket) -> bytes | None:
    try:
        return connection.recv(CHUNK)
    except TimeoutError:
        return None
