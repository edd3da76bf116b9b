"""Parquet files and pandas frames, whose cells have types of their own."""

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from bayescrowd.annotations.cells import cell_text, text_column
from bayescrowd.io import limits
from bayescrowd.io.table import Table


def read_parquet(source: str, content: bytes) -> Table:
    """Read a Parquet file, with its rows numbered from 1."""
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        limits.check_cells(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups), limits.MAX_BYTES)
        # Without this, one gap would turn a column of long ids into rounded floats.
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"It is not a whole Parquet file ({error}). Export it again.") from None
    frame = with_index_as_columns(frame)
    return read_frame(source, frame.set_axis(range(1, len(frame) + 1)))


def read_frame(source: str, frame: pd.DataFrame) -> Table:
    """Take a frame's cells as a file's."""
    columns = [text_column(column) for _, column in frame.items()]
    return Table.of(source, [cell_text(name) for name in frame.columns], columns, frame.index)


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Make columns of an index that holds ids, and not just row numbers."""
    names = [name for name in frame.index.names if name is not None]
    if names:
        return frame.reset_index(drop=all(name in frame for name in names), allow_duplicates=True)
    if pd.api.types.is_integer_dtype(frame.index):
        return frame
    return frame.reset_index(names=[""] * frame.index.nlevels, allow_duplicates=True)
