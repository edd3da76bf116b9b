"""Check a model's predictions, and put them in step with the items."""

import numpy as np
import pandas as pd

from bayescrowd.core.ids import positions
from bayescrowd.core.problem import Problem
from bayescrowd.errors import some

type Predictions = pd.DataFrame | pd.Series


def coded_predictions(problem: Problem, predictions: Predictions) -> np.ndarray:
    """A row for each item, in the shape of a belief's estimates. It is NaN if there is none."""
    if not isinstance(predictions, pd.DataFrame | pd.Series):
        raise TypeError(
            f"predictions= takes a DataFrame or a Series, not {type(predictions).__name__}. "
            "For an array of probabilities, use pd.DataFrame(array, items, classes)."
        )
    if not len(predictions := predictions.dropna(how="all")):
        raise ValueError("predictions= is empty. Give some, or leave it out.")
    if len(twice := predictions.index[predictions.index.duplicated()].unique()):
        raise ValueError(f"predictions= has two rows for item {some(twice)}. Keep one.")
    at = positions(problem.items, predictions.index, "predictions=")
    values = problem.kind.encode_predictions(predictions)
    coded = np.full((problem.n_items, *values.shape[1:]), np.nan)
    coded[at] = values
    return coded
