"""Phase diagrams and order parameters from the snapshots of a quantum simulator.

Names are imported on first use, so that reading a file does not wait for PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasescope.analysis.gauge import find_gauge as find_gauge
    from phasescope.analysis.look import first_look as first_look
    from phasescope.analysis.pca import pca as pca
    from phasescope.data import Dataset as Dataset
    from phasescope.errors import PhasescopeError as PhasescopeError
    from phasescope.observables.measuring import measure as measure
    from phasescope.phases.api import explain as explain
    from phasescope.phases.api import find_phases as find_phases
    from phasescope.phases.regimes.cards import discover as discover
    from phasescope.phases.regimes.next_points import suggest as suggest
    from phasescope.phases.regimes.stability import stability as stability
    from phasescope.readers import load as load
    from phasescope.readers import save as save
    from phasescope.systems import simulate as simulate
    from phasescope.training import train as train
    from phasescope.vae.run import Run as Run

__version__ = "0.2.0"

_HOMES = {
    "Dataset": "data",
    "PhasescopeError": "errors",
    "Run": "vae.run",
    "discover": "phases.regimes.cards",
    "explain": "phases.api",
    "find_gauge": "analysis.gauge",
    "find_phases": "phases.api",
    "first_look": "analysis.look",
    "load": "readers",
    "measure": "observables.measuring",
    "pca": "analysis.pca",
    "save": "readers",
    "simulate": "systems",
    "stability": "phases.regimes.stability",
    "suggest": "phases.regimes.next_points",
    "train": "training",
}


def __dir__() -> list[str]:
    return sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'phasescope' has no attribute {name!r}")
    return getattr(import_module(f"phasescope.{_HOMES[name]}"), name)
