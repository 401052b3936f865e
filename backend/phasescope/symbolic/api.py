"""From a region to an order parameter, with its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from phasescope.arrays import Array
from phasescope.choosing import with_fields
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.progress import Progress, Update, reporting, silent, within
from phasescope.symbolic import library
from phasescope.symbolic.evidence import choose, describe, judge
from phasescope.symbolic.formula import Formula
from phasescope.symbolic.genetic import genetic_search
from phasescope.symbolic.grammar import parse
from phasescope.symbolic.model import Model
from phasescope.symbolic.objectives import boundary
from phasescope.symbolic.outliers import without_strays
from phasescope.symbolic.sampling import CHOOSING, Contrast
from phasescope.symbolic.search import Candidate, Ladder, sparse_search
from phasescope.symbolic.settings import MOST_SITES, FitSettings, Objective
from phasescope.symbolic.significance import drawing_gain
from phasescope.symbolic.summary import Summary
from phasescope.symbolic.variables import variables_of

if TYPE_CHECKING:
    from phasescope.vae.run import Run

_FAINT = 12
"""Standard errors. A smaller difference is searched for again, on four times the shots."""
_CLEAR = 3
"""Standard errors on the choosing shots, which noise passes about once in a thousand searches."""
_PLAIN = 6
"""Standard errors of a point. The highest and the lowest of a noisy map seldom differ by more."""


def explain(
    data: Dataset,
    inside: Array,
    outside: Array | None = None,
    objective: Objective | None = None,
    run: "Run | None" = None,
    *,
    settings: FitSettings | None = None,
    progress: Progress | None = None,
    **fields: Any,
) -> Formula:
    """A short formula that is positive on the points `inside` and negative on those `outside`.

    Both are masks over `data.theta`; `outside` defaults to all other points. Keywords are the
    fields of `FitSettings`. The objectives sr2 and sr3 need a `run` on the same data.
    """
    settings = with_fields(
        FitSettings, settings, fields | ({"objective": objective} if objective else {})
    )
    check(data, inside, outside, settings, run)
    with reporting(progress) as report:
        found = find(data, inside, outside, settings, run, within(report, 0, 0.85))
        return Formula.of(*found, data, within(report, 0.85, 1))


def find(
    data: Dataset,
    inside: Array,
    outside: Array | None,
    settings: FitSettings,
    run: "Run | None" = None,
    progress: Progress = silent,
    effort: float = 1,
) -> tuple[Summary, Model, Sequence[Model]]:
    """What `explain` says, without the map: the summary, the chosen model and the ladder's."""
    data, notes = without_strays(data)
    contrast = Contrast.of(data, inside, outside, settings.seed)
    if settings.genetic:
        ladder = genetic_search(contrast, settings, run, within(progress, 0, 0.9))
    else:
        ladder = sparse_search(contrast, settings, run, within(progress, 0, 0.4), effort)
    chosen, clarity = choose(ladder, contrast, effort)
    if clarity < _FAINT and settings.l1 and not settings.genetic and ladder.thinned:
        effort *= 4
        ladder = sparse_search(contrast, settings, run, within(progress, 0.4, 0.7), effort)
        chosen, clarity = choose(ladder, contrast, effort)
    progress(Update(0.7, "Scoring on held-out shots"))
    summary, model = judge(ladder, chosen, contrast, effort)
    if not summary.significant and clarity > CHOOSING**0.5 * drawing_gain(contrast) + _CLEAR:
        if settings.objective == "sr1" and not settings.genetic:
            contrast = replace(contrast, data=data.resplit(0.5))
            ladder = sparse_search(contrast, settings, run, within(progress, 0.7, 1), effort)
            summary, model = judge(ladder, choose(ladder, contrast, effort)[0], contrast, effort)
            notes.append("The difference is faint, so half of the shots were held out to test it.")
        if not summary.significant:
            notes.append(
                f"The training shots do differ, by {clarity:.0f} errors, but the held-out shots "
                "do not confirm that. Take more shots."
            )
    if run is not None and not summary.significant:
        notes += _unexplained(run, contrast)
    summary = summary.noting(*notes).model_copy(update={"settings": settings})
    return summary, model, [candidate.model for candidate in ladder.candidates]


def _unexplained(run: "Run", contrast: Contrast) -> Iterator[str]:
    """A sentence, if a latent tells the regions apart by far more than drawing them could."""
    sides = contrast.inside, contrast.outside
    steps = np.abs(np.subtract(*(run.latents[side].mean(axis=0) for side in sides)))
    steps /= np.sqrt(np.mean(np.nan_to_num(run.latent_errors) ** 2, axis=0)) + 1e-12
    if len(steps) and steps.max() > _PLAIN:
        yield (
            f"The model sees a difference that no term explains: z{steps.argmax() + 1} differs by "
            f"{steps.max():.0f} times the error of a point."
        )


def evaluate(
    text: str,
    data: Dataset,
    formulas: Mapping[str, Formula] | None = None,
    inside: Array | None = None,
    outside: Array | None = None,
    *,
    progress: Progress | None = None,
) -> Formula:
    """A typed formula, such as `f1 - 2 <n_i n_j>_{nn,bulk}`, scored too if a region is given.

    It may use the terms of `vocabulary(data)`, the names of `formulas`, and their terms.
    """
    model = parse(text, data, formulas or {})
    candidate = Candidate(model, len(model.terms))
    if inside is None:
        summary = describe(candidate, data, "This formula was typed. Select a region to score it.")
    else:
        cleaned, notes = without_strays(data)
        contrast = Contrast.of(cleaned, inside, outside)
        summary = judge(Ladder([candidate]), 0, contrast, typed=True)[0].noting(*notes)
    if model.tree is not None:
        summary = summary.noting(
            "Each ⟨ ⟩ is a mean over sites within one shot, so f is computed shot by shot and only "
            "then averaged. It is not a function of means over shots, such as a Binder cumulant."
        )
    with reporting(progress) as report:
        formula = Formula.of(summary, model, [], data, report)
    if np.isnan(formula.layer.values).all():
        raise PhasescopeError("This formula is undefined, or not measurable, at every point.")
    return formula


def check(
    data: Dataset, inside: Array, outside: Array | None, settings: FitSettings, run: "Run | None"
) -> None:
    """Refuse at once what cannot work."""
    contrast = Contrast.of(data, inside, outside)
    if any(site >= data.sites for site in settings.sites):
        raise PhasescopeError(f"The sites are numbered from 0 to {data.sites - 1}.")
    if "pairs" in settings.terms and set(settings.terms) != {"pairs"}:
        raise PhasescopeError("Every pair on its own cannot be mixed with pooled terms.")
    if "pairs" in settings.terms or settings.genetic == "distance":
        library.require_few_pairs(variables_of(data), len(set(settings.sites)) or data.sites)
    if settings.genetic == "distance" and (len(data.channels) > 1 or settings.sites):
        raise PhasescopeError("g(r) is fitted on all the sites of one channel.")
    if settings.genetic == "sites" and (len(set(settings.sites)) or data.sites) > MOST_SITES:
        raise PhasescopeError(
            f"PySR can search at most {MOST_SITES} raw sites. Pick some, or search pooled terms."
        )
    if settings.genetic and all(name.isalpha() for name in settings.operators):
        raise PhasescopeError("PySR needs at least one of the operators +, -, * and /.")
    if settings.objective == "sr1":
        return
    name = settings.objective
    if settings.genetic in ("pooled", "sites"):
        raise PhasescopeError(f"PySR searches with the logistic loss of sr1, not with {name}.")
    if run is None:
        raise PhasescopeError(f"{name} follows a trained model: give a run, or use sr1.")
    if run.data is not data and not (
        np.array_equal(run.data.held, data.held) and run.data.checksum == data.checksum
    ):
        raise PhasescopeError("The run was trained on other shots, or with others held out.")
    if (settings.latent or 1) > len(run.active):
        raise PhasescopeError(
            f"The run has no active latent z{settings.latent or 1} for {name} to follow. "
            "sr1 needs none."
        )
    if name == "sr2" and run.plan.group != 1:
        raise PhasescopeError("sr2 needs a latent vector per shot: train a run with group 1.")
    if (name == "sr2" or settings.projector == "conditional") and not (
        len(data.channels) == 1 and data.channel().binary
    ):
        raise PhasescopeError(
            "Gradients in the shot need one channel with two levels. Use sr1, or sr3 with the "
            "difference projector."
        )
    boundary(contrast)
