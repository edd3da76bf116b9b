"""One progress bar for all long work."""

from tqdm import tqdm


def progress_bar(description: str, total: int | None = None, show: bool = True) -> tqdm:
    """A bar on standard error that appears only once the work has taken two seconds."""
    return tqdm(
        desc=description,
        total=total,
        delay=2,
        mininterval=0.5,
        leave=False,
        # Nested bars share one line: a notebook cannot move the cursor up, and would keep them all.
        position=0,
        disable=not show,
    )
