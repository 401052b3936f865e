"""Tables as users download them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def to_csv(frame: "pd.DataFrame") -> str:
    """CSV in which no name or note can run as a spreadsheet formula."""
    text = frame.select_dtypes(exclude=["number", "bool"]).map(_inert)
    safe = frame.copy()
    safe[text.columns] = text
    return str(safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n"))


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if is_formula else cell
