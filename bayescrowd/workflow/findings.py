"""What can be wrong with the design of a job, whatever the inference."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from bayescrowd.core.finding import Finding
from bayescrowd.core.peers import checkable
from bayescrowd.core.problem import Problem
from bayescrowd.errors import Message, counted, some

FEW_LABELS, MOST_BY_STRANGERS = 3, 0.1


def design_findings(problem: Problem) -> Iterator[Finding]:
    """Annotators whom the labels cannot judge, or cannot set beside each other."""
    count = problem.workloads
    checked = np.bincount(problem.annotator[checkable(problem)], minlength=problem.n_annotators)
    alone = (count > 0) & (checked == 0)
    if alone.any():
        names = problem.annotators[alone]
        yield Finding(
            "isolated_annotators",
            f"No item of {counted(len(names), 'annotator')} has another's label ({some(names)}), "
            "so nothing shows whether they are right.",
            Message("Have someone else label some of their items, or give some as {known=}."),
            tuple(names),
        )
    if len(groups := _groups(problem)) > 1:
        listed = "; ".join(f"{len(group)} with {some(group, 2)}" for group in groups[:3])
        yield Finding(
            "disconnected_groups",
            f"The annotators form {len(groups)} groups that share no item ({listed}), so a bias "
            "that one group shares cannot be told from a difference in its items.",
            Message(
                "Give some items to members of every group, or give each group some {known=} items."
            ),
            tuple(map(tuple, groups)),
        )
    thin = ~alone & (checked < FEW_LABELS)
    # A few passers-by are in every real crowd, and matter only if much rests on them.
    if count[thin].sum() <= MOST_BY_STRANGERS * count.sum():
        thin = count == 0
    if thin.any():
        names = problem.annotators[thin]
        yield Finding(
            "prior_only_annotators",
            f"What the fit says of {counted(len(names), 'annotator')} is mostly the prior "
            f"({some(names)}): under {FEW_LABELS} of their labels can be checked. They gave "
            f"{count[thin].sum() / max(count.sum(), 1):.0%} of all labels.",
            Message(
                "Do not rank or dismiss them yet. Ask them for more labels, or use a model that "
                "learns its prior from the crowd, such as {bc.HardItems()} or {bc.MCBS()}."
            ),
            tuple(names),
        )


def _groups(problem: Problem) -> list[list]:
    """Groups of two or more who are linked by items, largest first. Known truth links them too."""
    people, hub = problem.n_annotators, problem.n_annotators + problem.n_items
    item = np.where(problem.is_known[problem.item], hub, people + problem.item)
    links = sparse.coo_array((np.ones(len(item)), (problem.annotator, item)), (hub + 1, hub + 1))
    component = connected_components(links, directed=False)[1][:people]
    groups = problem.annotators.groupby(component).values()
    return sorted((list(group) for group in groups if len(group) > 1), key=len, reverse=True)
