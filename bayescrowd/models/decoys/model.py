"""Annotators who do not know the answer tend to fall for the same wrong one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayescrowd.annotations import Annotations
from bayescrowd.core.problem import Problem
from bayescrowd.graphs.crowd import Crowd, Tensor
from bayescrowd.kinds.categories.belief import shares
from bayescrowd.modelling import priors, skill_prior, strata
from bayescrowd.modelling.categorical import ClassModel
from bayescrowd.modelling.skill_prior import BetaCounts
from bayescrowd.models.decoys.pooling import with_shared_skill
from bayescrowd.models.decoys.sources import find_sources, source_rows

if TYPE_CHECKING:
    from bayescrowd.graphs.graph import Graph

# To know a hard item's class is to pass this many tests of skill, and an easy one's just one.
HARD_STEPS = 3
# Without this, a busy panel's prevalence and its habits could trade places for many sweeps.
EXPOSURE_GROWTH = 0.2
COPYING_PRIOR = (1.0, 1.0)


class Units(NamedTuple):
    """What the priors take from the labels, before any fit."""

    vote_shares: np.ndarray
    source: np.ndarray  # annotator: the code of the one whom they may copy, or -1


class Routes(NamedTuple):
    """The ways to a label, as tensors."""

    knows: Tensor  # (easy or hard, annotator)
    habit: Tensor  # (annotator, given class)
    decoy_prior: Tensor  # (class,)
    copying: Tensor  # (annotator,)
    source: Tensor  # (annotator,)
    source_row: Tensor  # (annotation,): the source's label of the same item, or -1


@dataclass(frozen=True, kw_only=True)
class Decoys(ClassModel):
    """An annotator knows an item's class, falls for its decoy, guesses by habit, or copies.

    ::

        prevalence          ~ Dirichlet((10 + 0.2 x the items) x vote_shares)
        truth[item]         ~ Categorical(prevalence)
        decoy[item]         ~ Categorical(vote_shares)
        hard[item]          ~ Bernoulli(0.3)
        skill[annotator]    ~ Beta(2, 1)
        habit[annotator]    ~ Dirichlet(4 x vote_shares)
        knows = 0.15 + 0.85 x skill, with skill cubed if the item is hard
        label = truth if they know; else the decoy with probability 0.4; else a draw from habit

    Someone whose labels nearly match a source's first repeats that label, with the probability
    `copying` ~ Beta(1, 1). `vote_shares` and the sources are read from the labels beforehand.

    If annotators were given different mixes of classes, each has a prevalence of their own::

        exposure[annotator] ~ Dirichlet((10 + 0.2 x their items) x vote_shares)
        truth[item]         ~ Categorical(the mean exposure of its annotators)

    Parameters
    ----------
    skill
        The two counts of the Beta prior on skill.
    floor
        The chance of knowing with no skill at all, which gives every vote some weight.
    decoy_pull
        The chance of falling for the decoy, for someone who does not know.
    hard_share
        The prior probability that an item is hard.
    habit, exposure
        The pseudo-counts of the priors on `habit`, and on `prevalence` or `exposure`.
    batches
        Whether annotators were given different mixes of classes. By default the labels decide.
    copiers
        Whether to look for sources.
    annotators
        Other priors on `skill` for some annotators, by name.
    """

    skill: BetaCounts = (2.0, 1.0)
    floor: float = 0.15
    decoy_pull: float = 0.4
    hard_share: float = 0.3
    habit: float = 4.0
    exposure: float = 10.0
    batches: bool | None = None
    copiers: bool = True
    annotators: Mapping[Any, BetaCounts] | priors.Pairs = ()

    hooks = ("graph", "class_prior", "routes")
    about_assignment = ("exposure",)
    only_guesses = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "skill", skill_prior.frozen_counts("skill", self.skill))
        object.__setattr__(self, "annotators", skill_prior.frozen_by_name(self.annotators))
        for name in ("floor", "decoy_pull", "hard_share", "habit", "exposure"):
            priors.require_positive(name, value := getattr(self, name))
            if value >= 1 and name not in ("habit", "exposure"):
                raise ValueError(f"{name} is a probability, below 1, not {value!r}.")

    def class_prior(self, crowd: Crowd) -> Tensor:
        """Annotators may have been given different kinds of item, as in batches by topic."""
        import pymc as pm
        import pytensor.tensor as pt

        vote_shares = crowd.follow("vote_shares", self._unit("vote_shares"), "class", is_units=True)
        if not crowd.constant(self.has_batches):
            strength = crowd.follow("prevalence_strength", self.prevalence_strength, is_units=True)
            return pm.Dirichlet("prevalence", strength * vote_shares, dims="class")
        strength = crowd.follow("exposure_strength", self.exposure_strength, "annotator")
        dims, size = ("annotator", "class"), len(crowd.items)
        exposure = pm.Dirichlet("exposure", strength[:, None] * vote_shares, dims=dims)
        total = pt.zeros((size, crowd.n_classes))[crowd.item].inc(exposure[crowd.annotator])
        count = pt.zeros(size)[crowd.item].inc(1)[:, None]
        return pt.where(count > 0, total / pt.maximum(count, 1), vote_shares)

    def routes(self, crowd: Crowd) -> Routes:
        import pymc as pm

        vote_shares = pm.modelcontext(None)["vote_shares"]
        counts = skill_prior.by_annotator(self.skill, self.annotators, crowd.annotators)
        skill = pm.Beta("skill", *counts.T, dims="annotator")
        habit = pm.Dirichlet("habit", self.habit * vote_shares, dims=("annotator", "given_class"))
        copying = pm.Beta("copying", *COPYING_PRIOR, dims="annotator")
        source = crowd.follow("source", self._unit("source"), is_units=True)
        row = crowd.follow(
            "source_row", lambda at: source_rows(at, source.get_value()), "annotation"
        )
        knows = self.floor + (1 - self.floor) * pm.math.stack([skill, skill**HARD_STEPS])
        return Routes(knows, habit, vote_shares, copying, source, row)

    def graph(self, problem: Problem) -> "Graph":
        from bayescrowd.models.decoys.graph import DecoyGraph

        return DecoyGraph(self, problem)

    def for_questions(self, problems: list[Problem]) -> list[Self]:
        if self.needs_graph:
            return super().for_questions(problems)
        return with_shared_skill(self, problems, HARD_STEPS)

    def units(self, problem: Problem) -> Units:
        """Each item has one vote, divided as its labels are, and each class starts with one."""
        problem = problem.scaled_to
        votes = np.bincount(problem.label, problem.parts(), problem.n_classes)
        source = find_sources(problem) if self.copiers else np.full(problem.n_annotators, -1)
        return Units(shares(votes + 1), source)

    def has_batches(self, problem: Problem) -> bool:
        """Exposure without need would take up part of the bias of annotators with few items."""
        return strata.has_batches(problem) if self.batches is None else self.batches

    def prevalence_strength(self, problem: Problem) -> float:
        return self.exposure + EXPOSURE_GROWTH * np.count_nonzero(np.diff(problem.scaled_to.starts))

    def exposure_strength(self, problem: Problem) -> np.ndarray:
        items = np.bincount(problem.annotator, problem.parts(), problem.n_annotators)
        return self.exposure + EXPOSURE_GROWTH * items

    def sources(self, data: Annotations) -> pd.Series:
        """For each annotator whose labels nearly match another's, whom they may have copied."""
        problem = self.prepare(data)[0].problem()
        source, people = self.units(problem).source, problem.annotators
        return pd.Series(people.take(source[source >= 0]), people[source >= 0], name="source")

    def _unit(self, name: str) -> Any:
        return lambda problem: getattr(self.units(problem), name)
