"""Spearman's correlation through pandas, since `scipy.stats` takes over a second to import."""

import numpy as np
import pandas as pd


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(pd.DataFrame(np.column_stack([first, second])).corr("spearman").to_numpy()[0, 1])
