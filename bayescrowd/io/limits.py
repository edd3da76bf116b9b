"""The most that one file may hold. Each limit is far above real use."""

MAX_BYTES = 2 * 2**30
# Parsed JSON and workbooks take many times their size in memory.
MAX_PARSED_BYTES = 2**30
MAX_CELLS = 500_000_000
MAX_NESTING = 100


def check_bytes(size: int, limit: int) -> None:
    """Refuse a file that is too large to read."""
    if size > limit:
        raise ValueError(
            f"It holds {size / 2**30:,.1f} GiB, over the limit of {limit / 2**30:g} GiB for this "
            "format. Keep only the item, annotator and label columns, or split it into files."
        )


def check_cells(rows: int, columns: int) -> None:
    """Refuse a table that is too large, which a small but sparse or packed file can be."""
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"It has {rows:,} rows of {columns:,} columns, over the limit of {MAX_CELLS:,} cells. "
            "Save it with one row a label, and only the item, annotator and label columns."
        )
