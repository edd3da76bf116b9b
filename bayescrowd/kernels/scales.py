"""Arithmetic on probabilities or on their logs, so that one loop serves for both."""

import numpy as np

from bayescrowd.kernels import internal

type Logs = bool | None
"""None for plain probabilities. Numba compiles each of the two apart, when it is first needed."""


@internal
def lift(probability: float, logs: Logs) -> float:
    return probability if logs is None else np.log(probability)


@internal
def times(first: float, second: float, logs: Logs) -> float:
    return first * second if logs is None else first + second


@internal
def plus(first: float, second: float, logs: Logs) -> float:
    return first + second if logs is None else np.logaddexp(first, second)


@internal
def share(part: float, whole: float, logs: Logs) -> float:
    """Never in logs. Many parts of one whole need only one division."""
    return part * (1 / whole) if logs is None else np.exp(part - whole)
