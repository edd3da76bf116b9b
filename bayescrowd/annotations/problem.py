"""All that a model may see: coded labels, the names behind the codes, and known truth. No gold."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Problem:
    """Labels as plain arrays, sorted by item. Compiled code trusts these codes unchecked.

    Attributes
    ----------
    items, annotators, classes
        The user's names, by code. `classes` is None for ratings.
    scale
        The declared range of the ratings, if any.
    item, annotator, label
        One entry an annotation. A label is a class code (int32) or a rating (float64).
    known
        One entry an item: a class code or -1; a true value or NaN.
    """

    items: pd.Index
    annotators: pd.Index
    classes: pd.Index | None
    scale: tuple[float, float] | None
    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray
    known: np.ndarray

    @property
    def n_items(self) -> int:
        return len(self.items)

    @property
    def n_annotators(self) -> int:
        return len(self.annotators)

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    @property
    def is_known(self) -> np.ndarray:
        """Whether the model is given each item's truth."""
        return ~np.isnan(self.known) if self.classes is None else self.known >= 0

    @cached_property
    def starts(self) -> np.ndarray:
        """Item i's annotations are rows `starts[i]` to `starts[i + 1]`."""
        return np.append(0, np.bincount(self.item, minlength=self.n_items).cumsum())

    @property
    def coords(self) -> dict[str, pd.Index]:
        """The names along each standard dimension."""
        coords = {"item": self.items, "annotator": self.annotators}
        if self.classes is not None:
            coords |= dict.fromkeys(("class", "true_class", "given_class"), self.classes)
        return coords

    def votes(self) -> np.ndarray:
        """Count the labels by item and class."""
        cells = self.item.astype(np.int64) * self.n_classes + self.label
        counts = np.bincount(cells, minlength=self.n_items * self.n_classes)
        return counts.reshape(self.n_items, self.n_classes)

    def with_labels(self, item: np.ndarray, annotator: np.ndarray, label: np.ndarray) -> Self:
        """The same items and annotators with other labels, given as codes in any order."""
        order = np.argsort(item, kind="stable")
        return replace(
            self,
            item=item[order].astype(np.int32, copy=False),
            annotator=annotator[order].astype(np.int32, copy=False),
            label=label[order].astype(self.label.dtype, copy=False),
        )
