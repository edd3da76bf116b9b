"""All that a model may see: coded labels, their names, side data and known truth. No gold."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.side_data import SideData

if TYPE_CHECKING:
    from scipy import sparse


@dataclass(frozen=True, eq=False)
class Problem:
    """Labels as plain arrays, sorted by item. Compiled code trusts these codes unchecked.

    Attributes
    ----------
    kind
        The `Kind` of the labels, which holds their classes or their scale.
    items, annotators
        The user's names, by code.
    item, annotator, label
        One entry an annotation. A label is a class code (int32) or a rating (float64).
    known
        One entry an item: a class code or -1; a true value or NaN.
    side
        The other columns of the annotations, the items and the annotators.
    reference
        Other labels to scale a prior to, such as those of the fit that is to predict these.
    """

    kind: Any
    items: pd.Index
    annotators: pd.Index
    item: np.ndarray
    annotator: np.ndarray
    label: np.ndarray
    known: np.ndarray
    side: SideData = field(default_factory=SideData)
    reference: "Problem | None" = None

    @property
    def scaled_to(self) -> "Problem":
        """The labels that a prior which follows the data is read from."""
        return self.reference or self

    @cached_property
    def n_items(self) -> int:
        return len(self.items)

    @cached_property
    def n_annotators(self) -> int:
        return len(self.annotators)

    @property
    def classes(self) -> pd.Index:
        """The user's classes, by code. Ratings have none."""
        return self.kind.classes

    @cached_property
    def n_classes(self) -> int:
        return len(self.kind.classes)

    @property
    def is_known(self) -> np.ndarray:
        """Whether the model is given each item's truth."""
        return self.kind.is_known(self.known)

    @cached_property
    def starts(self) -> np.ndarray:
        """Item i's annotations are rows `starts[i]` to `starts[i + 1]`."""
        return np.append(0, np.bincount(self.item, minlength=self.n_items).cumsum())

    @property
    def workloads(self) -> np.ndarray:
        """How many labels each annotator gave."""
        return np.bincount(self.annotator, minlength=self.n_annotators)

    def parts(self) -> np.ndarray:
        """Each label's part in its item: one over the item's label count."""
        counts = np.diff(self.starts)
        return np.repeat(1 / np.maximum(counts, 1), counts)

    def item_averager(self) -> "sparse.csr_array":
        """The matrix that takes values by annotator to each item's mean over its annotators."""
        from scipy import sparse

        shape = self.n_items, self.n_annotators
        return sparse.csr_array((self.parts(), self.annotator, self.starts), shape)

    @property
    def coords(self) -> dict[str, pd.Index]:
        """The names along each standard dimension."""
        return {"item": self.items, "annotator": self.annotators, **self.kind.coords}

    def votes(self) -> np.ndarray:
        """Count the labels by item and class."""
        cells = self.item.astype(np.int64) * self.n_classes + self.label
        counts = np.bincount(cells, minlength=self.n_items * self.n_classes)
        return counts.reshape(self.n_items, self.n_classes)

    @property
    def covariates(self) -> pd.DataFrame | None:
        """The annotations' side data, if they have any."""
        return self.side.tables.get("annotation")

    def take(self, rows: np.ndarray) -> Self:
        """Some of the annotations, by position, with every item and annotator."""
        covariates = None if self.covariates is None else self.covariates.take(rows)
        return self.with_labels(self.item[rows], self.annotator[rows], self.label[rows], covariates)

    def with_labels(
        self,
        item: np.ndarray,
        annotator: np.ndarray,
        label: np.ndarray,
        covariates: pd.DataFrame | None = None,
    ) -> Self:
        """The same items and annotators with other annotations, given as codes in any order."""
        assert (covariates is None) == (self.covariates is None)
        order, side = np.argsort(item, kind="stable"), self.side
        if covariates is not None:
            side = side.rows(covariates.take(order).reset_index(drop=True))
        return replace(
            self,
            item=item[order].astype(np.int32, copy=False),
            annotator=annotator[order].astype(np.int32, copy=False),
            label=label[order].astype(self.label.dtype, copy=False),
            side=side,
        )
