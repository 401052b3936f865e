"""Short formulas that tell a region of θ from the rest.

Names are imported on first use, so that the settings can be had without the search.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasescope.observables.grammar import vocabulary as vocabulary
    from phasescope.symbolic.api import check as check
    from phasescope.symbolic.api import evaluate as evaluate


def __getattr__(name: str) -> Any:
    if name not in ("check", "evaluate", "vocabulary"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "observables.grammar" if name == "vocabulary" else "symbolic.api"
    return getattr(import_module(f"phasescope.{home}"), name)
