"""From a region to a formula, with its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.errors import PhasescopeError
from phasescope.observables import families
from phasescope.observables.grammar import parse
from phasescope.observables.observable import Observable
from phasescope.observables.terms import Term
from phasescope.observables.variables import Variables
from phasescope.progress import Progress, Update, reporting, silent, within
from phasescope.stats.strays import without_strays
from phasescope.symbolic.contrast import CHOOSING, Contrast
from phasescope.symbolic.evidence.significance import drawing_gain
from phasescope.symbolic.evidence.verdict import describe, judge
from phasescope.symbolic.fit.objectives import boundary
from phasescope.symbolic.fit.search import Candidate, Ladder, sparse_search
from phasescope.symbolic.fit.validation import choose
from phasescope.symbolic.formula import Formula
from phasescope.symbolic.pysr.search import genetic_search
from phasescope.symbolic.settings import MOST_SITES, FitSettings
from phasescope.symbolic.summary import Summary
from phasescope.vae.run import Run

_FAINT = 12
"""Standard errors. A smaller difference is searched for again, on four times the shots."""
_CLEAR = 3
"""Standard errors on the choosing shots, which noise passes about once in a thousand searches."""
_PLAIN = 6
"""Standard errors of a point. The highest and the lowest of a noisy map seldom differ by more."""


def find(
    data: Dataset,
    inside: Array,
    outside: Array | None,
    settings: FitSettings,
    run: Run | None = None,
    progress: Progress = silent,
    effort: float = 1,
) -> tuple[Summary, Observable, Sequence[Observable]]:
    """The best short classifier, without its map: its summary, its model and the ladder's."""
    data, notes = without_strays(data)
    contrast = Contrast.of(data, inside, outside, settings.seed)
    if settings.genetic:
        ladder = genetic_search(contrast, settings, run, within(progress, 0, 0.9))
    else:
        ladder = sparse_search(contrast, settings, run, within(progress, 0, 0.4), effort)
    choice = choose(ladder, contrast, effort)
    if choice.clarity < _FAINT and settings.l1 and not settings.genetic and ladder.thinned:
        effort *= 4
        ladder = sparse_search(contrast, settings, run, within(progress, 0.4, 0.7), effort)
        choice = choose(ladder, contrast, effort)
    progress(Update(0.7, "Scoring on held-out shots"))
    summary, model = judge(ladder, choice.rung, contrast, effort)
    if not summary.significant and choice.clarity > CHOOSING**0.5 * drawing_gain(contrast) + _CLEAR:
        if settings.objective == "sr1" and not settings.genetic:
            contrast = replace(contrast, data=data.resplit(0.5))
            ladder = sparse_search(contrast, settings, run, within(progress, 0.7, 1), effort)
            summary, model = judge(ladder, choose(ladder, contrast, effort).rung, contrast, effort)
            notes.append("The difference is faint, so half of the shots were held out to test it.")
        if not summary.significant:
            notes.append(
                f"The training shots do differ, by {choice.clarity:.0f} errors, but the held-out "
                "shots do not confirm that. Take more shots."
            )
    if run is not None and not summary.significant:
        notes += _unexplained(run, contrast)
    summary = summary.noting(*notes).model_copy(update={"settings": settings})
    return summary, model, [candidate.model for candidate in ladder.candidates]


def _unexplained(run: Run, contrast: Contrast) -> Iterator[str]:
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
    model = typed(text, data, formulas or {})
    candidate = Candidate(model, len(model.terms))
    if model.parameters:
        summary = describe(candidate, data, "It depends on θ itself, so no region can score it.")
    elif inside is None:
        summary = describe(candidate, data, "This formula was typed. Select a region to score it.")
    else:
        cleaned, notes = without_strays(data)
        contrast = Contrast.of(cleaned, inside, outside)
        summary = judge(Ladder([candidate]), 0, contrast, typed=True)[0].noting(*notes)
    if not model.linear:
        summary = summary.noting(
            "Each ⟨ ⟩ is a mean over sites within one shot, so f is computed shot by shot and only "
            "then averaged. It is not a function of means over shots, such as a Binder cumulant."
        )
    with reporting(progress) as report:
        formula = Formula.of(summary, model, [], data, report)
    if np.isnan(formula.layer.values).all():
        raise PhasescopeError("This formula is undefined, or not measurable, at every point.")
    return formula


def typed(text: str, data: Dataset, formulas: Mapping[str, Formula]) -> Observable:
    """What a text stands for, which may use the names of `formulas`, and their terms."""
    terms: list[Term] = []
    for formula in formulas.values():
        with suppress(PhasescopeError):
            for model in (formula.model, *formula.rungs):
                terms += formula.observable_on(data, model).terms
    earlier = {name: partial(formula.observable_on, data) for name, formula in formulas.items()}
    return parse(text, data, earlier, tuple(term for term in terms if not term.plain))


def check(
    data: Dataset, inside: Array, outside: Array | None, settings: FitSettings, run: Run | None
) -> None:
    """Refuse at once what cannot work."""
    contrast = Contrast.of(data, inside, outside)
    if any(site >= data.sites for site in settings.sites):
        raise PhasescopeError(f"The sites are numbered from 0 to {data.sites - 1}.")
    if "pairs" in settings.terms and set(settings.terms) != {"pairs"}:
        raise PhasescopeError("Every pair on its own cannot be mixed with pooled terms.")
    if "pairs" in settings.terms or settings.genetic == "distance":
        families.require_few_pairs(Variables.of(data), len(set(settings.sites)) or data.sites)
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
