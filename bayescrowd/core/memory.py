"""Refuse at once a request that cannot fit in memory."""

import psutil

from bayescrowd.errors import Message, Phrase

TRIFLE = 1e7


def require_memory(size: float, what: str, remedy: str) -> None:
    """Raise if `size` bytes are more than this machine has free."""
    if size < TRIFLE:  # To ask would take as long as a small fit's first sweeps.
        return
    free = psutil.virtual_memory().available
    if size > free:
        raise MemoryError(
            Message(
                "{} would take {:,.1f} GB, and {:,.1f} GB is free. {}",
                what,
                size / 1e9,
                free / 1e9,
                remedy,
            )
        )


def require_draws_fit(sizes: dict[str, int], chains: int, draws: int) -> None:
    """Check that draws of variables with these numbers of entries can be held."""
    largest = max(sizes, key=sizes.__getitem__, default=None)
    if largest is not None:
        require_memory(
            8 * chains * draws * sum(sizes.values()),
            f"{chains:,} chains x {draws:,} draws x {sizes[largest]:,} entries of {largest!r}",
            Message(
                "Lower {draws=} or {chains=}, {}or use {}.",
                Phrase(f"leave {largest!r} out with keep=[...], ", ""),
                Phrase("bc.aggregate(data) or model.fit(data)", "--map"),
            ),
        )
