"""The state of a Gibbs chain for M-CBS, and the steps that its two samplers share."""

from typing import NamedTuple

import numpy as np

from bayescrowd.kernels import compiled
from bayescrowd.kinds.ratings.units import GRAIN
from bayescrowd.models.mcbs.conditionals import (
    ITEM_PRECISION,
    TYPICAL_NOISE,
    Ratings,
    add_to_sums,
    bias_given_scale,
    bias_parts,
    precision_rate,
    read_sums,
    reflect,
    scale_terms,
    squared_error,
)
from bayescrowd.models.mcbs.model import Priors


class Draw(NamedTuple):
    """One chain's current draw, changed in place."""

    percept: np.ndarray  # item
    moments: np.ndarray  # item x 2: the mean and variance from which the percept was drawn
    scale: np.ndarray  # annotator
    bias: np.ndarray  # annotator
    scaled_bias: np.ndarray  # annotator: the bias is scale * scaled_bias + fixed_bias
    precision: np.ndarray  # annotator
    adversary: np.ndarray  # annotator, boolean
    crowd: np.ndarray  # item mean, item precision, typical noise
    effects: np.ndarray  # feature
    offset: np.ndarray  # item: what its features add to its prior mean
    line: np.ndarray  # shift, stretch, leftover
    weight: np.ndarray  # rating: Student t noise is Normal noise with a Gamma weight


class Layout(NamedTuple):
    """What stays fixed. Whatever no data touch is drawn last, from its prior, which mixes best."""

    workload: np.ndarray  # annotator: their number of ratings
    informed: np.ndarray  # the items that are rated or known
    anchored: np.ndarray  # the known items
    truth: np.ndarray  # of those
    line_step: np.ndarray  # 2 x 2: a square root of the proposals' covariance


@compiled
def draw_factor(
    terms: tuple[float, float, float, float], least: float, width: float, rng: np.random.Generator
) -> float:
    """Slice-sample a factor f > least, from f = 1.

    The density of log f is f**power * exp(linear * f - quadratic * f**2 / 2 - inverse / f**2 / 2).
    """
    power, linear, quadratic, inverse = terms
    level = -rng.standard_exponential()
    low = -width * rng.random()
    high = low + width
    while high - low > 1e-12:
        step = low + (high - low) * rng.random()
        factor = np.exp(step)
        gain = power * step + linear * (factor - 1)
        gain -= (quadratic * (factor**2 - 1) + inverse * (factor**-2 - 1)) / 2
        if gain >= level and factor >= least:
            return factor
        low, high = (step, high) if step < 0 else (low, step)
    return 1.0


@compiled
def split_biases(draw: Draw, priors: Priors, rng: np.random.Generator) -> None:
    """Split each bias into its two parts, given which every other step is conjugate."""
    for who in range(len(draw.scale)):
        scaled_variance, fixed_variance = bias_parts(priors, who, draw.crowd[ITEM_PRECISION])
        share = scaled_variance / (scaled_variance * draw.scale[who] ** 2 + fixed_variance)
        mean = share * draw.scale[who] * draw.bias[who]
        draw.scaled_bias[who] = mean + np.sqrt(share * fixed_variance) * rng.standard_normal()


@compiled
def draw_annotators(
    draw: Draw, priors: Priors, ratings: Ratings, layout: Layout, rng: np.random.Generator
) -> None:
    tails = priors.tails
    totals = np.zeros((len(draw.scale), 6))
    for row in range(len(ratings.value)):
        who, y = ratings.annotator[row], ratings.value[row]
        percept = draw.percept[ratings.item[row]]
        if np.isfinite(tails):
            meant = 2 * ratings.pivot - y if draw.adversary[who] else y
            error = (meant - draw.scale[who] * percept - draw.bias[who]) ** 2 + GRAIN**2
            rate = (tails + draw.precision[who] * error) / 2
            draw.weight[row] = rng.standard_gamma((tails + 1) / 2) / rate
        add_to_sums(totals[who], draw.weight[row], percept, 0.0, y)

    for who in range(len(draw.scale)):
        honest = read_sums(totals[who])
        reflected = reflect(honest, ratings.pivot)
        scale, precision = draw.scale[who], draw.precision[who]
        shape = priors.precision_shape[who]
        rate = precision_rate(priors, who, draw.crowd[TYPICAL_NOISE])

        if layout.workload[who]:
            sums = reflected if draw.adversary[who] else honest
            scaled_bias = draw.scaled_bias[who]
            linear, quadratic = scale_terms(sums, scaled_bias, draw.bias[who] - scale * scaled_bias)
            linear = precision * linear - priors.scale_rate[who]
            quadratic = precision * (quadratic + 2 * rate)
            power = priors.scale_shape[who] + 2 * shape
            terms = (power, linear * scale, quadratic * scale**2, 0.0)
            scale *= draw_factor(terms, 0.0, 8 / np.sqrt(power), rng)
        else:
            scale = rng.standard_gamma(priors.scale_shape[who]) / priors.scale_rate[who]
        scaled_variance, fixed_variance = bias_parts(priors, who, draw.crowd[ITEM_PRECISION])
        bias_precision = 1 / (scaled_variance * scale**2 + fixed_variance)

        # The side is drawn with the bias integrated out, or the bias would hold it in place.
        bias, variance = bias_given_scale(honest, scale, precision, bias_precision)
        other, _ = bias_given_scale(reflected, scale, precision, bias_precision)
        lead = precision * (
            squared_error(honest, scale, bias) - squared_error(reflected, scale, other)
        ) + bias_precision * (bias**2 - other**2)
        odds = priors.adversary[who] / (1 - priors.adversary[who]) * np.exp(min(lead / 2, 500.0))
        adversary = rng.random() < odds / (1 + odds)
        bias = (other if adversary else bias) + np.sqrt(variance) * rng.standard_normal()

        error = squared_error(reflected if adversary else honest, scale, bias)
        gamma = rng.standard_gamma(shape + layout.workload[who] / 2)
        draw.precision[who] = gamma / (rate * scale**2 + error / 2)
        draw.scale[who], draw.bias[who], draw.adversary[who] = scale, bias, adversary


@compiled
def item_evidence(draw: Draw, ratings: Ratings) -> tuple[np.ndarray, np.ndarray]:
    """What the ratings add to each percept's precision, and to its precision times mean."""
    precision, pull = np.zeros(len(draw.percept)), np.zeros(len(draw.percept))
    for row in range(len(ratings.value)):
        item, who, y = ratings.item[row], ratings.annotator[row], ratings.value[row]
        meant = 2 * ratings.pivot - y if draw.adversary[who] else y
        weight = draw.weight[row] * draw.precision[who] * draw.scale[who]
        precision[item] += weight * draw.scale[who]
        pull[item] += weight * (meant - draw.bias[who])
    return precision, pull
