from dataclasses import replace

import numpy as np
import pytest

from phasescope.data import Parameter
from phasescope.errors import PhasescopeError
from phasescope.readers.region import read_region, region_table
from phasescope.tables import to_csv
from tests import builders

DATA = builders.sweep(lambda *_: np.eye(2), (2,), f=np.linspace(0.05, 1.2, 12), T=[0.1, 20])
INSIDE, OUTSIDE = DATA.theta[:, 0] < 0.3, DATA.theta[:, 0] > 1


def test_a_written_region_reads_back():
    inside, outside = read_region(to_csv(region_table(DATA, INSIDE, OUTSIDE)).encode(), DATA)
    assert np.array_equal(inside, INSIDE)
    assert np.array_equal(outside, OUTSIDE)


def test_a_spreadsheet_with_rounded_values():
    text = "My region;;\r\n\r\nLabel;t (K);F\r\nIN;20;0,155\r\n;;\r\n;0,1;0,05\r\nIn;0,1;1,095\r\n"
    inside, outside = read_region(text.encode("utf-8-sig"), DATA)
    assert np.flatnonzero(inside).tolist() == [3, 20]
    assert outside is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f,T,label\n0.05,0.1,in\n0.21,0.1,out", r"Row 3 .* no point"),
        ("f,T,label\n0.05,0.1,in\n1.2,0.1,maybe", "row 3, label: 'maybe'"),
        ("f,T,label\n0.05,0.1,in\n0.05,0.1,out", "both in and out"),
        ("f,T,label\n0.05,0.1,out", "No row is labelled in"),
        ("f,T,label\n0.05,0.1,in\n,0.1,in", "row 3, f: the value is missing"),
        ("f,label\n0.05,in", "no column T"),
        ("", "no rows"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(PhasescopeError, match=cause):
        read_region(text.encode(), DATA)


@pytest.mark.parametrize("name", ["=1+1", "=1", "-h", "+x", "@a", "a=b", "J (MHz)", "1"])
def test_a_region_reads_back_whatever_its_parameters_are_called(name):
    data = replace(DATA, parameters=(Parameter(name), Parameter("T")))
    inside, _ = read_region(to_csv(region_table(data, INSIDE)).encode(), data)
    assert np.array_equal(inside, INSIDE)
