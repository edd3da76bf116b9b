"""The published M-CBS's solver and chain, under the names and units of its graph."""

import numpy as np

from bayescrowd.core.belief import Variable
from bayescrowd.core.problem import Problem
from bayescrowd.kinds.ratings.units import BOUND
from bayescrowd.models.mcbs import published_steps
from bayescrowd.models.mcbs.ascent import State
from bayescrowd.models.mcbs.chain import MCBSChain
from bayescrowd.models.mcbs.conditionals import Ratings, mirror_is_likelier
from bayescrowd.models.mcbs.estimate import Estimate

# The precision with which a known item is held.
CLAMP = 2.0**100


class JointMode(Estimate):
    """Every percept, side, scale, bias and precision at its mode given the rest."""

    # The paper refits in full after each rating. Its precisions, on which it stops, lag badly
    # behind single sweeps.
    sweeps_at_once = 15

    def _begin(self, state: State, problem: Problem) -> State:
        state = state._replace(doubt=np.zeros_like(state.doubt), side=np.zeros_like(state.side))
        published_steps.update_annotators(state, self.priors, self.ratings)
        return state

    def _load(self, problem: Problem) -> None:
        super()._load(problem)
        self.state.crowd[:] = 0, 1, 1
        truth = self.units.to_standard(self.known[self.anchored])
        self.state.from_known[self.anchored] = CLAMP * np.c_[np.ones_like(truth), truth]
        self.state.mean[self.anchored] = truth

    def _improve(self) -> None:
        published_steps.update_annotators(self.state, self.priors, self.ratings)
        if not len(self.anchored):
            self._keep_to_likelier_image()
        self.state.side[:] = np.rint(self.state.adversary)
        self._update_items(self.ratings, 0, len(self.known))

    def _update_items(self, ratings: Ratings, first: int, stop: int) -> None:
        published_steps.update_items(self.state, self.priors, ratings, first, stop)

    def parameters(self) -> dict[str, Variable]:
        mean, annotators = self.state.mean, self.annotators()
        return self.named(mean * np.isnan(self.known), mean, annotators, annotators.slope)


class PublishedChain(MCBSChain[JointMode]):
    def advance(self) -> None:
        fit, draw = self.fit, self.draw
        published_steps.advance(draw, fit.priors, fit.ratings, self.layout, self.sweeps, self.rng)
        # Under an even prior the posterior is its own mirror image, so only one half is reported.
        is_symmetric = not len(fit.anchored) and (fit.priors.adversary == 0.5).all()
        if is_symmetric and mirror_is_likelier(fit.priors, draw.adversary, fit.state.workload > 0):
            for values in (draw.percept, draw.moments[:, 0], draw.bias):
                values *= -1
            draw.adversary[:] = ~draw.adversary

    def parameters(self) -> dict[str, Variable]:
        percept = self.draw.percept.copy()
        # No rating touches a known item's variable in the graph, so it follows its prior.
        percept[self.fit.anchored] = self.rng.uniform(-BOUND, BOUND, len(self.fit.anchored))
        return self.fit.named(percept, self.draw.percept, self.annotators(), self.draw.scale)
