"""What an item's other questions say of its truth, beyond what its own ratings say."""

import numpy as np
from scipy import sparse

from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.link.model import OTHER_WEIGHTS
from bayescrowd.kinds.ratings.link.predictors import Predictors


def other_question_terms(
    problems: list[Problem], beliefs: list[RatingBelief], places: list[np.ndarray]
) -> list[np.ndarray]:
    """For each question, by item: a shift of its centre, and then terms for known items to weigh.

    The shift is the best linear predictor's, given how the items' centres covary across questions
    and how much of that is one rater's errors agreeing. The terms are the principal components of
    the other questions' centres, less a line on this one's.
    """
    size, count = max(at.max() for at in places) + 1, len(problems)
    centres, ratings, noise = np.zeros((size, count)), np.zeros((size, count)), np.full(count, 1e-9)
    gaps, spreads = [], []
    for q, (problem, belief) in enumerate(zip(problems, beliefs, strict=True)):
        own, ratings[places[q], q] = Predictors(problem, belief), np.diff(problem.starts)
        if (rated := ratings[places[q], q] > 0).any():
            centres[places[q], q] = rated * own.place(belief)
            noise[q] += (own.gain / own.between) ** 2 * belief.variance[rated].mean()
        pairs = places[q][problem.item] * problem.n_annotators + problem.annotator
        gaps.append((own.gaps(problem, belief), pairs))
        spreads.append(own.between)
    errors = _correlations(gaps) * np.sqrt(np.outer(noise, noise))
    rated_items = np.maximum(np.count_nonzero(ratings, axis=0), 1)
    covariance = centres.T @ centres / np.sqrt(np.outer(rated_items, rated_items))
    inverse = np.linalg.inv(covariance + errors + count / size * np.eye(count))
    shifts, terms = -centres @ inverse @ errors, []
    for q, at in enumerate(places):
        # An item with fewer ratings moves further. The model's own variances would move most the
        # items that raters disagree on, and that scored worse.
        usual, left = ratings[:, q].sum() / rated_items[q] + 1e-9, 1 / inverse[q, q]
        share = noise[q] / (noise[q] + left * ratings[at, q] / usual)
        pull = np.minimum(share, 1 / (1 + left)) * (noise[q] + left) / noise[q]
        shift = pull * spreads[q] * _beyond(shifts[at, q, None], centres[at, q])[:, 0]
        others = _beyond(np.delete(centres[at], q, axis=1), centres[at, q])
        axes = np.linalg.eigh(others.T @ others)[1][:, ::-1][:, : len(OTHER_WEIGHTS)]
        terms.append(np.column_stack([shift, others @ axes]))
    return terms


def _beyond(columns: np.ndarray, own: np.ndarray) -> np.ndarray:
    return columns - np.outer(own, own @ columns / (own @ own + 1e-9))


def _correlations(gaps: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Between questions, from each one's values and their codes of (item, annotator)."""
    values, pairs = map(np.concatenate, zip(*gaps, strict=True))
    row = np.unique(pairs, return_inverse=True)[1]
    column = np.arange(len(gaps)).repeat([len(each) for each, _ in gaps])
    table = sparse.csr_array((values, (row, column)), (len(row) + 1, len(gaps)))
    products = (table.T @ table).toarray() + 1e-12 * np.eye(len(gaps))
    return products / np.sqrt(np.outer(products.diagonal(), products.diagonal()))
