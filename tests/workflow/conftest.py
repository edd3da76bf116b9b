"""Fits that the workflow's tests share, and a posterior small enough to enumerate."""

from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp
from support import annotations

import bayescrowd as bc


@pytest.fixture(scope="session")
def crowd():
    return bc.datasets.simulate_categories(500, 20, 5, ["bird", "cat", "dog"], seed=1)


@pytest.fixture(scope="session")
def crowd_fit(crowd):
    return bc.IBCC().sample(crowd.data, draws=250)


@pytest.fixture(scope="session")
def panel():
    return bc.datasets.simulate_ratings(200, 20, 5, seed=1)


@pytest.fixture(scope="session")
def panel_fit(panel):
    return bc.MCBS().sample(panel.data, draws=400)


@pytest.fixture(scope="session")
def tiny():
    answers = ["000", "001", "111", "011", "111", "000", "10"]
    rows = [(i, f"a{j}", int(x)) for i, row in enumerate(answers) for j, x in enumerate(row)]
    return annotations(*rows)


@pytest.fixture(scope="session")
def tiny_fit(tiny):
    return bc.IBCC().sample(tiny, draws=1000)


@pytest.fixture(scope="session")
def log_evidence():
    """The exact log probability of binary labels under IBCC(), given any `fixed` classes."""

    def dirichlet(counts, prior):
        cells = (gammaln(counts + prior) - gammaln(prior)).sum()
        return cells - (gammaln((counts + prior).sum(-1)) - gammaln(prior.sum(-1))).sum()

    def evidence(frame, fixed=()):
        (item, items), annotator = frame["item"].factorize(), frame["annotator"].factorize()[0]
        label, terms = frame["label"].to_numpy(), []
        for truth in map(np.array, product((0, 1), repeat=len(items))):
            if all(truth[items.get_loc(name)] == value for name, value in fixed):
                counts = np.zeros((annotator.max() + 1, 2, 2))
                np.add.at(counts, (annotator, truth[item], label), 1)
                terms.append(
                    dirichlet(np.bincount(truth, minlength=2), np.ones(2))
                    + dirichlet(counts, np.array([[6.0, 2], [2, 6]]))
                )
        return logsumexp(terms)

    return evidence
