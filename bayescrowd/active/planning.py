"""`plan`: from a pilot with no gold, what other numbers of labels an item would give."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayescrowd.core.belief import INTERVAL, Belief
from bayescrowd.core.link import Link
from bayescrowd.core.losses import LABEL_COUNTS, Losses
from bayescrowd.errors import require_whole, some
from bayescrowd.modelling.linking import calibrate
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import each_question, stacked

FEWEST_REPEATED_ITEMS, DRAWS = 10, 20_000
PRIOR_FILE = Path(__file__).with_name("planning_prior.json")


class Prior(NamedTuple):
    """How real crowds depart from what their fits expect."""

    level_sd: float  # of the real mean loss about the expected one, in sds of one item's loss
    gain_mean: float  # of the real gain, as a share of the gain from independent labels
    gain_sd: float
    surprise_sd: float  # of a further change either way, as a multiple of `Pilot.reach`


LEARNED = {name: Prior(**at) for name, at in json.loads(PRIOR_FILE.read_text("utf-8")).items()}
"""By metric. From public sets, by benchmarks/planning.py."""


class Pilot(NamedTuple):
    """What a plan needs of a fit. It is about the items that have labels and are not known."""

    losses: Losses
    counts: np.ndarray
    teachers: int  # how many known items taught the link

    @classmethod
    def of(cls, link: Link, belief: Belief, rng: np.random.Generator) -> "Pilot":
        problem = link.problem
        counts = np.diff(problem.starts)
        (items,) = ((counts > 0) & ~problem.is_known).nonzero()
        if (repeated := np.count_nonzero(counts > 1)) < FEWEST_REPEATED_ITEMS:
            raise ValueError(
                "A pilot shows how noisy labels are only where an item has several, and just "
                f"{repeated} items do. Get a second label for at least {FEWEST_REPEATED_ITEMS}."
            )
        if not len(items):
            raise ValueError("Every labelled item is known, so there is nothing to plan for.")
        losses = problem.kind.losses(problem, belief, items, rng)
        return cls(losses, counts[items], len(link.coords()["known_item"]))

    def changes(self, labels_per_item: np.ndarray) -> np.ndarray:
        """In the mean loss, if labels were independent."""
        losses = self.losses
        now, then = (
            np.interp(at, LABEL_COUNTS, losses.curve) for at in (self.counts, labels_per_item)
        )
        return then - now.mean()

    def reach(self, labels_per_item: np.ndarray) -> np.ndarray:
        """The mean loss, times the change in one over the root of the number of labels."""
        return self.losses.mean * (labels_per_item**-0.5 - self.counts.mean() ** -0.5)


@each_question(stacked)
def plan(
    fit: Fit, labels_per_item: float | Iterable[float] = (3, 5), seed: int = 0
) -> pd.DataFrame:
    """Predict from a pilot the accuracy or MAE at other numbers of labels per item.

    It needs no gold. The labels are taken to come from the pilot's annotators, at random, and the
    intervals allow for how far real crowds depart from what their fits expect.

    Parameters
    ----------
    fit
        A fit of the pilot, such as that of `aggregate`. If it has no link, it is given one. Its
        known items narrow the intervals.
    labels_per_item
        One number or several, from 1 to 100. They may be fewer than the pilot has.

    Returns
    -------
    pandas.DataFrame
        By `labels_per_item`, with one row for the pilot itself, where `now` is true. `mean`,
        `lower` and `upper` (90%) are of the accuracy or MAE. `change`, `change_lower` and
        `change_upper` are of its difference from now, which is known far better.
    """
    require_fit(fit, "plan")
    require_whole("seed", seed, 0)
    wanted = _checked(labels_per_item)
    if not fit.belief.models_annotators:
        raise ValueError(
            f"{fit.model.name} does not say how noisy a label is. Plan from bc.aggregate(data)."
        )
    rng = np.random.default_rng(seed)
    linked = fit if fit.linked else calibrate(fit, seed=seed)
    pilot = Pilot.of(linked.link_model, linked.belief, rng)
    return forecast(pilot, wanted, LEARNED[pilot.losses.metric], rng)


def forecast(
    pilot: Pilot, labels_per_item: np.ndarray, prior: Prior, rng: np.random.Generator
) -> pd.DataFrame:
    """The table of `plan`."""
    losses, now = pilot.losses, round(float(pilot.counts.mean()), 2)
    index = pd.Index(np.union1d(labels_per_item, [now]), name="labels_per_item")
    # The prior counts as so many known items, and the pilot's own items add their luck.
    doubt = 1 / (prior.level_sd**-2 + pilot.teachers) + 1 / len(pilot.counts)
    level = _gamma(rng, losses.mean, np.sqrt(doubt * losses.variance))
    share = _gamma(rng, prior.gain_mean, prior.gain_sd)
    surprise, sizes = rng.normal(0, prior.surprise_sd, (DRAWS, 1)), index.to_numpy()
    change = (share * pilot.changes(sizes) + surprise * pilot.reach(sizes)) * (sizes != now)
    # A fall slows as the loss nears 0.
    fall = np.exp(change.clip(max=0) / (level + 1e-300))
    scores = losses.score(level * fall + change.clip(0))
    table: dict[str, np.ndarray] = {}
    for names, draws in (
        (("mean", "lower", "upper"), scores),
        (("change", "change_lower", "change_upper"), scores - losses.score(level)),
    ):
        table |= dict(zip(names, (draws.mean(0), *np.quantile(draws, INTERVAL, 0)), strict=True))
    return pd.DataFrame(table | {"now": index == now}, index).rename_axis(columns=losses.metric)


def _gamma(rng: np.random.Generator, mean: float, sd: float) -> np.ndarray:
    shape = (mean / sd) ** 2 if sd else 1
    return rng.gamma(shape, mean / shape, (DRAWS, 1))


def _checked(labels_per_item: float | Iterable[float]) -> np.ndarray:
    given = list(labels_per_item) if isinstance(labels_per_item, Iterable) else [labels_per_item]
    numbers, most = np.array(given), LABEL_COUNTS[-1]
    if numbers.dtype.kind not in "iuf" or not ((numbers >= 1) & (numbers <= most)).all():
        raise ValueError(f"labels_per_item= takes numbers from 1 to {most}, not {some(given)}.")
    return numbers.astype(float)
