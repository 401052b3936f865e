import pandas as pd

from phasescope.tables import to_csv


def test_names_and_cells_cannot_run_in_a_spreadsheet():
    frame = pd.DataFrame({"=cmd()": [-1.5], "note": ["@SUM(A1)"]})
    assert to_csv(frame) == "'=cmd(),note\n-1.5,'@SUM(A1)\n"
