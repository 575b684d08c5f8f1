"""Read a Parquet file. Its columns keep their types."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile, read_metadata

from hpi_teach.data import limits
from hpi_teach.data.files import headers
from hpi_teach.data.parsing import cells


def read_parquet(path: Path) -> pd.DataFrame:
    """Read every column that holds one value a row."""
    about = read_metadata(path)
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    limits.require_columns(about.num_columns)
    limits.require_table_size(about.num_rows, about.num_rows * about.num_columns)
    limits.require_unpacked_size(sum(group.total_byte_size for group in groups), path)
    fields = [
        field
        for field in about.schema.to_arrow_schema()
        if not (pa.types.is_nested(field.type) or field.name.startswith("__index_level_"))
    ]
    # Text that rows share is stored once. It stays so until its full size is known.
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    shared = {chunk.path_in_schema for chunk in chunks if chunk.has_dictionary_page}
    shared -= {field.name for field in fields if pa.types.is_dictionary(field.type)}
    with ParquetFile(path, read_dictionary=sorted(shared)) as file:
        stored = file.read([field.name for field in fields])
    limits.require_unpacked_size(sum(map(_shared_bytes, stored.columns)), path)

    columns = [_series(column, field) for column, field in zip(stored.columns, fields, strict=True)]
    table = pd.DataFrame(dict(enumerate(columns)), copy=False)
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return headers.with_names(table.dropna(how="all"), stored.column_names)


def _shared_bytes(column: pa.ChunkedArray) -> int:
    """The size of a column of shared text, once each row has its own copy."""
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = [pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks]
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def _series(column: pa.ChunkedArray, field: pa.Field) -> pd.Series:
    is_text = field.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())
    # Beside a blank, whole numbers become floats, which cannot tell long ids apart.
    is_long_id = pa.types.is_integer(field.type) and (pc.max(column).as_py() or 0) >= 10**15
    if not (is_text or is_long_id):
        return column.to_pandas(date_as_object=False)
    try:
        return cells.from_arrow(column.cast(pa.large_string()))
    except pa.ArrowInvalid:  # bytes that are not text, such as the outline of a parcel
        return pd.Series(index=range(len(column)), dtype=cells.TEXT)
