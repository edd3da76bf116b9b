"""M-CBS without its graph. Each of its two forms has a solver and a chain."""

from functools import partial
from typing import Any

from bayescrowd.core.problem import Problem
from bayescrowd.modelling.graph_model import KERNELS, ChainMaker, Kernel
from bayescrowd.models.mcbs.default import DefaultChain, VariationalEstimate
from bayescrowd.models.mcbs.estimate import Estimate
from bayescrowd.models.mcbs.model import MCBS
from bayescrowd.models.mcbs.published import JointMode, PublishedChain


def _form(model: MCBS) -> tuple[Any, Any]:
    return (JointMode, PublishedChain) if model.published else (VariationalEstimate, DefaultChain)


def _solver(model: MCBS, problem: Problem) -> Estimate:
    return _form(model)[0](model, problem)


def _chains(model: MCBS, problem: Problem) -> ChainMaker:
    start = _solver(model, problem)
    start.solve(problem)
    return partial(_form(model)[1], start)


KERNELS[MCBS] = Kernel(_solver, _chains)
