"""`Response`: what the hook of a rating model returns."""

from typing import NamedTuple

from bayescrowd.graphs.crowd import Tensor


class Response(NamedTuple):
    """How annotators rate: ``intercept + slope * percept``, plus noise, in standard units.

    Each field is one value for everyone, or has one entry an annotator. All but `adversary` may
    have one entry an annotation instead.

    Attributes
    ----------
    noise
        The sd of Normal noise, or the scale of Student t noise.
    slope, intercept
        The linear map.
    tails
        The degrees of freedom of Student t noise. None means Normal noise.
    adversary
        The prior probability that an annotator reflects all their ratings about the middle of the
        scale, which the library sums out. None means that nobody does.
    """

    noise: Tensor
    slope: Tensor = 1.0
    intercept: Tensor = 0.0
    tails: Tensor | None = None
    adversary: Tensor | None = None
