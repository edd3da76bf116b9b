"""Confusion matrices of annotators who know an item's class, or else guess without regard to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

MOST_WHOLE_CLASSES = 64
"""With more, such matrices are held by their two parts, and a trace has no draws of them."""


@dataclass(frozen=True, eq=False)
class GuessMatrices:
    """`knows[annotator]` on the diagonal, plus `guesses[annotator]` in every row.

    It is indexed as the array (annotator, true class, given class) would be, and makes only the
    entries that are asked for.
    """

    knows: np.ndarray
    guesses: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.guesses.shape, self.guesses.shape[-1]

    def __getitem__(self, key: Any) -> np.ndarray:
        parts = self.knows[:, None, None], np.eye(self.shape[-1], dtype=bool), self.guesses[:, None]
        knows, is_right, guesses = (np.broadcast_to(each, self.shape)[key] for each in parts)
        return knows * is_right + guesses

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        size = self.shape[-1]
        whole = np.repeat(self.guesses[..., None, :], size, axis=-2)
        whole.reshape(*self.knows.shape, size**2)[..., :: size + 1] += self.knows[..., None]
        return np.asarray(whole, dtype)

    def diagonal(self, axis1: int = -2, axis2: int = -1) -> np.ndarray:
        """Of each matrix."""
        return self.knows[..., None] + self.guesses

    def whole_if_small(self) -> Any:
        """As a belief holds them."""
        return np.asarray(self) if self.shape[-1] <= MOST_WHOLE_CLASSES else self
