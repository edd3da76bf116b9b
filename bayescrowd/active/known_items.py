"""The items for an expert to settle, given a fit."""

import numpy as np
import pandas as pd

from bayescrowd.active.whole_items import WholeItems
from bayescrowd.annotations.groups import By, groups_of
from bayescrowd.core.doubt import doubt_weights
from bayescrowd.errors import counted, require_whole
from bayescrowd.result import Fit, require_fit


def suggest_known(fit: Fit, n: int = 50, by: By | None = None, seed: int = 0) -> pd.DataFrame:
    """Choose items for an expert to check, so that `known=` sharpens rates and the consensus.

    They are a random sample that favours doubtful items. The choice reads only the fit, and any
    item may be chosen, so rates stay valid. With several questions, the expert answers all of an
    item's.

    Parameters
    ----------
    fit
        Any fit. Its known items are not chosen again.
    n
        How many items.
    by
        Groups to compare, as in `rate`. Each then gets a like share of the items, however small.
    seed
        Fixes the sample.

    Returns
    -------
    pandas.DataFrame
        By item, in random order, so the expert may stop early. `uncertainty` is the item's entropy
        or variance, and `inclusion` the probability that it had of being chosen.
    """
    require_fit(fit, "suggest_known")
    require_whole("n", n, 1)
    require_whole("seed", seed, 0)
    parts, rng = [(at.problem, at.belief) for at in fit.parts.values()], np.random.default_rng(seed)
    problem, belief = parts[0] if len(parts) == 1 else ((whole := WholeItems(parts)).problem, whole)
    free, codes = np.flatnonzero(~problem.is_known), groups_of(problem, by).codes
    if n > len(free):
        raise ValueError(f"The fit has only {counted(len(free), 'unknown item')}. Lower n=.")
    uncertainty = belief.uncertainty(free)
    weights = doubt_weights(uncertainty) / np.bincount(codes)[codes[free]]
    inclusion = _inclusion(weights, n)
    # Systematic sampling along the groups gives each its share to within one item.
    order = np.lexsort([rng.random(len(free)), codes[free]])
    starts = inclusion[order].cumsum() - inclusion[order]
    chosen = rng.permutation(order[starts.searchsorted(rng.random() + np.arange(n), "right") - 1])
    columns = {"uncertainty": uncertainty[chosen], "inclusion": inclusion[chosen]}
    return pd.DataFrame(columns, problem.items[free[chosen]])


def _inclusion(weights: np.ndarray, total: int) -> np.ndarray:
    """Probabilities that sum to `total`, in proportion to the weights as far as 1 allows."""
    largest = np.sort(weights)[::-1]
    factors = (total - np.arange(total)) / largest[::-1].cumsum()[::-1][:total]
    return np.minimum(weights * factors.max(), 1)
