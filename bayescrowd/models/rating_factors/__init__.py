"""A factor model of ratings, which allows for who was given what and for shared errors."""

from bayescrowd.models.rating_factors import kernel
from bayescrowd.models.rating_factors.model import RatingFactors

__all__ = ["RatingFactors", "kernel"]
