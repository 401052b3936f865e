"""From a data set to a run: the trained model, and what it adds to the phase diagram."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phasescope.analysis.look import first_look
from phasescope.data import Dataset
from phasescope.option_types import with_fields
from phasescope.phases.api import find_phases
from phasescope.phases.diagram import PhaseDiagram
from phasescope.phases.latents import labelled, unexplained_layer
from phasescope.phases.regimes.basins import find_regimes, regime_layer
from phasescope.progress import Progress, Update, reporting, within
from phasescope.vae.fitting import fit
from phasescope.vae.run import Run
from phasescope.vae.settings import TrainSettings


def train(
    data: Dataset,
    settings: TrainSettings | None = None,
    *,
    progress: Progress | None = None,
    checkpoint: Path | None = None,
    diagram: PhaseDiagram | None = None,
    **fields: Any,
) -> Run:
    """Train the VAE and draw its maps. `fields` are those of `TrainSettings`, such as `seed`.

    With `checkpoint`, training is saved to that file now and then, and resumes from it.
    `diagram` holds the phases of these shots, if they are at hand.
    """
    settings = with_fields(TrainSettings, settings, fields)
    with reporting(progress) as report:
        run, derived = fit(data, settings, checkpoint, within(report, 0, 0.9))
        diagram = diagram or find_phases(data, progress=within(report, 0.9, 0.97))
        report(Update(0.97, "Setting the latents against named observables"))
        *looked, change = first_look(data)
        named = {layer.title: layer for layer in looked}
        named |= {c.name: c.layer for c in diagram.constraints}
        named |= {p.order: p.layer for p in diagram.phases if p.order and p.layer}
        layers = [labelled(latent, named) for latent in run.layers]
        layers += [regime_layer(find_regimes(data, run.layers, diagram.labels)), change]
        if run.layers:
            layers.append(unexplained_layer(run.layers, list(named.values())))
        return replace(run, layers=(*layers, *derived))
