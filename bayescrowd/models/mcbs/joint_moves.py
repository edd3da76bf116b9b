"""Moves of a whole Gibbs draw along the two directions that ratings cannot see.

Single updates only creep along a shift or a stretch of all percepts against all annotators. Here
is the annotators' part in each. A sampler adds that of its items.
"""

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.models.mcbs.conditionals import ITEM_PRECISION, bias_parts
from bayescrowd.models.mcbs.draws import Draw, Layout
from bayescrowd.models.mcbs.model import Priors


@compiled
def propose_shift(
    draw: Draw,
    priors: Priors,
    layout: Layout,
    precision: float,
    pull: float,
    rng: np.random.Generator,
) -> float:
    """Draw a shift under the biases' priors, and a Normal with this precision and pull."""
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            scaled_variance, fixed_variance = bias_parts(priors, who, draw.crowd[ITEM_PRECISION])
            weight = draw.scale[who] / (scaled_variance * draw.scale[who] ** 2 + fixed_variance)
            precision += weight * draw.scale[who]
            pull += weight * draw.bias[who]
    return pull / precision + rng.standard_normal() / np.sqrt(precision)


@compiled
def shift_all(draw: Draw, layout: Layout, shift: float) -> None:
    """Add a number to every percept, and take it back out of every bias."""
    for item in layout.informed:
        draw.percept[item] += shift
    for who in range(len(draw.scale)):
        draw.bias[who] -= shift * draw.scale[who]


@compiled
def stretch_terms(draw: Draw, priors: Priors, layout: Layout) -> tuple[float, float, float]:
    """The first three terms of `draw_factor`, from the priors on scales and precisions."""
    power = linear = quadratic = 0.0
    for who in range(len(draw.scale)):
        if layout.workload[who]:
            power += priors.scale_shape[who]
            linear -= priors.scale_rate[who] * draw.scale[who]
            if not np.isnan(priors.precision_rate[who]):
                power += 2 * priors.precision_shape[who]
                about_percept = draw.precision[who] * draw.scale[who] ** 2
                quadratic += 2 * priors.precision_rate[who] * about_percept
    return power, linear, quadratic


@compiled
def stretch_all(draw: Draw, layout: Layout, factor: float) -> None:
    """Multiply every annotator's scale by a factor, and divide every percept by it."""
    for item in layout.informed:
        draw.percept[item] /= factor
    for who in range(len(draw.scale)):
        draw.scale[who] *= factor
        draw.scaled_bias[who] /= factor
