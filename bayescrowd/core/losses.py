"""`Losses`: how wrong a belief expects its consensus to be, now and with more labels."""

from typing import NamedTuple

import numpy as np

LABEL_COUNTS = np.arange(1, 101)


class Losses(NamedTuple):
    """An item's loss is 1 for a wrong class, or the absolute error of a rating."""

    metric: str  # what `evaluate` calls the score that goes with this loss
    mean: float  # over the items as they are
    variance: float  # of one item's loss
    curve: np.ndarray  # by `LABEL_COUNTS`, were an item's labels independent given its truth
    is_error_rate: bool = False

    def score(self, loss: np.ndarray) -> np.ndarray:
        """A mean loss in terms of the metric."""
        return 1 - loss.clip(max=1) if self.is_error_rate else loss
