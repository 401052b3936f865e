"""Order parameters: short formulas that tell a region of θ from the rest.

Names are imported on first use, so that the settings can be had without the search.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasescope.symbolic.api import check as check
    from phasescope.symbolic.api import evaluate as evaluate
    from phasescope.symbolic.api import explain as explain
    from phasescope.symbolic.grammar import vocabulary as vocabulary


def __getattr__(name: str) -> Any:
    if name not in ("check", "evaluate", "explain", "vocabulary"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"{__name__}.{'grammar' if name == 'vocabulary' else 'api'}"), name
    )
