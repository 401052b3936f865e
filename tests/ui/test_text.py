import pytest

from phasescope_ui.text import file_name, latex_pieces, measured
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


def test_a_file_name_names_no_folder():
    assert file_name("../Latent z1 (μ)") == "latent-z1-μ"
