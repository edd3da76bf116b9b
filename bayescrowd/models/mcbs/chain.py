"""A Gibbs chain for M-CBS of either form."""

import numpy as np

from bayescrowd.inference.gibbs import Chain
from bayescrowd.kinds.ratings.belief import RatingBelief
from bayescrowd.kinds.ratings.conversion import Annotators
from bayescrowd.kinds.ratings.line import Line
from bayescrowd.kinds.ratings.line_kernel import steps_of
from bayescrowd.models.mcbs.draws import Draw, Layout
from bayescrowd.models.mcbs.estimate import Estimate


class MCBSChain[E: Estimate](Chain):
    """It starts from the point fit, which keeps it out of the mirror image."""

    def __init__(self, fit: E, rng: np.random.Generator) -> None:
        self.fit, self.rng, annotators = fit, rng, fit.annotators()
        self.layout = Layout(
            workload=fit.state.workload,
            informed=np.union1d(fit.ratings.item, fit.anchored),
            anchored=fit.anchored,
            truth=fit.units.to_standard(fit.known[fit.anchored]),
            line_step=steps_of(fit.line),
        )
        self.draw = Draw(
            percept=fit.state.mean.copy(),
            moments=np.zeros((len(fit.known), 2)),
            scale=annotators.slope.copy(),
            bias=annotators.intercept.copy(),
            scaled_bias=np.zeros_like(annotators.slope),
            precision=annotators.noise**-2,
            adversary=annotators.adversary > 0.5,
            crowd=fit.state.crowd.copy(),
            effects=np.zeros(0),
            offset=fit.state.offset.copy(),
            line=np.array(fit.line[:3]),
            weight=np.ones(len(fit.ratings.value)),
        )
        # Few ratings leave annotators' sides in doubt, which mixes slowly, but sweeps are cheap.
        self.sweeps = int(np.clip(6000 // (1 + len(fit.ratings.value) + len(fit.known)), 1, 5))

    def belief(self) -> RatingBelief:
        draw = self.draw
        return self.fit.belief_given(tuple(draw.moments.T), self.annotators(), Line(*draw.line))

    def annotators(self) -> Annotators:
        """As they stand in the present draw."""
        draw = self.draw
        return Annotators(draw.scale, draw.bias, draw.precision**-0.5, draw.adversary.astype(float))
