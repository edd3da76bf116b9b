"""nutpie's own sampler, on a standard Normal in Python, so that nothing is compiled."""

import signal
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace

import numpy as np
import nutpie
import pytest
from nutpie.compiled_pyfunc import PyFuncModel, from_pyfunc

from bayescrowd.inference.nuts import run_nuts


@dataclass(frozen=True)
class Compiled(PyFuncModel):
    initial_point_func: object = None


@pytest.fixture
def sample(monkeypatch):
    def sampled(at_each_gradient, draws, tune):
        def density(x):
            at_each_gradient()
            return -(x @ x) / 2, -x

        expand = lambda *_: lambda x: {"x": x.copy()}  # noqa: E731
        model = from_pyfunc(1, lambda: density, expand, [np.dtype(float)], [(1,)], ["x"])
        monkeypatch.setattr(nutpie, "compile_pymc_model", lambda *_, **__: Compiled(**vars(model)))
        variables = SimpleNamespace(free_RVs=[SimpleNamespace(name="x")], deterministics=[])
        options = {"chains": 1, "seed": 0, "target_accept": 0.8, "progress": False}
        graph = SimpleNamespace(model=variables)
        return run_nuts(graph, np.zeros(1), draws=draws, tune=tune, **options)

    return sampled


def test_a_whole_run_gives_every_draw(sample):
    draws = sample(lambda: None, draws=500, tune=100)["posterior"]["x"]
    assert draws.shape == (1, 500, 1)
    assert float(draws.std()) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("tune", [10, 10**6], ids=["while drawing", "while tuning"])
def test_ctrl_c_is_raised_and_stops_the_chains(sample, tune):
    gradients = count()

    def press_ctrl_c_once():
        if next(gradients) == 1000:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        sample(press_ctrl_c_once, draws=10**6, tune=tune)
    stopped_at = next(gradients)
    sample(lambda: None, draws=50, tune=10)
    assert next(gradients) == stopped_at + 1 < 10**6
