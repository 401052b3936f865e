"""Parquet files."""

from collections.abc import Sequence
from pathlib import Path

from phasescope.readers import limits
from phasescope.readers.files import File
from phasescope.readers.formats.tabular import table_items
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact
from phasescope.readers.tables.cells import RawTable
from phasescope.readers.tables.frames import from_columns
from phasescope.readers.theta.sidecars import Item


def claims(file: File) -> bool:
    return file.start.startswith(b"PAR1") or file.suffix in (".parquet", ".pq")


def read(file: File, log: Log) -> Sequence[Item]:
    return table_items(_table(file.path), file.stem, log)


def _table(path: Path) -> RawTable:
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    limits.check(file.metadata.num_rows, limits.ROWS, "rows")
    groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    size = sum(max(chunk.num_values, chunk.total_uncompressed_size) for chunk in chunks)
    limits.check(size, limits.UNPACKED_BYTES, "unpacked bytes")
    columns = {}
    for name in file.schema_arrow.names:
        column = file.read([name]).column(0)
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        values = column.to_numpy()
        columns[name] = compact(values) if values.dtype.kind in "biuf" else values
    return from_columns(columns)
