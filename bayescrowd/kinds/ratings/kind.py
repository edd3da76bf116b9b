"""`Ratings`: how numbers are coded, and where the rest of their handling is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from bayescrowd.core.joint import Groups
from bayescrowd.core.kind import Kind, Residuals
from bayescrowd.core.link import Link
from bayescrowd.core.losses import Losses
from bayescrowd.core.problem import Problem
from bayescrowd.core.spellings import as_numbers
from bayescrowd.errors import DataWarning, Message, counted, plain, some, warn
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.ranks import rank_correlation

DISPUTED, GOLD_FOR_A_LINE = 0.001, 10


@dataclass(frozen=True, eq=False)
class Ratings(Kind):
    """A label is its own code. The scale is None unless it was declared."""

    scale: tuple[float, float] | None = None

    name = "ratings"
    belief = RatingBelief
    level_of_measurement = "interval"
    mirror_finding = "mirrored_sign", "the scale reversed"
    consensus_columns = "mean", "sd"
    recovery_metric = "correlation"
    # A draw costs far more than one of categories, since each truth is integrated out on a grid.
    loo_draws = 400
    predicts_with_old_labels = True

    @classmethod
    def coding(
        cls,
        label: pd.Series,
        codes: np.ndarray,
        values: pd.Index,
        scale: tuple[float, float] | None,
    ) -> tuple[Self, np.ndarray]:
        """The scale of a column, and the label that each of its distinct values stands for."""
        numbers = as_numbers(values)

        def where(bad: np.ndarray) -> str:
            return f"{some(values[bad])} in rows {some(label.index[bad[codes]])}"

        if not np.isfinite(numbers).all():
            raise ValueError(
                f"A rating must be a finite number, but there is {where(~np.isfinite(numbers))}. "
                "Mend those cells, or leave them empty."
            )
        if scale is not None:
            low, high = scale
            beyond = np.maximum(low - numbers, numbers - high) / (high - low)
            if (beyond > 1).any():
                raise ValueError(
                    Message(
                        "Ratings lie far outside the scale {:g} to {:g}: {}. If they mean 'no "
                        "answer', leave those cells empty; if not, widen {scale=}.",
                        low,
                        high,
                        where(beyond > 1),
                    )
                )
            if (beyond > 0).any():
                outside = counted(int((beyond > 0)[codes].sum()), "rating")
                warn(
                    f"Kept {outside} outside the scale {low:g} to {high:g}: {where(beyond > 0)}.",
                    DataWarning,
                )
        return cls(scale), numbers

    def unknown(self, n_items: int) -> np.ndarray:
        return np.full(n_items, np.nan)

    def is_known(self, known: np.ndarray) -> np.ndarray:
        return ~np.isnan(known)

    def spelled(self, values: pd.Index, name: str) -> pd.Index:
        numbers = as_numbers(values)
        if not np.isfinite(numbers).all():
            raise ValueError(
                f"The labels are ratings, so {name} must hold finite numbers, "
                f"not {some(values[~np.isfinite(numbers)])}."
            )
        return pd.Index(numbers)

    def encode(self, values: pd.Series) -> np.ndarray:
        return values.to_numpy(dtype=float)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes

    def encode_answer(self, label: Any) -> float:
        low, high = self.scale or (-np.inf, np.inf)
        rating: Any = plain(as_numbers(pd.Index([label]))[0] if isinstance(label, str) else label)
        is_number = isinstance(rating, int | float) and not isinstance(rating, bool)
        if not (is_number and low <= rating <= high):
            raise ValueError(f"Give a rating from {low:g} to {high:g}, not {some([label])}.")
        return float(rating)

    def encode_predictions(self, predictions: pd.DataFrame | pd.Series) -> np.ndarray:
        if not isinstance(predictions, pd.Series):
            raise ValueError(
                "For ratings, predictions= takes a Series of numbers. Give one column."
            )
        return self.spelled(pd.Index(predictions), "predictions=").to_numpy(float)

    def are_codes(self, values: np.ndarray) -> bool:
        return bool(np.isfinite(values).all())

    def covering(self, values: Iterable[Any]) -> Self:
        return self

    def describe(self, label: np.ndarray) -> list[str]:
        if self.scale is not None:
            return ["ratings on a scale of {:g} to {:g}".format(*self.scale)]
        return [f"ratings from {label.min():g} to {label.max():g}" if len(label) else "ratings"]

    def graph(self, model: Any, problem: Problem) -> Any:
        from bayescrowd.kinds.ratings.graph import RatingGraph

        return RatingGraph(model, problem)

    def link(
        self, problem: Problem, belief: RatingBelief, predictions: np.ndarray | None = None
    ) -> Link:
        from bayescrowd.kinds.ratings.link import RatingLink

        return RatingLink(problem, belief, predictions=predictions)

    def other_question_terms(
        self, problems: list[Problem], beliefs: list[Any], places: list[np.ndarray]
    ) -> list[np.ndarray]:
        from bayescrowd.kinds.ratings.link.other_questions import other_question_terms

        return other_question_terms(problems, beliefs, places)

    def totals(self, truth: np.ndarray, groups: Groups) -> np.ndarray:
        return groups.sums(truth).T

    def naive_estimates(self, problem: Problem) -> np.ndarray:
        sums = np.bincount(problem.item, problem.label, problem.n_items)
        return sums / np.maximum(np.diff(problem.starts), 1)

    def is_mirrored(self, estimates: np.ndarray, reference: np.ndarray) -> bool:
        """By ranks, so that one wild rating cannot decide it, and by more than chance gives."""
        if any(np.ptp(each) <= 1e-9 * np.abs(each).max() for each in (estimates, reference)):
            return False
        least = max(0.3, 2 / np.sqrt(len(estimates)))
        return rank_correlation(estimates, reference) < -least

    def unanimity(self, problem: Problem, belief: RatingBelief) -> tuple[np.ndarray, np.ndarray]:
        """Ratings agree when all are well to one side of typical."""
        count = np.diff(problem.starts)
        if not count.any():
            return count > 0, count > 0
        gap = problem.label - problem.label.mean()
        sides = np.sign(gap) * (np.abs(gap) > gap.std() / 2)
        side = np.bincount(problem.item, sides, problem.n_items) / np.maximum(count, 1)
        rated = belief.mean[count > 0]
        return np.abs(side) == 1, side * (belief.mean - rated.mean()) < -rated.std() / 2

    def losses(
        self, problem: Problem, belief: RatingBelief, items: np.ndarray, rng: np.random.Generator
    ) -> Losses:
        from bayescrowd.kinds.ratings.losses import losses

        return losses(problem, belief, items)

    def statistics(self, problem: Problem) -> dict[str, Any]:
        from bayescrowd.kinds.ratings.statistics import statistics

        return statistics(problem)

    def screen(self, problem: Problem, belief: RatingBelief, rows: np.ndarray) -> np.ndarray:
        from bayescrowd.kinds.ratings.screening import screen

        return screen(problem, belief, rows)

    def residuals(self, problem: Problem, belief: RatingBelief | None) -> Residuals:
        from bayescrowd.kinds.ratings.residuals import residuals

        return residuals(problem, belief)

    def if_independent(self, problem: Problem, start: RatingBelief) -> RatingBelief:
        from bayescrowd.kinds.ratings.residuals import if_independent

        return if_independent(problem, start)

    def item_report(
        self, problem: Problem, belief: RatingBelief, gold: pd.Series | None
    ) -> pd.DataFrame:
        report = belief.consensus(problem)
        report["doubt"] = report["sd"]
        if gold is None:
            return report
        at = problem.items.get_indexer(gold.index)
        judged = ~problem.is_known[at] & (np.diff(problem.starts)[at] > 0)
        sd = np.sqrt(belief.variance[at])
        chance = _tail_probability(self.encode(gold), belief.mean[at], sd, judged)
        return report.assign(
            gold=gold,
            gold_probability=pd.Series(chance, gold.index),
            disputed=report.index.isin(gold.index[(chance < DISPUTED) & judged]),
        )


def _tail_probability(
    gold: np.ndarray, mean: np.ndarray, sd: np.ndarray, judged: np.ndarray
) -> np.ndarray:
    """Measure gold against a robust line on the consensus, no more finely than its scatter."""
    from scipy.special import ndtr

    error = gold - mean
    if judged.sum() >= GOLD_FOR_A_LINE:
        design, near = np.column_stack([np.ones(len(gold)), mean - mean.mean()]), judged
        for _ in range(4):
            line = np.linalg.lstsq(design[near], gold[near])[0]
            error = gold - design @ line
            scatter = np.quantile(np.abs(error[judged]), 0.8) / 1.2816
            near = judged & (np.abs(error) <= 2.5 * scatter)
        sd = np.maximum(sd * abs(line[1]), scatter)
    return 2 * ndtr(-np.abs(error) / np.maximum(sd, 1e-9 * np.abs(gold).max() + 1e-300))
