"""One self-contained HTML page on a run: its maps, its regimes and its methods."""

import html
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import numpy as np
import orjson
from jinja2 import Environment
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

import phasescope
from phasescope.tables import to_csv
from phasescope.vae.run import Run
from phasescope_ui import text
from phasescope_ui.figures.axes import Axis
from phasescope_ui.figures.charts import loss_figure, variance_figure
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.numbers import numbers
from phasescope_ui.figures.plane import Plane, is_latent
from phasescope_ui.figures.sites import Image, captioned, site_figure
from phasescope_ui.figures.style import CONFIG, Figure

if TYPE_CHECKING:
    from phasescope.phases.regimes.cards import Card
    from phasescope.symbolic.formula import Formula


def report_for(
    run: Run,
    cards: Sequence["Card"],
    run_name: str = "",
    formulas: Mapping[str, "Formula"] | None = None,
) -> str:
    """The page needs no network: Plotly, the styles and every figure's numbers are inside it.

    `formulas` are the user's own on this data set, by name.
    """
    data = run.data
    latents = [
        Axis(layer.key, layer.title, layer.values) for layer in run.layers if is_latent(layer.key)
    ]
    plane = Plane.of(data.parameters, data.theta, latents=latents)

    def card_figures(card: "Card") -> list[dict[str, Any]]:
        mark = Mark(f"regime {card.regime}", run.regimes == card.regime)
        where = map_figure(
            plane.showing(card.points), run.layer("regime"), marks=[mark], height=230
        )
        pictures = {"Mean image": card.mean_image, "Conditional probabilities": card.conditionals}
        figures = [
            _exhibit(captioned(data.lattice, title), site_figure(data.lattice, _images(images)))
            for title, images in pictures.items()
            if images
        ]
        return [_exhibit("Where it lies", where), *figures]

    def formula_figures(name: str, formula: "Formula") -> list[dict[str, Any]]:
        if not formula.terms:
            return []
        return [_exhibit(f"Map of {name}", map_figure(plane, formula.layer, height=310))]

    own = files(__package__)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(own.joinpath("report.html").read_text("utf-8")).render(
        run=run,
        data=data,
        title=data.name or "Report",
        run_name=run_name,
        text=text,
        extent=plane.describe(np.arange(data.points)),
        sliced=bool(plane.cuts),
        maps=[
            _exhibit(layer.title, map_figure(plane, layer, height=310), layer.about)
            for layer in run.layers
        ],
        table=_embedded(to_csv(run.maps())),
        cards=[(card, card_figures(card)) for card in cards],
        formulas=[
            (name, formula, formula_figures(name, formula))
            for name, formula in (formulas or {}).items()
        ],
        training=[
            _exhibit(
                "Each latent's log σ²",
                variance_figure(run.history, run.active.tolist()),
                text.LOG_VARIANCE,
            ),
            _exhibit("Training loss", loss_figure(run.history)),
        ],
        typeset=typeset,
        versions={"Phasescope": phasescope.__version__}
        | {name: version(name) for name in ("torch", "numpy", "scikit-learn")},
        config=CONFIG,
        style=own.joinpath("assets/style.css").read_text("utf-8"),
        scripts=[
            files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
            own.joinpath("assets/export.js").read_text("utf-8"),
        ],
    )


def _images(values: Mapping[str, list[float | None]]) -> list[Image]:
    return [Image(title, np.array(image, float)) for title, image in values.items()]


def _exhibit(title: str, figure: Figure, about: str = "") -> dict[str, Any]:
    encoded = orjson.dumps(figure, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY).decode()
    csv = _embedded(to_csv(numbers(figure)))
    return {"title": title, "about": about, "figure": encoded, "csv": csv}


def _embedded(csv: str) -> str:
    return f"data:text/csv;base64,{b64encode(csv.encode()).decode()}"


def typeset(latex: str) -> Markup:
    """MathML, which browsers draw by themselves, in pieces that wrap."""
    pieces = []
    for piece in text.latex_pieces(latex):
        root = convert_to_element(f"{{}}{piece}")
        # The converter leaves entities in its text, and its own writer escapes nothing.
        for element in root.iter():
            element.text = element.text and html.unescape(element.text)
            element.attrib.pop("href", None)
        pieces.append(ElementTree.tostring(root, "unicode", short_empty_elements=False))
    return Markup(" ".join(pieces))
