"""From a data set to a run: the trained model, with its regimes and the `change` map."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from phasescope.analysis.change import change_map
from phasescope.data import Dataset
from phasescope.option_types import with_fields
from phasescope.phases.regimes.mixture import find_regimes, regime_layer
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
    **fields: Any,
) -> Run:
    """Train the VAE and draw its maps. `fields` are those of `TrainSettings`, such as `seed`.

    With `checkpoint`, training is saved to that file now and then, and resumes from it.
    """
    settings = with_fields(TrainSettings, settings, fields)
    with reporting(progress) as report:
        run, derived = fit(data, settings, checkpoint, within(report, 0, 0.97))
        report(Update(0.97, "Finding regimes"))
        regimes = regime_layer(find_regimes(run.layers, data.points))
        return replace(run, layers=(*run.layers, regimes, change_map(data), *derived))
