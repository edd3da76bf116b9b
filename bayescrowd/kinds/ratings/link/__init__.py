"""The link from what a crowd perceives to the truth, for ratings."""

from bayescrowd.kinds.ratings.link.link import RatingLink

__all__ = ["RatingLink"]
