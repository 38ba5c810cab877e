"""A real scheduler and two worker processes, on loopback."""

import logging
import os
import signal
import socket
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from wakeline.distributed.steps import check_traffic
from wakeline.distributed.traffic import Scale, open_traffic
from wakeline.simulate.airspace import simulate_airspace

dask = pytest.importorskip("dask.distributed")


@pytest.fixture(scope="module")
def scheduler():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with dask.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


def test_learn_and_check_equal_one_process(cli, scheduler, harbour, harbour_model, tmp_path):
    spread = ("--scheduler", scheduler, "--partition-points", 8000, "--work-dir", tmp_path)
    assert cli("learn", harbour / "history.csv", "-o", tmp_path / "m.wakeline", *spread).code == 0
    alone = cli("check", harbour_model, harbour / "today.csv")
    together = cli("check", tmp_path / "m.wakeline", harbour / "today.csv", *spread)
    assert together.out.count("\n") > 200
    assert (together.out, together.err) == (alone.out, alone.err)


def test_types_equal_one_process(cli, scheduler, tmp_path):
    wl.write(simulate_airspace(40, seed=3)[0], tmp_path / "flights.parquet")
    command = (
        "identify",
        "predict",
        Path(__file__).parents[1] / "stored/types-1.wakeline",
        tmp_path / "flights.parquet",
    )
    alone, together = (
        cli(*command),
        cli(*command, "--scheduler", scheduler, "--partition-points", 1000, "--work-dir", tmp_path),
    )
    assert together.out.count("\n") > 40
    assert together.err == alone.err
    assert_frame_equal(pl.read_csv(together.out.encode()), pl.read_csv(alone.out.encode()), abs_tol=1e-5)


def test_local_workers_equal_one_process(cli, harbour, tmp_path):
    spread = ("--workers", 2, "--partition-points", 5000, "--work-dir", tmp_path)
    assert (
        cli("prepare", harbour / "today.csv", *spread).out == cli("prepare", harbour / "today.csv").out != ""
    )


def die_once(mark, step, raw):
    try:
        mark.touch(exist_ok=False)
    except FileExistsError:
        return step(raw)
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_killed_worker_changes_nothing(scheduler, harbour, harbour_model, tmp_path):
    monitor = wl.load(harbour_model)
    with open_traffic(harbour / "today.csv", {}) as traffic:
        expected = check_traffic(traffic, monitor)[0].table
    with open_traffic(harbour / "today.csv", {}, Scale(scheduler, None, tmp_path, 3000)) as traffic:
        apply = traffic.apply
        traffic.apply = lambda step, description: apply(
            partial(die_once, tmp_path / "killed", step), description
        )
        assert_frame_equal(check_traffic(traffic, monitor)[0].table.collect(), expected)
    assert (tmp_path / "killed").exists()


@pytest.mark.parametrize("options", [{"metric": "sthd"}, {"metric": "hausdorff", "directed": True}])
def test_blocks_of_distances_equal_the_whole(scheduler, options):
    random = np.random.default_rng(0)
    tracks = wl.Tracks.from_arrays([random.normal(size=(5 + n, 2)).cumsum(axis=0) for n in range(25)])
    for others in (None, tracks[:12]):
        blocks = wl.pairwise_blocks(tracks, others, scheduler=scheduler, block=10, **options)
        np.testing.assert_array_equal(blocks, wl.pairwise(tracks, others, **options))


def test_an_absent_scheduler_is_named(cli, harbour, monkeypatch):
    monkeypatch.setattr("wakeline.distributed.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        run = cli("prepare", harbour / "today.csv", "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert run.code == 1
    assert "No Dask scheduler answers" in run.err
