"""A Beta prior on each annotator's skill, with exceptions by name."""

from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.core.ids import positions
from bayescrowd.errors import plain
from bayescrowd.modelling.priors import Pairs, require_positive

type BetaCounts = tuple[float, float]


def frozen_counts(name: str, counts: Any) -> BetaCounts:
    if np.shape(counts) != (2,):
        raise ValueError(f"{name} takes the two counts of a Beta, such as (3, 1), not {counts!r}.")
    require_positive(name, counts)
    return float(counts[0]), float(counts[1])


def frozen_by_name(own: Any) -> Pairs:
    return tuple(
        (plain(name), frozen_counts(f"The prior of {name!r}", counts))
        for name, counts in dict(own).items()
    )


def by_annotator(usual: BetaCounts, own: Any, annotators: pd.Index) -> np.ndarray:
    """The two counts of each annotator's prior."""
    counts, own = np.tile(usual, (len(annotators), 1)), dict(own)
    if own:
        counts[positions(annotators, own, "The model's annotators=")] = list(own.values())
    return counts
