"""A finished job's result as a visitor gets it: whole, or as far as its kind discloses it."""

from dataclasses import replace

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Layer
from phasescope.phases.diagram import PhaseDiagram
from phasescope_server.facts import FEWEST_SHOTS, PhasesFacts
from phasescope_server.orders import KINDS
from phasescope_server.schemas import Result
from phasescope_server.storage import diagrams, results
from phasescope_server.storage.tables import JobRow
from phasescope_server.web.access import Access


def result(access: Access, row: JobRow) -> Result:
    whole = Result.model_validate_json((access.folder(row.id) / results.RESULT).read_bytes())
    kind = KINDS[row.kind]
    if access.sees_shots:
        return whole
    if kind.discloses == "nothing":
        return Result()
    withheld = access.withheld(access.dataset(row.dataset))
    facts = kind.facts.model_validate(whole.facts).without_shots(withheld)
    shown = Result(facts=facts.model_dump(mode="json", exclude_unset=True))
    if kind.discloses == "conclusions" or not withheld.any():
        shown.pictures = whole.pictures
        # Single shots can be rebuilt from their projections and the components.
        shown.plots = [plot for plot in whole.plots if not any(s.points for s in plot.series)]
    return shown


def layers(access: Access, row: JobRow) -> dict[str, Layer]:
    whole, discloses = results.layers(access.folder(row.id)), KINDS[row.kind].discloses
    if access.sees_shots or discloses == "conclusions":
        return whole
    if discloses == "nothing":
        return {}
    withheld = access.withheld(access.dataset(row.dataset))
    if not withheld.any():
        return whole
    return {
        key: layer if layer.scale == "category" else _blanked(layer, withheld)
        for key, layer in whole.items()
    }


def diagram(access: Access, row: JobRow) -> PhaseDiagram:
    """With its present names, and blank pictures where `result` has none."""
    whole = diagrams.named(row, access.folder(row.id))
    shown = PhasesFacts.model_validate(result(access, row).facts).phases
    phases = (
        phase if facts.pattern else replace(phase, picture=np.full_like(phase.picture, np.nan))
        for phase, facts in zip(whole.phases, shown, strict=True)
    )
    return replace(whole, phases=tuple(phases))


def _blanked(layer: Layer, withheld: Array) -> Layer:
    """The map without its values at some points, and with the reason."""
    where = "everywhere" if withheld.all() else f"at {withheld.sum():,} of {len(withheld):,} points"
    why = (
        f"This map is empty {where}: an average over fewer than {FEWEST_SHOTS} training shots "
        "would give them away, and this link comes without raw shots."
    )
    return replace(
        layer,
        about=f"{why} {layer.about}",
        values=np.where(withheld, np.nan, layer.values),
        errors=None if layer.errors is None else np.where(withheld, np.nan, layer.errors),
    )
