import time

import pytest

import bayescrowd as bc


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, tick=lambda: None):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)
            tick()

    return wait


@pytest.fixture(scope="session")
def small():
    return bc.datasets.simulate_categories(items=20, seed=0).data
