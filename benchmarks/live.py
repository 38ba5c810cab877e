"""`wakeline serve` under load: throughput, the delay of alerts, memory and the page.

The server runs in a process of its own and reads a TCP socket on loopback. The traffic is the simulated
harbour with 10,000 targets under way at once, a tenth of them strays. Every message is a position, which is
the most costly kind; on a real ADS-B feed most are not.
"""

import shutil
import tempfile
import threading
import time
from collections import deque
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import psutil

import wakeline as wl
from benchmarks.harness import best_seconds, figure, run_sections
from tests.server.support import Receiver, nmea_lines, numbered, sbs_lines, serve_command
from wakeline.simulate.harbor import FIRST_DAY, simulate_harbor

TARGETS, ROUNDS, EVERY = 10_000, 25, 30.0
#: The first messages, which open the targets' voyages, are sent before any timing starts.
OPENING = 5 * TARGETS
PACKET, HALF_LOAD = 100, 10_000


@cache
def monitor():
    history = simulate_harbor(1000, every=EVERY).tracks
    return wl.Monitor(risk=0.01).fit(wl.prepare(history))


@cache
def traffic():
    """`ROUNDS` points of each target, from anywhere in its voyage, all at the same time of day."""
    tracks = simulate_harbor(TARGETS, TARGETS // 9, seed=1, every=EVERY).tracks
    random = np.random.default_rng(0)
    tracks = tracks[np.flatnonzero(tracks.lengths >= ROUNDS)[:TARGETS]]
    first = tracks.offsets[:-1] + random.integers(0, tracks.lengths - ROUNDS + 1)
    rows = (first[:, None] + np.arange(ROUNDS)).ravel()
    times = tracks.time[rows] + np.repeat(
        FIRST_DAY + random.uniform(0, EVERY, TARGETS) - tracks.time[first], ROUNDS
    )
    moments = pl.Series("time", np.round(times).astype(np.int64) * 1000).cast(pl.Datetime("ms", "UTC"))
    return numbered(tracks.to_polars()[rows].with_columns(moments))


@contextmanager
def served(lines):
    """A server that has taken in the `OPENING` of these lines."""
    with tempfile.TemporaryDirectory() as folder, closing(Receiver()) as receiver:
        monitor().save(model := Path(folder, "harbor.wakeline"))
        with serve_command(model, receiver.url) as (process, api):
            receiver.send(b"".join(lines[:OPENING]))
            api.wait_for_points(OPENING)
            yield receiver, api, psutil.Process(process.pid)


def processor_seconds(process):
    return sum(process.cpu_times()[:2])


def messages_a_second(name, lines, **beside):
    with served(lines) as (receiver, api, process):
        data, count = b"".join(lines[OPENING:]), len(lines) - OPENING
        start, before = time.perf_counter(), processor_seconds(process)
        receiver.send(data)
        health = api.wait_for_points(len(lines))
        rate, effort = count / (time.perf_counter() - start), processor_seconds(process) - before
    figure(name, rate, "messages/s", **beside)
    figure(f"{name}, for each second of processor time", count / effort, "messages")
    figure(f"{name}, share with a verdict; cleaning holds the rest", health["judged"] / health["points"])
    return rate


def send_paced(receiver, lines):
    """Send at half the target load; return when each packet was due."""
    packets = [b"".join(lines[at : at + PACKET]) for at in range(0, len(lines), PACKET)]
    due = time.perf_counter() + np.arange(len(packets)) * PACKET / HALF_LOAD
    for packet, moment in zip(packets, due, strict=True):
        time.sleep(max(moment - time.perf_counter(), 0))
        receiver.send(packet)
    return due


def releasing_rows():
    """For each cleaned point, the row of the message on whose arrival the cleaning rules let it through."""
    address = pl.col("number").map_elements("{:06x}".format, pl.String)
    points = (
        traffic().select(address.alias("track_id"), "time", pl.col("lon", "lat").round(5)).with_row_index()
    )
    preparer, found = wl.LivePreparer(monitor().rules_), []
    for part in points.iter_slices(TARGETS // 4):
        last = part.group_by(identity="track_id").agg(release=pl.col("index").max())
        released = preparer.push(part).points.with_columns(pl.col("identity").cast(pl.String))
        found.append(released.join(last, "identity").select("track_id", "time", "index", "release"))
    table = pl.concat(found).with_columns(pl.col("time").dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
    return {(track_id, moment): rows for track_id, moment, *rows in table.iter_rows()}


def throughput():
    """From socket to verdict, with 10,000 targets"""
    import pyais

    messages_a_second("SBS", sbs_lines(traffic()), at_least=20_000)
    lines = nmea_lines(traffic())
    sentences = [line[line.index(b"!") :].strip() for line in lines[:30_000]]
    peer = len(sentences) / best_seconds(lambda: deque(map(pyais.decode, sentences), 0), 2, False)
    rate = messages_a_second("NMEA", lines, peer=f"a bare pyais.decode loop: {peer:,.0f}")
    figure("NMEA against that loop", rate / peer, "x", at_least=0.5)


def latency():
    """From a message to its alert on the event stream, at 10,000 messages a second"""
    lines, rows = sbs_lines(traffic()), releasing_rows()
    with served(lines) as (receiver, api, process):
        events, before = api.listen(), processor_seconds(process)
        due = send_paced(receiver, lines[OPENING:])
        api.wait_for_points(len(lines))
        busy = (processor_seconds(process) - before) / (due[-1] - due[0])
        time.sleep(0.3)
    own, release = np.array([rows[alert["track_id"], alert["time"]] for _, alert, _ in events]).T
    delays = 1000 * (np.array([arrival for *_, arrival in events]) - due[(release - OPENING) // PACKET])
    figure(f"median of {len(delays)} alerts", np.median(delays), "ms")
    figure("99th percentile", np.quantile(delays, 0.99), "ms", at_most=100)
    steady = delays[release >= OPENING + 2 * HALF_LOAD]
    figure("the same without the first 2 s, in which the last voyages open", np.quantile(steady, 0.99), "ms")
    figure(
        "alerts whose point cleaning held for a later message, from which they are timed",
        np.mean(own < release),
    )
    figure("cores in use", busy)


def page():
    """The page in Chromium without a graphics card, with 10,000 targets at 10,000 messages a second"""
    from playwright.sync_api import sync_playwright

    lines = sbs_lines(traffic())
    with served(lines) as (receiver, api, _), sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab, start = browser.new_page(), time.perf_counter()
        tab.goto(api.url)
        tab.wait_for_function("() => map?.features.targets?.length > 9000 && document.body.dataset.map")
        figure("from opening to 10,000 targets drawn", time.perf_counter() - start, "s")
        sender = threading.Thread(target=send_paced, args=(receiver, lines[OPENING:]))
        sender.start()
        answers = []
        while sender.is_alive():
            start = time.perf_counter()
            tab.evaluate("() => { hideDetail(); document.querySelectorAll('#list button')[3].click() }")
            tab.wait_for_function("() => !byId('detail').hidden", polling=20)
            answers.append(time.perf_counter() - start)
            time.sleep(1.5)
        figure("from a click to the details, median", np.median(answers), "s")
        figure("from a click to the details, worst", max(answers), "s")
        figure("the page's heap", tab.evaluate("() => performance.memory.usedJSHeapSize") / 1e6, "MB")
        browser.close()


def memory():
    """The server's memory over 10 million points; 10,000 targets leave and others come every 250,000"""
    lines = sbs_lines(traffic())
    block, day, sizes = b"".join(lines), traffic()["time"][0], {}
    with served(lines) as (receiver, api, process):
        for turn in range(1, 41):
            later = day + np.timedelta64(turn, "D").item()
            dated = block.replace(f"{day:%Y/%m/%d}".encode(), f"{later:%Y/%m/%d}".encode())
            receiver.send(dated.replace(b"MSG,3,1,1,4", b"MSG,3,1,1,%d" % (4 + turn % 4)))
            if turn % 8 == 0:
                api.wait_for_points(OPENING + turn * len(lines))
                sizes[turn] = process.memory_info().rss / 1e6
                figure(f"after {turn * len(lines):,} points", sizes[turn], "MB")
    figure("the last against the first", sizes[40] / sizes[8], "x", at_most=1.1)


if __name__ == "__main__":
    run_sections(throughput, latency, page, memory)
