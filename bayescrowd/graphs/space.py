"""A graph's free variables as one unconstrained vector, a position, and its density there."""

from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
from pytensor.compile.mode import Mode
from pytensor.link.vm import VMLinker

from bayescrowd.core.predictive import Point
from bayescrowd.graphs.crowd import Tensor

# Runs a graph as NumPy calls. That is ready in a second or two, where Numba takes most of a
# minute, which only a sampler's millions of evaluations win back.
INTERPRETED = Mode(VMLinker(use_cloop=False, c_thunks=False), "fast_run").excluding(
    "fusion", "inplace", "cxx_only", "BlasOpt"
)


def interpret(inputs: list[Tensor], outputs: list[Tensor], seed: int = 0) -> Any:
    """Make a function of some tensors, without compiling it."""
    return pm.pytensorf.compile(
        inputs, outputs, seed, mode=INTERPRETED, on_unused_input="ignore", allow_input_downcast=True
    )


class Space:
    """Converts between draws and positions. `log_volume` is added to the model's density."""

    def __init__(self, model: pm.Model, log_volume: Tensor | None = None) -> None:
        if discrete := model.discrete_value_vars:
            raise ValueError(
                f"The model has the discrete variable {discrete[0].name!r}. Sum it out by hand, "
                "as MAP and NUTS need gradients."
            )
        self._model, self._log_volume = model, log_volume
        point = model.initial_point(0)
        self._initial = [point[value.name] for value in model.value_vars]
        self.shapes = {model.values_to_rvs[at]: point[at.name].shape for at in model.value_vars}
        self._ends = np.cumsum([each.size for each in self._initial])[:-1]

    def position(self, draw: Point) -> np.ndarray:
        """The position of a draw. Variables that it lacks take PyMC's initial values."""
        values = self._initial
        if given := {each: draw[each.name] for each in self._model.free_RVs if each.name in draw}:
            point = pm.initial_point.make_initial_point_fn(model=self._model, overrides=given)(0)
            values = [point[value.name] for value in self._model.value_vars]
        return np.concatenate([each.ravel() for each in values])

    def draw(self, position: np.ndarray) -> dict[str, np.ndarray]:
        """Every free and deterministic variable at a position."""
        names = [each.name for each in self._model.free_RVs + self._model.deterministics]
        return dict(zip(names, self._constrain(*self._split(position)), strict=True))

    def log_density(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """The log posterior and its gradient. The Jacobian keeps its mode off the boundary."""
        density, *gradients = self._density(*self._split(position))
        return float(density), np.concatenate([gradient.ravel() for gradient in gradients])

    def _split(self, position: np.ndarray) -> list[np.ndarray]:
        parts = np.split(position, self._ends)
        return [part.reshape(like.shape) for part, like in zip(parts, self._initial, strict=True)]

    @cached_property
    def _density(self) -> Any:
        model, density = self._model, self._model.logp()
        if self._log_volume is not None:
            density += model.replace_rvs_by_values([self._log_volume])[0]
        density = pm.pytensorf.rewrite_pregrad(density)
        gradients = pytensor.grad(density, model.value_vars, disconnected_inputs="ignore")
        return interpret(model.value_vars, [density, *gradients])

    @cached_property
    def _constrain(self) -> Any:
        model = self._model
        named = model.replace_rvs_by_values(model.free_RVs + model.deterministics)
        return interpret(model.value_vars, named)
