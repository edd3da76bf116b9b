"""How `suggest_known` favours doubtful items, which lets a link recognise its choice."""

import numpy as np

POWER = 2.0
"""Of an item's uncertainty, in its chance. It is from public sets, by benchmarks/known_items.py."""
EVEN_PART = 0.1
"""Spread evenly, since only a known item can show that the crowd is sure and wrong."""


def doubt_weights(uncertainty: np.ndarray) -> np.ndarray:
    """Each item's chance of being chosen, over its chance in an even sample."""
    spread = uncertainty**POWER + 1e-300
    return EVEN_PART + (1 - EVEN_PART) * spread / spread.mean()
