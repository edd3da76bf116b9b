"""Annotators whose errors agree, and how many independent ones a crowd is worth."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from bayescrowd.core.belief import Belief
from bayescrowd.core.finding import Finding
from bayescrowd.core.problem import Problem
from bayescrowd.errors import counted, require_whole, some
from bayescrowd.kernels.pairs import SUMS, pair_sums
from bayescrowd.models.decoys import Decoys
from bayescrowd.models.rating_factors import RatingFactors
from bayescrowd.progress import progress_bar
from bayescrowd.result import Fit, require_fit
from bayescrowd.result.each_question import as_series, each_question
from bayescrowd.workflow import joins

LEAST_OVERLAP, FALSE_ALARM = 20, 0.01
LEAST_CORRELATION, NEAR_COPY = 0.25, 0.9
MOST_UNASKED = 10**7
"""Entries of confusion matrices. To diagnose a vote, no larger crowd model is fitted."""


@each_question(joins.pairs)
def dependence(
    fit: Fit, min_overlap: int = LEAST_OVERLAP, *, known_only: bool = False, progress: bool = True
) -> pd.DataFrame:
    """How far the errors of each pair of annotators agree, the strongest first.

    Parameters
    ----------
    fit
        Any fit. Errors are measured from what the crowd perceives, which is worked out afresh
        so that copiers cannot pass for the truth. An error that everyone makes is unseen.
    min_overlap
        Pairs who share fewer items are left out.
    known_only
        Measure errors on the fit's known items alone, where every error shows.
    progress
        Whether to show a progress bar for long work.

    Returns
    -------
    pandas.DataFrame
        `first` and `second`; the `correlation` of their errors given the truth; `overlap`, the
        items that they share; `agreement`, the share of those with the same label; `z`, the
        correlation in standard errors; and `dependent`: whether it is at least 0.25, and is beyond
        chance at a 1% risk over all the pairs.
    """
    require_fit(fit, "dependence")
    require_whole("min_overlap", min_overlap, 2)
    table = _judged(fit, _labels(fit, known_only), min_overlap, known_only, progress)
    names = {side: fit.problem.annotators.take(table[side]) for side in ("first", "second")}
    return table.assign(**names).sort_values("correlation", ascending=False, ignore_index=True)


@each_question(as_series)
def effective_annotators(fit: Fit, *, known_only: bool = False, progress: bool = True) -> float:
    """How many annotators with independent errors the crowd is worth.

    Each counts as 1 over the sum of their correlations with all who label a typical item of
    theirs, themselves included. So three exact copies count as one, and n annotators who all
    correlate by r count as n / (1 + (n - 1) r). The arguments are those of `dependence`.
    """
    require_fit(fit, "effective_annotators")
    problem = _labels(fit, known_only)
    table = _judged(fit, problem, LEAST_OVERLAP, known_only, progress)
    if not len(table):
        raise ValueError(
            f"No two annotators share {LEAST_OVERLAP} {'known ' * known_only}items, so their "
            "errors cannot be compared. Give some of them more items in common."
        )
    shared, count = table["correlation"] * table["overlap"], problem.workloads
    # Chance correlations cancel in a plain sum, but those between rival camps must not.
    copies = [
        sum(np.bincount(table[side], each, len(count)) for side in ("first", "second"))
        for each in (shared, shared * table["dependent"])
    ]
    return float((count / (count + np.max(copies, axis=0) + 1e-300)).sum())


def unasked_dependence(fit: Fit) -> pd.DataFrame | None:
    """`dependence`, unless it would have to fit a very large crowd model."""
    matrices = fit.problem.n_annotators * fit.belief.estimates[0].size ** 2
    return dependence(fit) if matrices <= MOST_UNASKED or fit.belief.models_annotators else None


def dependence_findings(table: pd.DataFrame) -> Iterator[Finding]:
    """Only near-copies, since hard items make most real annotators' errors agree a little."""
    table = table[_are_copies(table)]
    if len(table):
        pairs = tuple(zip(table["first"], table["second"], strict=True))
        yield Finding(
            "dependent_annotators",
            f"The errors of {counted(len(pairs), 'pair')} of annotators correlate by {NEAR_COPY} "
            f"or more ({some(pairs, 3)}), so their agreement is not independent evidence.",
            "Look for copying, or for one model run twice. Keep one of each set, and check the "
            "consensus on some known items.",
            pairs,
        )


def _labels(fit: Fit, known_only: bool) -> Problem:
    """One label for each item and annotator, sorted in that order."""
    problem = fit.problem
    if known_only and not problem.is_known.any():
        raise ValueError("known_only= needs known items. Give some with bc.calibrate(fit, known).")
    cells = problem.item.astype(np.int64) * problem.n_annotators + problem.annotator
    rows = np.unique(cells, return_index=True)[1]
    return problem.take(rows[problem.is_known[problem.item[rows]]] if known_only else rows)


def _reference(fit: Fit, progress: bool) -> Belief:
    """Other models can take copiers for the truth, and a link is unsure by design."""
    model = next(each for each in (Decoys(), RatingFactors()) if each.kind == fit.data.kind)
    if isinstance(fit.model, type(model)) and not fit.crowd.problem.is_known.any():
        return fit.crowd.belief
    solver = model.solver(problem := fit.data.problem())
    solver.solve(problem, progress)
    return solver.belief


def _judged(
    fit: Fit, problem: Problem, least: int, known_only: bool, progress: bool
) -> pd.DataFrame:
    """The table of pairs, with the annotators as codes."""
    rows = np.flatnonzero(problem.workloads[problem.annotator] >= least)
    if not (np.diff(problem.item[rows]) == 0).any():
        return _table(np.empty((0, 2 + len(SUMS))))

    def under(belief: Belief | None) -> pd.DataFrame:
        residuals = problem.kind.residuals(problem, belief)[rows]
        return _table(_sums(problem.take(rows), residuals, least, progress))

    if known_only:
        return under(None)
    # A model of shared errors finds copiers, but can invent lesser pairs among the independent. So
    # it stands only if the crowd, less those copies, is still not explained as independent.
    shared = under(crowd := _reference(fit, progress))
    copies = _are_copies(shared)
    originals = np.flatnonzero(~np.isin(problem.annotator, shared["second"][copies]))
    independent = under(problem.kind.if_independent(problem.take(originals), crowd))
    return shared if (independent["dependent"] & ~copies).any() else independent


def _are_copies(table: pd.DataFrame) -> pd.Series:
    return table["dependent"] & (table["correlation"] >= NEAR_COPY)


def _sums(problem: Problem, residuals: np.ndarray, least: int, progress: bool) -> np.ndarray:
    """For each pair with enough overlap, their codes and then `SUMS`."""
    who, squares = problem.annotator, np.vecdot(residuals, residuals)
    labels = problem.starts[problem.item + 1], who, 1.0 * problem.label, residuals, squares
    found, sums = [], np.zeros((problem.n_annotators, len(SUMS)))
    with progress_bar("Comparing annotators", len(who), progress) as bar:
        for first, own in pd.Series(who).groupby(who).indices.items():
            met = pair_sums(own, *labels, sums)
            kept = np.sort(met[sums[met, 0] >= least])
            found.append(np.column_stack([np.full(len(kept), first), kept, sums[kept]]))
            sums[met] = 0
            bar.update(len(own))
    return np.vstack(found)


def _table(found: np.ndarray) -> pd.DataFrame:
    sums = pd.DataFrame(found, columns=["first", "second", *SUMS])
    table = sums[["first", "second"]].astype(int)
    # Each gets one error of their own, or two who never err would seem to do so together.
    spread = np.sqrt((sums["first_square"] + 1) * (sums["second_square"] + 1))
    table["correlation"] = sums["product"] / spread
    table["overlap"] = sums["overlap"].astype(int)
    table["agreement"] = sums["same"] / sums["overlap"]
    # Self-normalised, so that a few shared slips cannot make it large.
    table["z"] = sums["product"] / np.sqrt(sums["product_square"] + 1e-300)
    bar = -special.ndtri(FALSE_ALARM / max(len(table), 1))
    table["dependent"] = (table["correlation"] >= LEAST_CORRELATION) & (table["z"] > bar)
    return table
