import numpy as np
import pytest

from wakeline import WakelineError
from wakeline.base.threads import run_blocks, thread_count, track_blocks


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_order(threads):
    assert run_blocks(lambda block: -block, range(50), threads) == [-block for block in range(50)]


def test_the_environment_sets_the_default_number_of_threads(monkeypatch):
    monkeypatch.setenv("WAKELINE_THREADS", "5")
    assert (thread_count(None), thread_count(2)) == (5, 2)
    with pytest.raises(WakelineError, match="1 or more"):
        thread_count(0)


def test_blocks_cover_whole_tracks_once():
    assert track_blocks(np.array([0, 4, 30, 31, 35]), 10) == [(0, 2), (2, 4)]
    assert track_blocks(np.array([0])) == []
