"""`Looks`: a latent state of items besides their class."""

from typing import NamedTuple

from bayescrowd.graphs.crowd import Tensor


class Looks(NamedTuple):
    """What `log_response` returns if an item shows one of several looks to all its annotators.

    The look is summed out with the class, and the fit gains each item's `difficulty`.

    Attributes
    ----------
    easy, hard
        P(look and easy | true class) and P(look and hard | true class), each (true class, look).
    log_response
        log P(given class | look), of the shape (annotation, look, given class).
    """

    easy: Tensor
    hard: Tensor
    log_response: Tensor
