import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from wakeline.cli import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. Tests that ask for it skip where it is absent."""
    folder = Path(os.environ.get("WAKELINE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are not here")
    return folder


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run the command line in this process; the result has `code`, `out` and `err`."""
    # What a command says must not depend on how long it took.
    monkeypatch.setattr("wakeline.cli.terminal.NOTABLE_SECONDS", float("inf"))

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium, headless."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--enable-unsafe-swiftshader", "--disable-quic"]
        chromium = playwright.chromium.launch(executable_path=path, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def harbour(tmp_path_factory):
    """A folder with the simulated harbour's `history.csv` and `today.csv`. Do not write to it."""
    import wakeline as wl
    from wakeline.cli.demo import simulated_harbour

    folder = tmp_path_factory.mktemp("harbour")
    for tracks, name in zip(simulated_harbour(), ("history.csv", "today.csv"), strict=True):
        wl.write(tracks, folder / name)
    return folder


@pytest.fixture(scope="session")
def harbour_model(harbour, tmp_path_factory):
    """The path of a monitor learned from the harbour's history."""
    import wakeline as wl

    path = tmp_path_factory.mktemp("model") / "harbor.wakeline"
    wl.Monitor().fit(wl.prepare(wl.read(harbour / "history.csv"))).save(path)
    return path
