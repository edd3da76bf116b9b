"""Users' tables to a campaign's rows, and back."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.campaign.ledger import standing
from bayescrowd.campaign.setup import Setup

COLUMNS = ["item", "annotator", "label"]


def rows_of(labels: pd.DataFrame | Annotations) -> Iterable[tuple[Any, Any, Any]]:
    """Each label of a table."""
    frame = labels.frame if isinstance(labels, Annotations) else labels
    if not isinstance(frame, pd.DataFrame) or not set(COLUMNS) <= set(frame.columns):
        raise ValueError("Give Annotations, or a frame with the columns item, annotator and label.")
    return zip(*(frame[name].tolist() for name in COLUMNS), strict=True)


def coded(rows: Iterable[tuple[Any, Any, Any]], setup: Setup) -> dict[tuple[int, int], float]:
    """Check labels, and code them by the numbers of their item and annotator."""
    remembered = lru_cache(typed=True)(setup.settings.kind.encode_answer)
    labels: dict[tuple[int, int], float] = {}
    for item, annotator, label in rows:
        pair = setup.items.number(item), setup.annotators.number(annotator)
        code = (
            remembered if pd.api.types.is_hashable(label) else setup.settings.kind.encode_answer
        )(label)
        if labels.setdefault(pair, code) != code:
            raise ValueError(
                f"Annotator {annotator!r} has two different labels for item {item!r}. Keep one."
            )
    return labels


def dated(rows: np.ndarray, setup: Setup) -> pd.DataFrame:
    """Requests or answers by name, with their cost and time."""
    times = pd.to_datetime((rows["time"] * 1e6).astype(np.int64), unit="us", utc=True)
    return setup.named(rows).assign(cost=rows["cost"], time=times)


def history(answers: np.ndarray, setup: Setup) -> pd.DataFrame:
    """Every answer, marked as current unless it has been corrected."""
    current = np.zeros(len(answers), bool)
    current[standing(answers["item"], answers["annotator"])] = True
    table = dated(answers, setup).assign(current=current)
    table.insert(2, "label", setup.settings.kind.decode(answers["label"]))
    return table


def data(answers: np.ndarray, setup: Setup) -> Annotations:
    """The answers that stand."""
    rows = answers[standing(answers["item"], answers["annotator"])]
    frame = setup.named(rows).assign(label=setup.settings.kind.decode(rows["label"]))
    return setup.settings.data(frame, setup.items.names, setup.annotators.names)
