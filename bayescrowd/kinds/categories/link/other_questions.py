"""What an item's other questions say of its class, beyond what its own labels say."""

import numpy as np

from bayescrowd.kinds.categories.belief import shares

OTHERS_WEIGHT, OTHERS_SCALE = 0.5, 0.5
"""The prior mean and sd of the term's weight. A crowd's errors on an item's questions agree too,
so it counts for half."""
MOST_COLUMNS, PSEUDO_ITEMS, USUAL_PART = 2000, 10.0, 0.03


def other_question_terms(
    chances: list[np.ndarray], places: list[np.ndarray], labelled: list[np.ndarray]
) -> list[np.ndarray]:
    """For each question, log odds by item and class.

    Its class probabilities are predicted from the other questions' by ridge regression, with each
    item left out in turn. `places` has each question's items among all of them.
    """
    usual = [
        shares(each[at].sum(axis=0) + 1e-3) for each, at in zip(chances, labelled, strict=True)
    ]
    common = [np.argsort(-each, kind="stable")[: MOST_COLUMNS // len(usual)] for each in usual]
    starts = np.cumsum([0, *map(len, common)])
    blocks = list(map(slice, starts, starts[1:]))
    table = np.zeros((max(at.max() for at in places) + 1, starts[-1]))
    for q, block in enumerate(blocks):
        table[places[q][labelled[q]], block] = (chances[q] - usual[q])[labelled[q]][:, common[q]]
    sd = table.std(axis=0) + 0.05
    table /= sd
    # One inverse serves all the regressions, by the formula for that of a partitioned matrix.
    inverse = np.linalg.inv(table.T @ table + (PSEUDO_ITEMS + len(sd)) * np.eye(len(sd)))
    pulls = table @ inverse
    leverage, terms = np.vecdot(pulls, table), []
    for q, block in enumerate(blocks):
        seen, pull = table[places[q], block], pulls[places[q], block]
        residual = np.linalg.solve(inverse[block, block], pull.T).T
        held_out = seen - residual / (1 - leverage[places[q]] + np.vecdot(residual, pull))[:, None]
        trust = _slope(seen, held_out, labelled[q]) * _beyond_chance(np.vecdot(seen, held_out))
        predicted = np.tile(usual[q], (len(seen), 1))
        predicted[:, common[q]] += trust * held_out * sd[block]
        term = np.log((1 - USUAL_PART) * shares(predicted.clip(1e-12)) / usual[q] + USUAL_PART)
        own = labelled[q][:, None] * np.log((chances[q] + 1e-12) / usual[q])
        terms.append(term - _slope(term, own, labelled[q]) * own)
    return terms


def _slope(target: np.ndarray, predictor: np.ndarray, rows: np.ndarray) -> float:
    """Of a line through the origin, between 0 and 1."""
    target, predictor = target[rows], predictor[rows]
    return float(np.clip(np.vdot(target, predictor) / (np.vdot(predictor, predictor) + 1e-9), 0, 1))


def _beyond_chance(products: np.ndarray) -> float:
    """0 until their sum is two standard errors from 0, and then towards 1."""
    return max(1 - 4 * (products @ products) / (products.sum() ** 2 + 1e-12), 0)
