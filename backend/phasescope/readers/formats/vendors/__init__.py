"""Results that name their format, which are read by its schema and never guessed at.

To add one, write a module like `Vendor`, and enter it in `VENDORS`.
"""

from typing import Any, Protocol

from phasescope.readers.formats.vendors import (
    bloqade,
    braket,
    cirq,
    dimod,
    pulser,
    pytket,
    qiskit,
    xarray,
)
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables.cells import RawTable


class Vendor(Protocol):
    @property
    def PACKAGES(self) -> tuple[str, ...]:
        """The Python packages whose objects it reads. They need not be installed."""

    def read(self, node: dict[str, Any], log: Log) -> list[Record] | None:
        """From a JSON object, or None if that is not in this vendor's format."""

    def read_object(self, result: Any, log: Log) -> list[Record]:
        """From an object of one of its packages."""


VENDORS: tuple[Vendor, ...] = (bloqade, braket, cirq, dimod, pulser, pytket, qiskit, xarray)
_BY_PACKAGE = {package: vendor for vendor in VENDORS for package in vendor.PACKAGES}


def _package(node: Any) -> str:
    return type(node).__module__.partition(".")[0]


def is_result(node: Any) -> bool:
    """Whether it is an object of a vendor's package."""
    return _package(node) in _BY_PACKAGE


def read(node: Any, log: Log) -> list[Record] | None:
    """The records in a vendor's JSON object, table or Python object; None for anything else."""
    if is_result(node):
        return _BY_PACKAGE[_package(node)].read_object(node, log)
    if isinstance(node, RawTable):
        return bloqade.report(node)
    found = (vendor.read(node, log) for vendor in VENDORS if isinstance(node, dict))
    return next((records for records in found if records is not None), None)
