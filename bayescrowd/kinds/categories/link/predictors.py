"""What the link reads from the labels and the crowd model's belief. Known items play no part."""

from functools import cached_property

import numpy as np
from scipy import sparse, special

from bayescrowd.core.problem import Problem
from bayescrowd.kinds.categories.belief import ClassBelief, leaders, shares
from bayescrowd.kinds.categories.link.balancing import fit_reach, sinkhorn_step
from bayescrowd.kinds.categories.link.base_terms import LEAST_EVIDENCE, weigh_terms
from bayescrowd.kinds.categories.link.model import BASE_TERMS, TERMS, Rows
from bayescrowd.kinds.categories.link.other_questions import OTHERS_WEIGHT
from bayescrowd.kinds.categories.link.track_record import confusion_counts

UNIFORM_PART = 0.03
MATCHING_SLACK, MATCHING_ITEMS = 0.15, 3.0
RIVAL_PSEUDO_PAIRS = 3.0
MANY_CLASSES = 200
MOST_CLASSES = 20
"""With more, a few known items say nothing of any one class, so no term is by class."""
_ALONE = np.eye(BASE_TERMS, BASE_TERMS + 1)


def crowd_kind(crowd: ClassBelief) -> str:
    """Which prior weights suit a belief. Those that take labels as independent are far too sure."""
    if not crowd.models_annotators:
        return "votes"
    return "dependent" if "copied" in crowd.extras else "independent"


class Predictors:
    """Holds what is measured on the fitted items, so that new items are read in the same way."""

    def __init__(self, problem: Problem, crowd: ClassBelief, weights: np.ndarray) -> None:
        """`weights` are those of the first terms, and then that of the crowd model as it is."""
        self._problem, self._weights = problem, weights
        self._has_others = crowd.other_questions is not None
        self.by_class = problem.n_classes <= MOST_CLASSES
        self.terms = TERMS if self.by_class else TERMS[:-1]
        votes, count = problem.votes(), np.diff(problem.starts)
        self._shift, self._rivals = np.zeros(problem.n_classes), _rivalry(votes, count)
        odds = np.exp(self._weighted(votes, crowd.probabilities, _ALONE[1]))
        # A crowd model is poor at telling a shared bias from prevalence, so the votes set that.
        totals = 1 / np.maximum(count, 1) @ votes
        self._shift = matching_shift(odds if count.all() else odds[count > 0], totals)
        self.before = self.untaught(votes, crowd.probabilities)
        """The fitted items' probabilities with no known item."""

    def _weighted(
        self,
        votes: np.ndarray,
        probabilities: np.ndarray,
        weights: np.ndarray,
        normalise: bool = False,
    ) -> np.ndarray:
        logs, odds = np.log(probabilities + 1e-300, order="C"), np.empty(votes.shape)
        weigh_terms(votes, logs, self._shift, self._rivals, weights, normalise, odds)
        return odds

    def base(self, votes: np.ndarray, probabilities: np.ndarray) -> list[np.ndarray]:
        """The first terms, which are all that count with no known item."""
        return [self._weighted(votes, probabilities, alone) for alone in _ALONE]

    def untaught(self, votes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """Any items' probabilities with no known item."""
        return self._weighted(votes, probabilities, self._weights, normalise=True)

    def rows(self, problem: Problem, crowd: ClassBelief, trusted: np.ndarray) -> Rows:
        """`trusted` has the fitted codes of the annotators who have a weight of their own."""
        votes, size = problem.votes(), problem.n_classes
        count = np.maximum(np.diff(problem.starts), 1)[:, None]
        base = self.base(votes, crowd.probabilities)
        codes = self._problem.annotators.get_indexer(problem.annotators)[problem.annotator]
        tempered = np.log((1 - UNIFORM_PART) * crowd.probabilities + UNIFORM_PART / size)
        features = [*base, votes / np.sqrt(count), tempered]
        if self.by_class:
            confusion = self._confusion(problem, codes) / np.sqrt(count)
            confusion = np.maximum(confusion - confusion.max(axis=1)[:, None], LEAST_EVIDENCE)
            features.append(confusion - base[1])
        offset = self._weighted(votes, crowd.probabilities, self._weights)
        if self._has_others:
            # New items come with nothing from their other questions.
            features.append(0.0 * votes if crowd.other_questions is None else crowd.other_questions)
            offset += OTHERS_WEIGHT * features[-1]
        has = np.isin(codes, trusted)
        item = problem.item[has].astype(np.int64)
        cells = item * size + problem.label[has], trusted.searchsorted(codes[has])
        voters = sparse.csr_array((count[item, 0] ** -0.5, cells), (votes.size, len(trusted)))
        spread = np.sqrt(votes / count * size / 2)
        return Rows(offset, np.stack(features, -1), voters, spread, 1.0 * leaders(votes))

    @cached_property
    def _tally(self) -> tuple[np.ndarray, np.ndarray]:
        """The items' probabilities, and their sums by true class, annotator and given class.

        The sums have one pseudo-label a class from the whole crowd's matrix. A stranger has the
        code -1, and so the last annotator's sums, which hold nothing else.
        """
        size, counts = self._problem.n_classes, confusion_counts(self._problem, self.before)
        sums = np.pad(counts.swapaxes(0, 1), [(0, 0), (0, 1), (0, 0)])
        return self.before.T, sums + size * shares(sums.sum(axis=1, keepdims=True) + 1 / size)

    def _confusion(self, problem: Problem, codes: np.ndarray) -> np.ndarray:
        """The log-likelihood of each class under confusion matrices that leave the label out."""
        found = []
        for chances, sums in zip(*self._tally, strict=True):
            own = chances[problem.item] if problem is self._problem else 0
            ratio = (sums[codes, problem.label] - own) / (sums.sum(axis=1)[codes] - own)
            found.append(np.bincount(problem.item, np.log(ratio), problem.n_items))
        return np.column_stack(found)


def of_items(rows: Rows, at: np.ndarray) -> Rows:
    """Some of the items, by position."""
    size = rows.offset.shape[1]
    voters = rows.voters[(at[:, None] * size + np.arange(size)).ravel()]
    return Rows(rows.offset[at], rows.features[at], voters, rows.spread[at], rows.leads[at])


def pooled(rows: Rows, truth: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Make one outcome of the classes that nobody gave an item, so that many cost little."""
    voted, count = rows.spread > 0, len(truth)
    outcome = voted * voted.cumsum(axis=1)
    shape = count, outcome.max() + 1
    cells = (outcome + shape[1] * np.arange(count)[:, None]).ravel()
    odds = special.softmax(rows.offset, axis=1).ravel()
    totals = np.bincount(cells, odds, count * shape[1]) + 1e-100
    mean = sparse.csr_array(
        (odds / totals[cells], (cells, np.arange(odds.size))), (totals.size, odds.size)
    )
    features, spread, leads = (
        (mean @ each.reshape(odds.size, *each.shape[2:])).reshape(*shape, *each.shape[2:])
        for each in (rows.features, rows.spread, rows.leads)
    )
    rows = Rows(np.log(totals).reshape(shape), features, mean @ rows.voters, spread, leads)
    return rows, outcome[np.arange(count), truth]


def _rivalry(votes: np.ndarray, count: np.ndarray) -> np.ndarray:
    """The log of how much more two classes are confused than their totals of confusion explain.

    When the crowd is wrong, the truth tends to be such a rival. The totals are fitted under
    quasi-independence, so a class is not everyone's rival just for being common.
    """
    apart = 1 - np.eye(votes.shape[1])
    if len(apart) < 4:  # The totals then explain everything.
        return 0 * apart
    weighted = votes.T / np.maximum(count - 1, 1)
    # With many classes most have no vote, and a product with them all would cost their square.
    confused = (
        (sparse.csr_array(weighted) if len(apart) > MANY_CLASSES else weighted) @ votes * apart
    )
    totals = confused.sum(axis=1)
    fit_reach(totals, reach := np.sqrt(totals))
    expected = np.outer(reach, reach) * apart
    return np.log((confused + RIVAL_PSEUDO_PAIRS) / (expected + RIVAL_PSEUDO_PAIRS))


def matching_shift(
    odds: np.ndarray, totals: np.ndarray, least_slack: float = MATCHING_SLACK
) -> np.ndarray:
    """Bring each class's summed probability near a total, by Sinkhorn's iteration.

    The total of a class with few items is mostly noise, so its constraint is slack.
    """
    slack, shift = least_slack + MATCHING_ITEMS / (totals + 1), np.zeros(len(totals))
    odds, factors = np.asfortranarray(odds), np.ones(len(totals))
    for _ in range(500):
        if sinkhorn_step(np.reciprocal(odds.dot(factors)).dot(odds), totals, slack, shift, factors):
            break
    return shift
