"""Each score against values worked out by hand."""

import subprocess
import sys
from math import log

import numpy as np
import pandas as pd
import pytest

import bayescrowd as bc
from bayescrowd.active import scores
from bayescrowd.kinds.categories.belief import ClassBelief
from bayescrowd.kinds.ratings.belief import RatingBelief

THREE = np.arange(3)


def state(belief):
    names = pd.RangeIndex(3)
    return bc.State(belief, names, names, np.array([2, 0, 10]), np.array([4, 0, 8]), THREE + 1.0)


CLASSES = state(
    ClassBelief(
        probabilities=np.array([[0.5, 0.5], [0.8, 0.2], [1, 0]]),
        prevalence=np.array([0.5, 0.5]),
        confusion=np.array([[[0.9, 0.1], [0.1, 0.9]], [[1, 0], [1, 0]], [[0, 1], [1, 0]]]),
        accuracy=np.array([0.9, 0.5, 0]),
    )
)
RATINGS = state(
    RatingBelief(
        mean=np.zeros(3),
        variance=np.array([5.0, 2.0, 1.2]),
        shared_variance=1.0,
        unit=2.0,
        slope=np.array([1.0, -2.0, 0.0]),
        noise=np.array([2.0, 1.0, 1.0]),
        competence=np.array([3.0, 1.0, 6.0]),
    )
)


@pytest.mark.parametrize(
    ("score", "given", "expected"),
    [
        (scores.entropy, CLASSES, [log(2), 0.500402, 0]),
        (scores.discounted_entropy, CLASSES, [log(2) / (1 + 2 / 3), 0.500402, 0]),
        (scores.variance, RATINGS, [5, 2, 1.2]),
        (scores.fewest_labels, CLASSES, [-2, 0, -10]),
        (scores.best, CLASSES, [0.9, 0.5, 0]),
        (scores.best, RATINGS, [3, 1, 6]),
        (scores.max_diagonal, CLASSES, [0.9, 1, 0]),
        (scores.competence, RATINGS, [3, 1, 6]),
        # Two active annotators and twelve labels: the exponent is -5 x 2 / 12.
        (scores.suppressed, RATINGS, [3 * 4 ** (-5 / 6), 1, 6 * 8 ** (-5 / 6)]),
        (scores.least_loaded, RATINGS, [1 / 4, 2, 1 / 8]),
    ],
)
def test_scores(score, given, expected):
    assert score(given, THREE).tolist() == pytest.approx(expected, abs=1e-6)
    assert score(given, THREE[2:]).tolist() == pytest.approx(expected[2:], abs=1e-6)


def test_information_about_a_class():
    """A noisy channel, someone who always says one thing, and a perfect liar at thrice the cost."""
    gains = scores.information_gain(CLASSES, np.array([0, 0, 0, 2]), np.array([0, 1, 2, 0]))
    assert gains.tolist() == pytest.approx([log(2) - 0.325083, 0, log(2) / 3, 0], abs=1e-6)


def test_information_about_a_rating():
    """Of a variance of 5, 4 can be learned: it falls to 2, to 4/17, and not at all."""
    gains = scores.information_gain(RATINGS, np.zeros(3, int), THREE)
    assert gains.tolist() == pytest.approx([log(5 / 3) / 2, log(5 / (1 + 4 / 17)) / 2 / 2, 0])


def test_stopping_rules():
    """The precisions are 4/4, 4/1 and 4/0.2; the middle item has no label, so is never settled."""
    assert bc.MinPrecision(3).reached(RATINGS, THREE).tolist() == [False, True, True]
    assert bc.MinPrecision(3).met(RATINGS, THREE).tolist() == [False, False, True]
    assert bc.MinPrecision(21).met(RATINGS, THREE).tolist() == [False] * 3
    assert bc.MinConfidence(0.8).reached(CLASSES, THREE).tolist() == [False, True, True]
    with pytest.raises(ValueError, match="between 0 and 1"):
        bc.MinConfidence(95)


def test_the_layer_imports_no_model():
    script = (
        "import sys, bayescrowd.active.suggestions;"
        "sys.exit(any(name.startswith(('pymc', 'bayescrowd.models')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
