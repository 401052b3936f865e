"""One self-contained HTML page: the phases, a run's maps and regimes, formulas and methods."""

import html
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.resources import files
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import numpy as np
import orjson
from jinja2 import Environment
from latex2mathml.converter import convert_to_element
from markupsafe import Markup

import phasescope
from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import table
from phasescope.exports import Content, diagram_files, text_of
from phasescope.phases.diagram import Phase, PhaseDiagram
from phasescope.vae.run import Run
from phasescope_ui import text
from phasescope_ui.boundary_text import borders, caption
from phasescope_ui.figures.axes import Axis
from phasescope_ui.figures.charts import loss_figure, variance_figure
from phasescope_ui.figures.diagram import diagram_figure
from phasescope_ui.figures.maps import Mark, map_figure
from phasescope_ui.figures.numbers import numbers
from phasescope_ui.figures.phases import NO_PHASES, Phases
from phasescope_ui.figures.plane import Plane, is_latent
from phasescope_ui.figures.sites import Image, captioned, site_figure
from phasescope_ui.figures.style import CONFIG, Figure

if TYPE_CHECKING:
    from phasescope.phases.regimes.cards import Card
    from phasescope.symbolic.formula import Formula

Exhibit = dict[str, str]
"""A figure with its title, its description and its numbers."""


def report_for(
    run: Run,
    cards: Sequence["Card"],
    run_name: str = "",
    formulas: Mapping[str, "Formula"] | None = None,
    diagram: PhaseDiagram | None = None,
) -> str:
    """The `report` on a run's own data."""
    return report(run.data, diagram, run, cards, run_name, formulas)


def report(
    data: Dataset,
    diagram: PhaseDiagram | None,
    run: Run | None = None,
    cards: Sequence["Card"] = (),
    run_name: str = "",
    formulas: Mapping[str, "Formula"] | None = None,
) -> str:
    """The page needs no network: Plotly, the styles and every figure's numbers are inside it.

    `formulas` are the user's own on this data set, by name.
    """
    layers = run.layers if run else ()
    latents = [Axis(one.key, one.title, one.values) for one in layers if is_latent(one.key)]
    plane = Plane.of(data.parameters, data.theta, latents=latents)
    phases = Phases([p.name for p in diagram.phases], diagram.boundaries) if diagram else NO_PHASES
    downloads = diagram_files(diagram) if diagram else {}
    downloads["maps.csv"] = table(data, [*layers, *(diagram.layers if diagram else ())])
    own = files(__package__)
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    libraries = ("torch", "numpy", "scikit-learn") if run else ("numpy", "scipy")
    return environment.from_string(own.joinpath("report.html").read_text("utf-8")).render(
        data=data,
        diagram=diagram,
        run=run,
        cards=cards,
        run_name=run_name,
        formulas=formulas or {},
        title=data.name or "Report",
        extent=plane.describe(np.arange(data.points)),
        borders=borders(data.parameters, phases),
        caption=caption(data.theta, phases),
        draw=_Exhibits(data, plane, phases),
        files=downloads,
        embedded=_embedded,
        text=text,
        typeset=typeset,
        versions={"Phasescope": phasescope.__version__}
        | {name: version(name) for name in libraries},
        config=CONFIG,
        style=own.joinpath("assets/style.css").read_text("utf-8"),
        scripts=[
            files("plotly").joinpath("package_data/plotly.min.js").read_text("utf-8"),
            own.joinpath("assets/export.js").read_text("utf-8"),
        ],
    )


@dataclass(frozen=True)
class _Exhibits:
    """The figures of each part of the page, for the template."""

    data: Dataset
    plane: Plane
    phases: Phases

    def diagram(self, diagram: PhaseDiagram) -> list[Exhibit]:
        """One slice or, if that lacks some phases, one more for each of them."""
        layers = {layer.key: layer for layer in diagram.layers}
        planes = (self._showing(diagram.labels == phase.number) for phase in diagram.phases)
        slices = {tuple(plane.cuts.values()): plane for plane in planes}
        return [
            _exhibit("Phase diagram", diagram_figure(plane, layers, self.phases, height=440))
            for plane in slices.values()
        ]

    def phase(self, phase: Phase, labels: Array) -> list[Exhibit]:
        lattice, found = self.data.lattice, []
        if np.isfinite(phase.picture).any():
            image = Image(self.plane.describe(np.array([phase.point])), phase.picture)
            figure = site_figure(lattice, [image], phase.picture_scale)
            found.append(_exhibit(captioned(lattice, "Pattern"), figure, phase.picture_about))
        if phase.layer:
            layer = replace(self.phases.titled(phase.layer), about="")
            found.append(self.map(layer, plane=self._showing(labels == phase.number)))
        return found

    def map(self, layer: Layer, title: str = "", plane: Plane | None = None) -> Exhibit:
        figure = map_figure(plane or self.plane, layer, height=310, phases=self.phases)
        return _exhibit(title or layer.title, figure, layer.about)

    def maps(self, layers: Sequence[Layer]) -> list[Exhibit]:
        return [self.map(layer) for layer in layers]

    def card(self, card: "Card", run: Run) -> list[Exhibit]:
        lattice, mark = self.data.lattice, Mark(f"regime {card.regime}", run.regimes == card.regime)
        plane = self._showing(mark.mask)
        where = map_figure(plane, run.layer("regime"), marks=[mark], height=260, phases=self.phases)
        pictures = {"Mean image": card.mean_image, "Conditional probabilities": card.conditionals}
        figures = [
            _exhibit(captioned(lattice, title), site_figure(lattice, _images(images)))
            for title, images in pictures.items()
            if images
        ]
        return [_exhibit("Where it lies", where), *figures]

    def training(self, run: Run) -> list[Exhibit]:
        variances = variance_figure(run.history, run.active.tolist())
        return [
            _exhibit("Each latent's log σ²", variances, text.LOG_VARIANCE),
            _exhibit("Training loss", loss_figure(run.history)),
        ]

    def _showing(self, mask: Array) -> Plane:
        return self.plane.showing(np.flatnonzero(mask))


def _images(values: Mapping[str, list[float | None]]) -> list[Image]:
    return [Image(title, np.array(image, float)) for title, image in values.items()]


def _exhibit(title: str, figure: Figure, about: str = "") -> Exhibit:
    encoded = orjson.dumps(figure, np.ndarray.tolist, orjson.OPT_SERIALIZE_NUMPY).decode()
    csv = _embedded(numbers(figure))
    return {"title": title, "about": about, "figure": encoded, "csv": csv}


def _embedded(content: Content) -> str:
    return f"data:application/octet-stream;base64,{b64encode(text_of(content).encode()).decode()}"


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
