"""Whether a consensus goes against annotators who all agree."""

from collections.abc import Iterator

import numpy as np

from bayescrowd.core.belief import Belief
from bayescrowd.core.finding import Finding
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, counted, some

CLEAR_UNANIMITY, MOST_OVERTURNED, MANY_OVERTURNED = 4, 0.05, 3


def overturned_findings(
    problem: Problem, belief: Belief, predictions: object, only_many: bool = False
) -> Iterator[Finding]:
    """Items on which every annotator says one thing and the consensus another."""
    # With either, an item's annotators are not the only voice.
    if predictions is not None or belief.other_questions is not None:
        return
    unanimous, against = problem.kind.unanimity(problem, belief)
    if not (unanimous & against).any():
        return
    rows = np.flatnonzero(unanimous.take(problem.item))
    pairs = np.sort(problem.item[rows].astype(np.int64) << 32 | problem.annotator[rows])
    people = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=problem.n_items)
    unanimous &= (people > 1) & ~problem.is_known
    overturned = unanimous & against
    # Two or three poor annotators are rightly overruled now and then.
    if overturned.sum() <= MOST_OVERTURNED * unanimous.sum():
        overturned &= (people >= CLEAR_UNANIMITY) & (not only_many)
    if overturned.sum() >= (MANY_OVERTURNED if only_many else 1):
        names = problem.items[overturned]
        yield Finding(
            "unanimous_overturned",
            f"The consensus goes against every annotator on {len(names):,} of "
            f"{counted(int(unanimous.sum()), 'item')} that they agree on ({some(names)}).",
            Message(
                "Look at those items. If the annotators are right, check {known=} and the priors, "
                "and use a prior that trusts annotators more."
            ),
            tuple(names),
        )
