import pytest
from pydantic import ValidationError

from phasescope.symbolic.settings import FitSettings
from phasescope.systems.settings import SimulateSettings
from phasescope.validation import complaints


@pytest.mark.parametrize(
    ("model", "fields", "text"),
    [
        (FitSettings, {"order": "two"}, "order must be a whole number."),
        (
            FitSettings,
            {"order": 9, "seed": -1},
            "order must be at most 3. seed must be at least 0.",
        ),
        (FitSettings, {"time_limit": "nan"}, "time_limit must be a finite number."),
        (FitSettings, {"sites": "a, b"}, "sites must be a whole number."),
        (FitSettings, {"objective": "sr4"}, "objective must be 'sr1', 'sr2' or 'sr3'."),
        (FitSettings, {"colour": 1}, "colour is not a known setting."),
        (SimulateSettings, {"grid": "big"}, "grid cannot be 'big'."),
    ],
)
def test_a_refusal_names_the_field_and_its_rule(model, fields, text):
    with pytest.raises(ValidationError) as refusal:
        model.model_validate(fields)
    assert complaints(refusal.value.errors()) == text
