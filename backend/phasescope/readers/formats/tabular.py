"""What a table from any file is: a vendor's report, bases, settings for other files, or shots."""

from collections.abc import Sequence

import numpy as np

from phasescope.readers import named_for
from phasescope.readers.assembly.basis_files import numbered_bases
from phasescope.readers.formats import vendors
from phasescope.readers.log import Log
from phasescope.readers.tables.cells import RawTable
from phasescope.readers.tables.shots import from_table
from phasescope.readers.theta.sidecars import Item, side_table


def table_items(table: RawTable, stem: str, log: Log) -> Sequence[Item]:
    """`stem` is the name of its file or sheet."""
    if (records := vendors.read(table, log)) is not None:
        return records
    digits = set("".join(table.sample(0))) <= set("0123.e+")
    if log.files and named_for.bases.regex.search(stem) and digits:
        block = np.stack([table.numbers(column) for column in range(len(table.columns))], axis=1)
        if bases := numbered_bases(block, stem, log):
            return [bases]
    return [side_table(table, log, stem) or from_table(table, log)]
