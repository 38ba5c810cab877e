import threading
from contextlib import ExitStack, closing
from types import SimpleNamespace

import polars as pl
import pytest

import wakeline as wl
from tests.server.support import Api, Receiver, numbered, sbs_lines, until
from wakeline.server.feed import open_sources, rules_for
from wakeline.server.service import Service
from wakeline.server.serving import Server, address_of, listen
from wakeline.simulate.harbor import simulate_harbor


@pytest.fixture(scope="package")
def harbor(tmp_path_factory):
    """A model file, a day of traffic as points and as an SBS recording, and the alerts that it holds."""
    folder = tmp_path_factory.mktemp("harbor")
    history = simulate_harbor(150, every=60).tracks
    monitor = wl.Monitor(risk=0.02).fit(wl.prepare(history))
    monitor.save(model := folder / "harbor.wakeline")
    points = numbered(simulate_harbor(12, 4, seed=1, hours=0.1, every=60).tracks.to_polars())
    lines = sbs_lines(points)
    (recording := folder / "today.sbs").write_bytes(b"".join(lines))
    verdicts = monitor.predict(wl.prepare(wl.read(recording), monitor.rules_))
    alerts = verdicts.filter(pl.col("outlier"))["track_id"].sort().to_list()
    assert len(alerts) >= 3
    return SimpleNamespace(model=model, points=points, lines=lines, recording=recording, alerts=alerts)


@pytest.fixture
def receiver():
    with closing(Receiver()) as receiver:
        yield receiver


@pytest.fixture
def serve(harbor, tmp_path):
    """Start a server in this process, on a free loopback port. Its API has the `service`."""
    with ExitStack() as stack:

        def start(*names, token=None, monitor=None, folder=tmp_path / "state", **options):
            monitor = monitor or wl.load(harbor.model)
            sources = open_sources(list(map(str, names)), monitor, {}, 0)
            learned = folder / "learned.wakeline"
            service = Service(monitor, sources, rules_for(monitor, sources), learned, **options)
            server, listener = (
                Server(service, token=token),
                stack.enter_context(listen("127.0.0.1", 0, token)),
            )
            api = stack.enter_context(Api(address_of(listener)))
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join, 30)
            stack.callback(setattr, server, "should_exit", True)
            until(lambda: server.started)
            api.service = service
            return api

        yield start


@pytest.fixture
def replayed(serve, harbor):
    """A server that has replayed the whole recording."""
    api = serve(harbor.recording)
    until(lambda: api.json("/health")["sources"][0]["state"] == "ended")
    with api.service.feed.lock:
        return api
