import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasescope.errors import PhasescopeError
from phasescope.symbolic.settings import FitSettings
from phasescope_ui.text import file_name, latex_pieces, measured, parse_sites, search, site_ranges
from phasescope_ui.widgets import math


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (4.12345, 0.0123, "4.123 ± 0.012"),
        (-1234.5, 120, "−1234 ± 120"),
        (1.0, 0.0, "1"),
        (None, None, "not measurable"),
    ],
)
def test_a_number_is_as_long_as_its_error_allows(value, error, text):
    assert measured(value, error) == text


def test_a_formula_breaks_only_between_its_terms():
    pieces = [r"f = a_{i + 1} ", r"- \left( b + c \right) ", r"+ \{ 2"]
    assert latex_pieces("".join(pieces)) == pieces


def test_nothing_escapes_from_a_typeset_formula():
    markdown = math("x$ [a](b) $\n\n\\href{b}{c}").children.children
    assert markdown.count("$") == 2
    assert "\n" not in markdown
    assert "href" not in markdown


@given(st.sets(st.integers(0, 19)))
def test_sites_are_read_as_they_are_written(sites):
    assert parse_sites(site_ranges(sites), 20) == sorted(sites)


def test_sites_are_typed_as_ranges():
    assert parse_sites("7 0 – 2,9-8", 10) == [0, 1, 2, 7, 8, 9]


@pytest.mark.parametrize("text", ["0-4, 99", "-1", "1.5", "two", "0-999999999"])
def test_what_is_no_site_is_refused(text):
    with pytest.raises(PhasescopeError, match="no site"):
        parse_sites(text, 10)


def test_a_search_is_described_by_what_was_chosen():
    assert search(FitSettings()) == "SR1 on all sites"
    chosen = FitSettings(objective="sr3", sites=(0, 1, 2, 5), l1=False)
    assert search(chosen) == "SR3 on sites 0-2, 5 · L1 penalty: no"


def test_a_file_name_names_no_folder():
    assert file_name("../Latent z1 (μ)") == "latent-z1-μ"
