"""Seeded simulated crowds, whose truth and annotators are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.core.spellings import declared_classes, declared_scale
from bayescrowd.errors import require_whole

MIXED_CROWD = {"expert": 0.2, "ordinary": 0.4, "biased": 0.2, "spammer": 0.15, "adversary": 0.05}


@dataclass(frozen=True)
class Simulation:
    """Simulated labels and what produced them.

    Attributes
    ----------
    data
        The labels, with the truth as gold.
    items
        By item: `truth`, and whether it is `hard`.
    annotators
        By annotator: `kind`, and `accuracy` (categories) or `slope`, `offset`, `noise` (ratings).
    confusion
        For categories, P(given class | perceived class) by annotator.
    """

    data: Annotations
    items: pd.DataFrame
    annotators: pd.DataFrame
    confusion: np.ndarray | None = None


def simulate_categories(
    items: int = 200,
    annotators: int = 20,
    labels_per_item: int = 5,
    classes: int | Sequence[Any] = 3,
    *,
    crowd: Mapping[str, float] = MIXED_CROWD,
    prevalence: Sequence[float] | None = None,
    hard: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Simulate a crowd that sorts items into classes.

    Parameters
    ----------
    items, annotators, labels_per_item
        The sizes. Each item goes to different annotators, chosen at random.
    classes
        Their number, or their names.
    crowd
        The share of each kind of annotator. An ``expert`` is right 90 to 98% of the time and an
        ``ordinary`` one 65 to 85%. A ``biased`` one gives a favourite class for 40% of items. A
        ``spammer`` ignores the item. An ``adversary`` mostly gives the class after the true one.
    prevalence
        The share of each class; equal by default.
    hard
        The share of items that have a look-alike class, which each annotator perceives in place
        of the true one 45% of the time. That makes their errors correlate.
    """
    names = declared_classes(range(classes) if isinstance(classes, int) else classes)
    size = len(names)
    require_whole("The number of classes", size, 2)
    rng = np.random.default_rng(seed)
    kinds, item, annotator, is_hard = _design(rng, items, annotators, labels_per_item, crowd, hard)
    shares = np.ones(size) if prevalence is None else np.asarray(prevalence, dtype=float)
    if shares.shape != (size,):
        raise ValueError(f"prevalence= takes one share for each of the {size} classes.")
    shares = shares / shares.sum()
    truth = rng.choice(size, items, p=shares)
    look_alike = (truth + rng.integers(1, size, items)) % size
    misled = is_hard[item] & (rng.random(len(item)) < 0.45)
    perceived = np.where(misled, look_alike[item], truth[item])
    confusion = np.array([_confusion(rng, kind, size) for kind in kinds])
    chance = rng.random(len(item))
    label = np.zeros(len(item), int)
    for threshold in confusion.cumsum(axis=2).T[:-1]:
        label += chance > threshold[perceived, annotator]
    people = {"kind": kinds, "accuracy": confusion.diagonal(axis1=1, axis2=2) @ shares}
    tables = _tables(item, annotator, names[label], names[truth], is_hard, people, classes=names)
    return Simulation(*tables, confusion)


def simulate_ratings(
    items: int = 200,
    annotators: int = 20,
    labels_per_item: int = 5,
    scale: tuple[float, float] = (0, 100),
    *,
    crowd: Mapping[str, float] = MIXED_CROWD,
    hard: float = 0.0,
    seed: int = 0,
) -> Simulation:
    """Simulate a crowd that rates items on a scale.

    A rating is ``middle + slope * (truth - middle) + offset + noise``, cut off at the scale's ends.

    Parameters
    ----------
    items, annotators, labels_per_item
        The sizes. Each item goes to different annotators, chosen at random.
    scale
        The range of the ratings. The truth is Normal around its middle, with an sd of 15% of it.
    crowd
        The share of each kind of annotator. An ``expert`` has little noise and an ``ordinary`` one
        more. A ``biased`` one shifts and stretches. A ``spammer`` has slope 0, an ``adversary`` -1.
    hard
        The share of items on which everyone's noise is 2.5 times as large.
    """
    low, high = declared_scale(scale)
    middle, span = (low + high) / 2, high - low
    rng = np.random.default_rng(seed)
    kinds, item, annotator, is_hard = _design(rng, items, annotators, labels_per_item, crowd, hard)
    truth = np.clip(rng.normal(middle, 0.15 * span, items), low, high)
    slope, offset, noise = np.array([_response(rng, kind) for kind in kinds]).T
    offset, noise = offset * span, noise * span
    expected = middle + slope[annotator] * (truth[item] - middle) + offset[annotator]
    rating = rng.normal(expected, noise[annotator] * np.where(is_hard[item], 2.5, 1))
    people = {"kind": kinds, "slope": slope, "offset": offset, "noise": noise}
    label = rating.clip(low, high)
    return Simulation(*_tables(item, annotator, label, truth, is_hard, people, scale=scale))


def _design(
    rng: np.random.Generator,
    items: int,
    annotators: int,
    labels_per_item: int,
    crowd: Mapping[str, float],
    hard: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each annotator's kind, who labels what, and which items are hard."""
    require_whole("items", items, 1)
    require_whole("labels_per_item", labels_per_item, 1)
    require_whole("annotators", annotators, labels_per_item)
    shares = np.array(list(crowd.values()), dtype=float)
    if set(crowd) - set(MIXED_CROWD) or (shares < 0).any() or not shares.sum() > 0:
        raise ValueError(f"crowd= takes shares of {', '.join(MIXED_CROWD)}, not {dict(crowd)}.")
    if not 0 <= hard <= 1:
        raise ValueError(f"hard= takes a share from 0 to 1, not {hard!r}.")
    quantiles = (np.arange(annotators) + 0.5) / annotators
    kinds = np.array(list(crowd))[np.searchsorted(shares.cumsum() / shares.sum(), quantiles)]
    # Floyd's algorithm draws without replacement and needs no items x annotators table.
    chosen = np.empty((items, labels_per_item), int)
    for slot, top in enumerate(range(annotators - labels_per_item, annotators)):
        pick = rng.integers(0, top + 1, items)
        chosen[:, slot] = np.where((chosen[:, :slot] == pick[:, None]).any(axis=1), top, pick)
    item = np.repeat(np.arange(items), labels_per_item)
    return rng.permutation(kinds), item, chosen.ravel(), rng.random(items) < hard


def _confusion(rng: np.random.Generator, kind: str, size: int) -> np.ndarray:
    if kind == "spammer":
        return np.tile(rng.dirichlet(np.full(size, 3.0)), (size, 1))
    right = rng.uniform(0.9, 0.98) if kind == "expert" else rng.uniform(0.65, 0.85)
    matrix = np.where(np.eye(size), right, (1 - right) / (size - 1))
    if kind == "biased":
        return 0.6 * matrix + 0.4 * np.eye(size)[rng.integers(size)]
    return np.roll(matrix, 1, axis=1) if kind == "adversary" else matrix


def _response(rng: np.random.Generator, kind: str) -> tuple[float, float, float]:
    """Slope, offset and noise, the last two as shares of the scale."""
    if kind == "expert":
        return 1.0, 0.0, rng.uniform(0.02, 0.04)
    if kind == "spammer":
        return 0.0, 0.0, 0.25
    noise = rng.uniform(0.06, 0.12)
    if kind == "biased":
        return rng.uniform(0.7, 1.3), rng.choice([-1, 1]) * rng.uniform(0.08, 0.16), noise
    return -1.0 if kind == "adversary" else 1.0, rng.normal(0, 0.02), noise


def _tables(
    item: np.ndarray,
    annotator: np.ndarray,
    label: Any,
    truth: Any,
    is_hard: np.ndarray,
    people: dict[str, np.ndarray],
    **declared: Any,
) -> tuple[Annotations, pd.DataFrame, pd.DataFrame]:
    items = pd.DataFrame({"truth": truth, "hard": is_hard}).rename_axis("item")
    size = len(people["kind"])
    ids = pd.Index([f"a{at:0{len(str(size - 1))}}" for at in range(size)], name="annotator")
    names = pd.Categorical.from_codes(annotator, ids)
    frame = pd.DataFrame({"item": item, "annotator": names, "label": label})
    data = Annotations(frame, gold=items["truth"], annotators=ids, credit="simulated", **declared)
    return data, items, pd.DataFrame(people, index=ids)
