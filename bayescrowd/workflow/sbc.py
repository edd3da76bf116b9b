"""Simulation-based calibration of a Gibbs sampler against its model's graph (Talts et al. 2018)."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy.stats import cramervonmises

from bayescrowd.core.belief import Variable
from bayescrowd.core.draws import each_draw, point_group, thinned
from bayescrowd.core.problem import Problem
from bayescrowd.datasets import simulate_categories, simulate_ratings
from bayescrowd.errors import require_whole
from bayescrowd.inference.gibbs import run_chains
from bayescrowd.modelling.graph_model import GraphModel
from bayescrowd.modelling.rating import RatingModel
from bayescrowd.progress import progress_bar

ITEMS, ANNOTATORS, LABELS_PER_ITEM = 15, 5, 3
RANKED_DRAWS = 20


def calibration_ranks(
    model: GraphModel,
    simulations: int = 200,
    *,
    known: int = 0,
    thin: int = 5,
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Draw parameters and labels from the graph, sample with the kernel, and rank the parameters.

    If the sampler draws from the graph's posterior, every column is uniform on 0 to 1.

    Parameters
    ----------
    model
        A model with a Gibbs kernel.
    simulations
        How many small crowds to simulate: 15 items, each with 3 labels from among 5 annotators.
    known
        How many of the items are known. A prior that cannot tell a crowd from its mirror image
        needs some, as the samplers keep to the image that agrees with the votes.
    thin
        Steps between the 20 draws that are ranked, which must be nearly independent.

    Returns
    -------
    pandas.DataFrame
        One row a simulation. The columns are the last entry of each free variable, and the
        `log_likelihood`, which depends on them all.
    """
    require_whole("simulations", simulations, 2)
    require_whole("known", known, 0)
    require_whole("thin", thin, 1)
    model, design = _fixed_design(model, known)
    if not isinstance(model, GraphModel) or model.kernel_chains(design) is None:
        raise ValueError(f"{model.name} has no Gibbs kernel to calibrate. NUTS needs no such test.")
    graph, rng = model.graph(design), np.random.default_rng(seed)
    observed = {each.name: each for each in graph.model.observed_RVs}
    simulate = graph.evaluator(observed, seed + 1)
    score = graph.evaluator({"log": graph.log_likelihood["item"].sum()})
    class_prior = graph.evaluator({"prior": getattr(graph, "class_prior", graph.crowd.item)})
    rows, truths = [], []
    with progress_bar("Calibrating", simulations, progress) as bar:
        for number, truth in enumerate(islice(graph.prior_draws(seed, *observed), simulations)):
            # Given the parameters alone, adversaries would be drawn from their posterior.
            problem, simulated = design, {name: truth.pop(name) for name in observed}
            if design.classes is not None:
                chances = np.broadcast_to(class_prior(truth)["prior"], (ITEMS, design.n_classes))
                classes = rng.multinomial(1, chances).argmax(axis=1)
                given = np.where(design.is_known, classes, -1).astype(design.known.dtype)
                graph.load(problem := replace(design, known=given))
                simulated = simulate(truth)
            problem = _with_simulated(problem, simulated)
            graph.load(problem)
            start = model.kernel_chains(problem)
            assert start is not None
            steps = {"draws": RANKED_DRAWS * thin, "tune": 10 * thin, "seed": seed + number}
            posterior, *_ = run_chains(start, {}, chains=1, keep=None, progress=False, **steps)
            point = {name: Variable(graph.dims(name), at) for name, at in truth.items()}
            draws = [
                *each_draw(model.align(point_group(point, {}))),
                *each_draw(thinned(posterior, RANKED_DRAWS)),
            ]
            values = np.array(
                [[*(at[n].flat[-1] for n in truth), score(at)["log"]] for at in draws]
            )
            below, level = (values < values[0]).sum(axis=0), (values == values[0]).sum(axis=0)
            rows.append((below + level * rng.random(len(below))) / len(draws))
            truths.append(values[0])
            bar.update()
    # A variable that the prior holds at one value has no rank to speak of.
    return pd.DataFrame(rows, columns=[*truth, "log_likelihood"]).loc[:, np.ptp(truths, axis=0) > 0]


def uniformity(ranks: pd.DataFrame) -> pd.Series:
    """Test each column of `calibration_ranks` for a shift or a wrong width, giving p-values."""

    def p_value(column: pd.Series) -> float:
        tests = (cramervonmises(each, "uniform") for each in (column, (2 * column - 1).abs()))
        return min(1.0, 2 * min(test.pvalue for test in tests))

    return ranks.apply(p_value)


def _fixed_design(model: GraphModel, known: int) -> tuple[GraphModel, Problem]:
    sizes = (ITEMS, ANNOTATORS, LABELS_PER_ITEM)
    is_known = np.arange(ITEMS) < known
    # A prior that follows the labels is a prior only while what it is scaled to stays fixed.
    if model.kind == "categories":
        design = simulate_categories(*sizes).data.problem()
        codes = np.where(is_known, 0, -1).astype(design.known.dtype)
        return model, replace(design, known=codes, reference=design)
    if isinstance(model, RatingModel):
        model = model.in_fixed_units()
    design = simulate_ratings(*sizes, scale=(-3, 3)).data.problem()
    return model, replace(design, known=np.where(is_known, np.resize([-2.0, 2.0], ITEMS), np.nan))


def _with_simulated(problem: Problem, simulated: dict[str, np.ndarray]) -> Problem:
    known = problem.known.copy()
    known[problem.is_known] = simulated.get("known_truth", known[problem.is_known])
    return replace(problem, known=known, label=simulated["label"].astype(problem.label.dtype))
