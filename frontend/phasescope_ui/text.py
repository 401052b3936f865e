"""Numbers and formulas in words, the same in the dashboard and in the report."""

import math
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasescope.symbolic.summary import Summary

HELDOUT_LOSS = (
    "−log p of shots that the model never saw, in nats per shot. Lower is better; it compares "
    "runs on one data set."
)
LOG_VARIANCE = (
    "A latent that the model does not need keeps log σ² near 0. One that falls below it is active: "
    "it carries information about the state."
)
CONDITIONALS = (
    "A conditional probability is the decoder's prediction for a site, given the sites before it, "
    "averaged over shots."
)
PAULI_SUMS = (
    "Z0 X1 Z2 names its sites, ZXZ is a mean over places, and sum(ZXZ) a sum. A factor is a number "
    "or a parameter, as in -sum(ZXZ) - h1*sum(X)."
)
NO_STRUCTURE = (
    "No latent is active: as far as the model can tell, the shots follow one distribution at "
    "every θ. There is one regime and no boundary. A fainter change may show in the first look."
)
AUC = (
    "AUC is the chance that f is larger inside than outside, on held-out shots: 0.5 is a coin "
    "toss and 1 is perfect."
)


def measured(value: float | None, error: float | None = None) -> str:
    """A number to the second digit of its error."""
    if value is None or not math.isfinite(value):
        return "not measurable"
    if error is None or not 0 < error < math.inf:
        return f"{value:.4g}".replace("-", "−")
    digits = min(max(1 - math.floor(math.log10(error)), 0), 6)
    return f"{value:.{digits}f} ± {error:.{digits}f}".replace("-", "−")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3_600), ("min", 60)):
        if seconds >= (2 if unit != "min" else 1) * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def file_name(title: str) -> str:
    return re.sub(r"[\W_]+", "-", title).strip("-").lower()[:60] or "figure"


def setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {setting(part)}" for name, part in value.items())
    return (
        "automatic" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
    )


def latex_pieces(latex: str) -> list[str]:
    """Split before each + and − that no bracket encloses, so that a long sum can wrap."""
    cuts, depth = [0], 0
    for token in re.finditer(r"\\left\b|\\right\b|\\.|[{}]|(?<= )[+-](?= )", latex):
        depth += (token[0] in ("{", r"\left")) - (token[0] in ("}", r"\right"))
        if depth == 0 and token[0] in "+-":
            cuts.append(token.start())
    return [latex[start:stop] for start, stop in zip(cuts, [*cuts[1:], None], strict=True)]


def evidence(formula: "Summary") -> dict[str, str]:
    """A formula's held-out scores, by name."""
    rows = {
        "AUC per point": measured(formula.auc_points, formula.auc_points_error),
        "AUC per shot": measured(formula.auc_shots, formula.auc_shots_error),
    }
    if formula.shuffled_auc is not None:
        control = f"95% stay below an AUC of {formula.shuffled_auc:.2f} (p = {formula.p_value:.2g})"
        rows["Shuffled labels"] = control
    return rows
