import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from tests.tracks.scenes import messy
from wakeline.distributed import partitions
from wakeline.distributed.steps import prepare_traffic, sample_traffic
from wakeline.distributed.traffic import Scale, open_traffic
from wakeline.tracks import thresholds


@pytest.fixture
def days(tmp_path):
    """Faulty traffic in three files, cut by time, so that tracks cross from each into the next."""
    table = pl.concat(messy(seed).with_columns(pl.col("track_id") + f"-{seed}") for seed in range(6)).sort(
        "time"
    )
    (tmp_path / "days").mkdir()
    for day, part in enumerate(table.iter_slices(table.height // 3 + 1)):
        part.write_csv(tmp_path / "days" / f"{day}.csv")
    return tmp_path / "days"


def test_partitions_give_the_voyages_of_one_process(days, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "RUN_ROWS", 300)
    monkeypatch.setattr(thresholds, "SAMPLE_POINTS", 2000)
    whole = wl.prepare(wl.read(days))
    with open_traffic(days, {}, Scale(partition_points=500, work_dir=tmp_path / "work")) as traffic:
        outcome, rules = prepare_traffic(traffic)
        assert_frame_equal(outcome.table.collect(), whole.to_polars())
        assert_frame_equal(sample_traffic(traffic)[0].tracks.to_polars(), whole.to_polars())
    assert (rules, outcome.tally.dropped) == (whole.rules, whole.dropped)
    assert not list((tmp_path / "work").iterdir())


def test_a_large_history_is_sampled_alike_whatever_the_partitions(days, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.distributed.steps.LEARNED_POINTS", 1500)
    samples = []
    for points in (400, 4000):
        with open_traffic(days, {}, Scale(partition_points=points, work_dir=tmp_path)) as traffic:
            outcome, _ = sample_traffic(traffic)
        samples.append(outcome.tracks.ids.tolist())
    assert samples[0] == samples[1]
    assert 0.15 < len(samples[0]) / outcome.tally.counts["voyages"] < 0.6


@pytest.fixture
def interrupted(cli, days, tmp_path, monkeypatch):
    """A command whose first run was stopped at its third partition, and the partitions prepared so far."""
    done = []

    def prepare(raw, rules):
        done.append(raw.ids[0])
        if len(done) == 3:
            raise KeyboardInterrupt
        return wl.prepare(raw, rules)

    monkeypatch.setattr("wakeline.distributed.steps.prepare", prepare)
    command = ("prepare", days, "-o", tmp_path / "out.parquet", "--partition-points", 500)
    assert cli(*command).code != 0
    assert not (tmp_path / "out.parquet").exists()
    return command, done


def test_an_interrupted_run_resumes(cli, days, tmp_path, monkeypatch, interrupted):
    command, done = interrupted
    monkeypatch.setattr(partitions, "read_batches", None)
    assert cli(*command).code == 0
    assert len(done) == len(set(done)) + 1
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), wl.prepare(wl.read(days)).to_polars())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["days", "out.parquet"]


def test_a_changed_file_or_setting_is_not_resumed_from(cli, days, tmp_path, interrupted):
    pl.read_csv(days / "0.csv").tail(-200).write_csv(days / "0.csv")
    assert cli(*interrupted[0], "--min-points", 9).code == 0
    expected = wl.prepare(wl.read(days), min_points=9).to_polars()
    assert_frame_equal(pl.read_parquet(tmp_path / "out.parquet"), expected)
