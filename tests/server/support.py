"""A pretend receiver and a client, on loopback, for the tests and the benchmarks of the live server."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from functools import reduce
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from operator import xor

import httpx
import polars as pl

from wakeline.tracks.geodesy import KNOT

_ARMOUR = bytes(code + 48 + 8 * (code > 39) for code in range(64))


def until(condition, seconds=60.0, pause=0.02):
    """Wait for `condition()` to give something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return result


def numbered(points):
    """The points in order of time, with a `number` for each track that serves as its address or MMSI."""
    number = pl.col("track_id").rank("dense").cast(pl.Int64) + 0x400000
    return points.with_columns(number=number).sort("time", maintain_order=True)


def sbs_lines(points):
    """An airborne position message for each of the `numbered` points."""
    stamps = points["time"].dt.strftime("%Y/%m/%d,%H:%M:%S%.3f")
    return [
        f"MSG,3,1,1,{number:06X},1,{stamp},{stamp},,,,,{lat:.5f},{lon:.5f},,,0,0,0,0\r\n".encode()
        for number, stamp, lon, lat in zip(
            points["number"], stamps, points["lon"], points["lat"], strict=True
        )
    ]


def nmea_lines(points):
    """A class A position report, dated by a tag block, for each of the `numbered` points."""
    lines = []
    known = points.select("number", pl.col("time").dt.epoch("s"), "lon", "lat", "speed", "course")
    for mmsi, second, lon, lat, speed, course in known.fill_null(0).iter_rows():
        bits = 1 << 162 | mmsi << 130 | round(speed / KNOT * 10) << 108 | int(course * 10) << 40 | 511 << 31
        bits |= round(lon * 6e5) % 2**28 << 79 | round(lat * 6e5) % 2**27 << 52
        payload = bytes([_ARMOUR[bits >> shift & 63] for shift in range(162, -1, -6)])
        lines.append(
            b"\\%b\\!%b\r\n" % (_checked(b"c:%d" % second), _checked(b"AIVDM,1,1,,A,%b,0" % payload))
        )
    return lines


def _checked(body):
    return b"%b*%02X" % (body, reduce(xor, body))


def posted(points, **changes):
    """Points as the body of a post."""
    table = points.select("track_id", pl.col("time").dt.epoch("s"), "lon", "lat")
    return [{**row, **changes} for row in table.to_dicts()]


def alert_ids(api):
    return sorted(alert["track_id"] for alert in api.json("/api/alerts"))


@contextmanager
def web_server(answer):
    """A web server on loopback; `answer(body)` gives each response's status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = answer(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            with suppress(OSError):
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class Receiver:
    """Serves bytes over TCP, as a receiver does."""

    def __init__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(90)
        self.url = f"tcp://127.0.0.1:{self.listener.getsockname()[1]}"
        self._connection = None

    def send(self, data):
        if self._connection is None:
            self._connection = self.listener.accept()[0]
            self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connection.sendall(data)

    def hang_up(self):
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def close(self):
        self.hang_up()
        self.listener.close()


class Api(httpx.Client):
    def __init__(self, url):
        super().__init__(base_url=url, trust_env=False, timeout=90)
        self.url = url

    def json(self, path, **query):
        return self.get(path, params=query).raise_for_status().json()

    def wait_for_points(self, count):
        """Wait until so many points have been taken in, and return the health report."""
        return until(lambda: (health := self.json("/health"))["points"] >= count and health, 300, 0.06)

    def listen(self, **query):
        """A list that fills with the stream's events, as (kind, record, time of arrival)."""
        events = []
        client = httpx.Client(trust_env=False, timeout=None)
        response = client.send(
            client.build_request("GET", f"{self.url}api/stream", params=query), stream=True
        )
        lines = response.iter_lines()
        next(lines)

        def collect():
            with closing(client), suppress(httpx.HTTPError):
                for line in lines:
                    if line.startswith("event: "):
                        events.append((line[7:], json.loads(next(lines)[6:]), time.perf_counter()))

        threading.Thread(target=collect, daemon=True).start()
        return events


@contextmanager
def serve_command(*arguments):
    """`wakeline serve` in a process of its own, on a free port; yields the process and its API."""
    command = [sys.executable, "-m", "wakeline", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while not (address := re.search(r"live map is at (\S+)", said)):
                said += (line := process.stderr.readline())
                assert line, said
            with Api(address[1]) as api:
                yield process, api
        finally:
            process.kill()
