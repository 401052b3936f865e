import pytest

from phasescope.readers.options import ReadOptions
from phasescope.symbolic.settings import FitSettings
from phasescope.systems.settings import SimulateSettings
from phasescope.vae.settings import TrainSettings
from phasescope_server.schemas import Visitor
from phasescope_ui.context import Context
from phasescope_ui.forms import Form, parse
from phasescope_ui.workspace.vae.model import train


def form_for(role):
    return Form(Context(None, Visitor(role=role, name="", base=""), {}), train)


def untouched(node):
    """As the browser sends a form."""
    inputs = (part for part in node._traverse() if hasattr(part, "value"))
    values = {part.name: part.value or "" for part in inputs}
    return {name: ",".join(v) if isinstance(v, list) else v for name, v in values.items()}


@pytest.mark.parametrize("model", [TrainSettings, FitSettings, ReadOptions, SimulateSettings])
def test_a_form_offers_every_setting_and_starts_at_the_defaults(model):
    fields = untouched(form_for("owner").settings(model, []))
    assert set(fields) == set(model.model_fields)
    assert parse(model, fields) == model()


def test_a_form_gives_back_what_it_was_filled_with():
    chosen = FitSettings(l1=False, latent=2, terms=("pairs",), genetic="sites", seed=0)
    fields = untouched(form_for("owner").settings(FitSettings, [], chosen.model_dump()))
    assert parse(FitSettings, fields) == chosen


def test_the_holder_of_a_link_is_offered_no_form_that_starts_a_job():
    assert form_for("link")("Train") is None
