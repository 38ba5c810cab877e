"""What shows only in a process of its own: Ctrl-C and the cache of compiled kernels."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import wakeline

ENDLESS = """
import numpy as np, wakeline as wl
tracks = wl.Tracks.from_arrays(np.random.default_rng(0).random((5, 400_000, 2)))
small = wl.Tracks.from_arrays(np.zeros((5, 2, 2)))
wl.{call}(small, metric="dtw")
print("started", flush=True)
wl.{call}(tracks, metric="dtw", threads={threads})
"""

CACHED = """
import wakeline as wl
from wakeline.distances import forms, kernels
print(wl.pairwise(wl.Tracks.from_arrays([[(0, 0)], [(3, 4)]]))[0, 1])
print(len(kernels.few(forms.Form("hausdorff", 2, False)).stats.cache_hits))
print(kernels.__file__)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
@pytest.mark.parametrize(("call", "threads"), [("pairwise", 1), ("nearest", 2)])
def test_ctrl_c_stops_even_one_long_pair(call, threads):
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    command = [sys.executable, "-c", listen + ENDLESS.format(call=call, threads=threads)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="sets the user's cache folder as Linux does")
def test_kernels_are_cached_for_an_install_that_cannot_be_written(tmp_path):
    install = tmp_path / "wakeline"
    shutil.copytree(Path(wakeline.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__"))
    (install / "distances" / "__pycache__").touch()  # A file in the folder's place stops even root.
    env = {**os.environ, "PYTHONPATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    env.pop("NUMBA_CACHE_DIR", None)
    for hits in "01":
        printed = subprocess.check_output([sys.executable, "-c", CACHED], env=env, text=True)
        assert printed.splitlines() == ["5.0", hits, str(install / "distances" / "kernels.py")]
