"""Where events are pushed: stream clients and a webhook. Their queues are bounded and never block."""

import asyncio
import http.client
import json
import logging
import queue
import threading
import urllib.request
from collections import Counter, deque
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any

from wakeline.server.addresses import check_web_address

MOST_CLIENTS = 64
MOST_WAITING_EVENTS = 20_000
MOST_WAITING_CALLS = 1000
#: The pause before each attempt to call the webhook, and how long an attempt may take, in seconds.
WEBHOOK_PAUSES, WEBHOOK_TIMEOUT = (0.0, 1.0, 5.0), 5.0
HEARTBEAT_SECONDS = 15.0

log = logging.getLogger(__name__)


class Client:
    """One reader of the event stream. Make it on the event loop."""

    def __init__(self, kinds: set[str]) -> None:
        self.kinds = kinds
        self.missed = 0
        self._waiting: deque[str] = deque()
        self._loop = asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._open = True

    def offer(self, messages: Sequence[str]) -> int:
        """Queue what there is room for, from any thread; return how many found none."""
        room = max(MOST_WAITING_EVENTS - len(self._waiting), 0)
        lost = max(len(messages) - room, 0)
        self._waiting.extend(messages[:room])
        self.missed += lost
        self._wake()
        return lost

    def close(self) -> None:
        self._open = False
        self._wake()

    async def chunks(self) -> AsyncIterator[str]:
        """Server-sent events, with an `overflow` event wherever some were lost."""
        yield ": connected\n\n"
        told = 0
        while self._open:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), HEARTBEAT_SECONDS)
            self._woken.clear()
            missed = self.missed
            messages = [self._waiting.popleft() for _ in range(len(self._waiting))]
            if missed > told:
                messages.append(_message("overflow", {"missed": missed - told}))
                told = missed
            yield "".join(messages) or ": idle\n\n"

    def _wake(self) -> None:
        with suppress(RuntimeError):  # The loop has ended.
            self._loop.call_soon_threadsafe(self._woken.set)


class Broadcast:
    """All readers of the event stream."""

    def __init__(self, overload: Counter[str]) -> None:
        self.clients: set[Client] = set()
        self._overload = overload

    def publish(self, kind: str, records: Sequence[dict[str, Any]]) -> None:
        clients = [client for client in list(self.clients) if kind in client.kinds]
        if clients and records:
            messages = [_message(kind, record) for record in records]
            if lost := sum(client.offer(messages) for client in clients):
                self._overload["events that a slow client missed"] += lost

    def close(self) -> None:
        for client in list(self.clients):
            client.close()


def _message(kind: str, record: dict[str, Any]) -> str:
    return f"event: {kind}\ndata: {json.dumps(record)}\n\n"


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> None:
        """Alerts go to the address given and nowhere else."""


class Webhook:
    """Posts each alert as JSON, from a thread of its own."""

    def __init__(self, url: str, overload: Counter[str]) -> None:
        check_web_address(url, "The webhook")
        self.delivered = 0
        self._url, self._overload = url, overload
        self._waiting: queue.Queue[dict[str, Any]] = queue.Queue(MOST_WAITING_CALLS)
        self._opener = urllib.request.build_opener(_NoRedirects)

    def send(self, alert: dict[str, Any]) -> None:
        try:
            self._waiting.put_nowait(alert)
        except queue.Full:
            self._overload["alerts that a slow webhook missed"] += 1

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            with suppress(queue.Empty):
                self._deliver(self._waiting.get(timeout=0.2), stop)

    def _deliver(self, alert: dict[str, Any], stop: threading.Event) -> None:
        request = urllib.request.Request(
            self._url, json.dumps(alert).encode(), {"Content-Type": "application/json"}
        )
        problem = "the server stopped"
        for pause in WEBHOOK_PAUSES:
            if stop.wait(pause):
                break
            try:
                self._opener.open(request, timeout=WEBHOOK_TIMEOUT).close()
            except (OSError, http.client.HTTPException) as error:
                problem = str(error)
            else:
                self.delivered += 1
                return
        self._overload["alerts that the webhook did not take"] += 1
        log.warning("The webhook did not take alert %s: %s", alert["id"], problem)
