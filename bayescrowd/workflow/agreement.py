"""How far annotators agree, with no model."""

from typing import Literal

import numpy as np

from bayescrowd.annotations import Annotations
from bayescrowd.core.peers import Peers
from bayescrowd.result.each_question import as_series, each_question

type Level = Literal["nominal", "ordinal", "interval"]


@each_question(as_series)
def krippendorff_alpha(data: Annotations, level: Level | None = None) -> float:
    """Agreement beyond chance: 1 is perfect, 0 is chance, and below 0 is systematic disagreement.

    Only labels of different annotators are paired, so repeating oneself is not agreement.

    Parameters
    ----------
    data
        The labels. Items with one annotator are left out.
    level
        How labels differ. ``"nominal"``, the default for categories: same or not. ``"ordinal"``:
        by rank, in the order of the classes. ``"interval"``, the default for ratings: by value.

    Returns
    -------
    float
        NaN if all the paired labels are the same, since chance then agrees perfectly too.
    """
    if not isinstance(data, Annotations):
        raise TypeError(
            f"krippendorff_alpha takes Annotations, not {type(data).__name__}. "
            "Use bc.Annotations(frame) or fit.data."
        )
    level = level or data.problem().kind.level_of_measurement
    if level not in ("nominal", "ordinal", "interval"):
        raise ValueError(f"level= takes 'nominal', 'ordinal' or 'interval', not {level!r}.")
    if level == "ordinal":
        data.require_order()
    problem = (data.as_kind("ratings") if level == "interval" else data).problem()
    peers = Peers(problem)
    paired = peers.count > 0
    if not paired.any():
        raise ValueError("No item has labels from two annotators. Have some items labelled twice.")
    values = problem.label[paired]
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(counts) == 1:
        return float("nan")
    problem = problem.take(np.flatnonzero(paired))
    peers, size = Peers(problem), len(values)
    if level == "nominal":
        observed = 1 - peers.matches(codes) / peers.count
        expected = (counts @ (size - counts)) / (size * (size - 1))
    else:
        if level == "ordinal":
            values = (counts.cumsum() - counts / 2)[codes]
        observed = peers.squared_gaps(values) / peers.count
        expected = 2 * values.var(ddof=1)
    return float(1 - observed.mean() / expected)
