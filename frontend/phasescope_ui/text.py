"""Numbers and formulas in words, the same in the dashboard and in the report."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from phasescope.errors import PhasescopeError
from phasescope.symbolic.settings import FitSettings

if TYPE_CHECKING:
    from phasescope.symbolic.summary import Summary, WeightedTerm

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
ONE_PHASE = "All of this sweep is one phase: no boundary was found in it."
ORDER = "Present inside the region, and vanishing outside it."
NO_ORDER = "None was found: no order is present inside the region and vanishes outside it."
CLASSIFIER = (
    "The short formula that best tells the region from the rest. It need not vanish outside."
)
REGIMES = (
    "A regime is a phase, or a part of one that a closed ridge of the latents' change sets apart."
)
NO_STRUCTURE = (
    "No latent is active: as far as the model can tell, the shots follow one distribution at "
    "every θ. A fainter change may show in the first look."
)
AUC = (
    "AUC is the chance that f is larger inside than outside, on held-out shots: 0.5 is a coin "
    "toss and 1 is perfect."
)
_LABELS = {
    "l1": "L1 penalty",
    "theta": "θ values",
    "names": "Names of the parameters",
    "paper": "As in the paper",
    "genetic": "Genetic search (PySR)",
    "beta": "β",
    "alpha": "α",
}
MOST_TERMS = 20
"""That a page lists."""


def label_of(setting: str) -> str:
    return _LABELS.get(setting, setting.replace("_", " ").capitalize())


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
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "automatic"
    return f"{value:g}" if isinstance(value, float) else str(value)


def search(settings: FitSettings) -> str:
    """A search's objective and sites, and every other setting that is not the default."""
    where = f"sites {site_ranges(settings.sites)}" if settings.sites else "all sites"
    others = settings.model_dump(exclude={"objective", "sites"}, exclude_defaults=True)
    changed = (f"{label_of(name)}: {setting(value)}" for name, value in others.items())
    return " · ".join([f"{settings.objective.upper()} on {where}", *changed])


def site_ranges(sites: Iterable[int]) -> str:
    """Such as `0-4, 9`, which `parse_sites` reads."""
    runs: list[list[int]] = []
    for site in sorted(set(sites)):
        if runs and runs[-1][-1] == site - 1:
            runs[-1].append(site)
        else:
            runs.append([site])
    return ", ".join(
        f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs
    )


def parse_sites(text: str, sites: int) -> list[int]:
    """The sites that a text such as `0-4, 9` names, on a lattice of so many."""
    named: set[int] = set()
    for part in re.sub(r"\s*[-–]\s*", "-", text).replace(",", " ").split():
        ends = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if ends is None:
            raise PhasescopeError(f"“{part}” is no site. Write numbers and ranges, as in 0-4, 9.")
        first, last = sorted([int(ends[1]), int(ends[2] or ends[1])])
        if last >= sites:
            raise PhasescopeError(f"There is no site {last}. They run from 0 to {sites - 1}.")
        named.update(range(first, last + 1))
    return sorted(named)


def latex_pieces(latex: str) -> list[str]:
    """Split before each + and − that no bracket encloses, so that a long sum can wrap."""
    cuts, depth = [0], 0
    for token in re.finditer(r"\\left\b|\\right\b|\\.|[{}]|(?<= )[+-](?= )", latex):
        depth += (token[0] in ("{", r"\left")) - (token[0] in ("}", r"\right"))
        if depth == 0 and token[0] in "+-":
            cuts.append(token.start())
    return [latex[start:stop] for start, stop in zip(cuts, [*cuts[1:], None], strict=True)]


def selected(term: "WeightedTerm") -> str:
    """How often resamples of the data choose a term, if that was measured."""
    return "" if term.frequency is None else f"in {term.frequency:.0%} of resamples"


def evidence(formula: "Summary") -> dict[str, str]:
    """A formula's held-out scores, by name."""
    rows = {
        "AUC per point": measured(formula.auc_points, formula.auc_points_error),
        "AUC per shot": measured(formula.auc_shots, formula.auc_shots_error),
    }
    if formula.shuffled_auc is not None and formula.p_value is not None:
        p = "p ≤ 0.001" if formula.p_value <= 0.001 else f"p = {formula.p_value:.2g}"
        rows["Shuffled labels"] = f"95% stay below an AUC of {formula.shuffled_auc:.2f} ({p})"
    return rows
