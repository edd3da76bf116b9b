"""Rank fits of the same labels by how well they predict labels that were left out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayescrowd.core.draws import Unit
from bayescrowd.errors import Message, some, warn
from bayescrowd.result import Fit, require_fit
from bayescrowd.workflow.draws import require_graph
from bayescrowd.workflow.folds import kfold
from bayescrowd.workflow.likelihood import loo, require_sampled
from bayescrowd.workflow.metrics import evaluate

MOST_BAD_K = 0.01


def compare(
    fits: Mapping[Any, Fit],
    by: Unit = "annotation",
    method: Literal["loo", "kfold"] = "loo",
    *,
    folds: int = 5,
    draws: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> pd.DataFrame:
    """Compare models by their expected log predictive density, through ArviZ.

    Predicting labels is not the same as finding the truth, so gold metrics stand beside it.

    Parameters
    ----------
    fits
        Fits of the same labels, by name, whose models were given the same `known`. A link changes
        only the gold metrics.
    by
        ``"annotation"`` asks about an item's next label; ``"item"``, about a new item.
    method
        ``"loo"`` is PSIS leave-one-out, which needs sampled fits. ``"kfold"`` refits each model
        `folds` times; use it for MAP fits, or when Pareto k is bad.
    draws
        About how many draws to use: by default as in `loo` and `kfold`.

    Returns
    -------
    pandas.DataFrame
        By name, best first: `rank`; `elpd` and its standard error `se`; `elpd_diff` from the best
        and its `dse`; the stacking `weight`. For leave-one-out, `p` (effective parameters),
        `max_k`, and `bad_k`, the number of points whose Pareto k is too high. Then the metrics of
        `evaluate`, if there is gold.
    """
    if method not in ("loo", "kfold"):
        raise ValueError(f"method= takes 'loo' or 'kfold', not {method!r}.")
    _require_comparable(fits, method)
    size = {} if draws is None else {"draws": draws}
    results = [
        loo(fit, by, progress=progress, **size)
        if method == "loo"
        else kfold(fit, by, folds, seed=seed, progress=progress, **size)
        for fit in fits.values()
    ]
    table = _ranked(results)
    if method == "loo":
        table["p"] = pd.Series([each.p for each in results])
        table["max_k"] = pd.Series([float(each.pareto_k.max()) for each in results])
        table["bad_k"] = pd.Series([int((each.pareto_k > each.good_k).sum()) for each in results])
    table = table.join(_gold_metrics(list(fits.values())))
    table.index = pd.Index(list(fits), name="model", tupleize_cols=False)[table.index]
    if method == "loo" and (bad := table["bad_k"] > MOST_BAD_K * results[0].n_data_points).any():
        warn(
            Message(
                "Pareto k is too high for over {:.0%} of the {}s in {}, so that elpd may be too "
                "kind. Use {method='kfold'}.",
                MOST_BAD_K,
                by,
                some(table.index[bad]),
            ),
            UserWarning,
        )
    return table


def _ranked(results: list[Any]) -> pd.DataFrame:
    """ArviZ's table, indexed by position."""
    from arviz_stats import compare as arviz_compare

    # Weights and differences ignore a shift at each point, and without it their exp underflows.
    best = np.max([each.elpd_i.to_numpy() for each in results], axis=0)
    shifted = {at: replace(each, elpd_i=each.elpd_i - best) for at, each in enumerate(results)}
    table = arviz_compare(shifted, round_to="none")
    return table[["rank", "elpd", "se", "elpd_diff", "dse", "weight"]]


def _gold_metrics(fits: list[Fit]) -> pd.DataFrame:
    """Every fit's metrics against the first gold that any has, on the items that none knows."""
    known = [item for fit in fits for item in _given(fit)]
    for fit in fits:
        if (gold := fit.data.gold) is not None and len(gold := gold[~gold.index.isin(known)]):
            return pd.DataFrame([evaluate(each, gold).to_dict() for each in fits])
    return pd.DataFrame()


def _require_comparable(fits: Mapping[Any, Fit], method: str) -> None:
    if not isinstance(fits, Mapping) or not fits:
        raise ValueError("compare takes a dict of fits by name, such as {'a': fit_a, 'b': fit_b}.")
    for name, fit in fits.items():
        require_fit(fit, "compare")
        require_graph(fit)
        if method == "loo":
            require_sampled(fit, name)
    (first_name, first), *others = fits.items()
    for name, fit in others:
        both = f"{first_name!r} and {name!r}"
        if fit.data.kind != first.data.kind:
            raise ValueError(
                f"{both} read the labels differently, as categories and as ratings, and a "
                "probability cannot be compared with a density. Compare models of one kind."
            )
        if not np.array_equal(_labels(fit), _labels(first)):
            raise ValueError(
                f"{both} were fitted to different data, so their densities are of different "
                "labels. Fit every model to the same Annotations."
            )
        if _given(fit.crowd) != _given(first.crowd):
            raise ValueError(
                Message(
                    "{} were given different {known=} truth, so they answer different questions. "
                    "Give every model the same. Under a link the model is given none, so beside a "
                    "linked fit, use bc.calibrate(model.sample(data), known).",
                    both,
                )
            )


def _labels(fit: Fit) -> np.ndarray:
    return fit.data.frame.drop(columns=fit.data.covariates).to_numpy()


def _given(fit: Fit) -> dict:
    return {} if fit.known is None else fit.known.to_dict()
