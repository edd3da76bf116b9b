"""One accuracy for each annotator."""

from bayescrowd.models.one_coin import kernel
from bayescrowd.models.one_coin.model import OneCoin

__all__ = ["OneCoin", "kernel"]
