import copy

import pytest

import wakeline as wl
from wakeline.simulate.harbor import simulate_harbor
from wakeline.simulate.patterns import simulate_patterns


@pytest.fixture(scope="session")
def history():
    return simulate_patterns(600, 0)


@pytest.fixture(scope="session")
def monitor(history):
    return wl.Monitor(risk=0.01).fit(*history)


@pytest.fixture
def own_monitor(monitor):
    """A copy that a test may teach."""
    return copy.deepcopy(monitor)


@pytest.fixture(scope="session")
def ordinary():
    return simulate_patterns(500, 0, seed=1)


@pytest.fixture(scope="session")
def mixed():
    return simulate_patterns(40, 10, seed=2)


@pytest.fixture(scope="session")
def harbor():
    return simulate_harbor(400)


@pytest.fixture(scope="session")
def harbor_monitor(harbor):
    return wl.Monitor().fit(harbor.tracks, harbor.labels)


@pytest.fixture(scope="session")
def today():
    return simulate_harbor(200, strays=10, seed=1)
