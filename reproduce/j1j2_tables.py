"""QDisc Tables 4 and 5: how well each objective follows the exact correlators."""

from typing import Any

import phasescope as ps
from reproduce.frame import Page, trained
from reproduce.j1j2 import (
    EPOCHS,
    EVERY_PAIR,
    objectives,
    papers_run,
    phases,
    shifted_regions,
    sweep,
)

_TABLE_4 = {
    "SR1": ((0.977, 0.999), (0.986, 1.000), (0.944, 0.994)),
    "SR2": ((0.868, 0.980), (0.912, 0.985), (0.003, 0.531)),
    "SR3, Δx": ((0.995, 1.000), (0.996, 1.000), (0.980, 0.998)),
    "SR3, cp": ((0.888, 0.997), (0.854, 0.932), (0.905, 0.970)),
}
_TABLE_5 = {
    False: ((0.969, 0.999), (0.990, 1.000), (0.980, 0.999)),
    True: ((0.990, 1.000), (0.990, 1.000), (0.990, 1.000)),
}


def _cell(scores: tuple[float, float]) -> str:
    return "{:.3f} / {:.3f}".format(*scores)


def _every_pair(**keywords: Any) -> list[str]:
    cells = []
    for phase in phases().values():
        formula = ps.explain(sweep(), phase.inside, l1=False, **EVERY_PAIR, **keywords)
        cells.append(
            _cell(phase.score(formula.rungs[0])) + " (not converged)" * (not formula.converged)
        )
    return cells


def _table_4(page: Page) -> None:
    theirs, ours = objectives(papers_run()), objectives(trained(sweep()))
    rows = []
    for name, published in _TABLE_4.items():
        rows.append([name, "paper", *map(_cell, published)])
        if name == "SR1":
            rows.append(["", "ours", *_every_pair()])
            continue
        rows.append(["", "ours, the paper's VAE", *_every_pair(**theirs[name])])
        if name in ours:
            rows.append(["", "ours, default VAE", *_every_pair(**ours[name])])
    page.table(["Table 4", "Spearman / AUC per point", *phases()], rows)


def _ladders(page: Page) -> None:
    rows = []
    for name, phase in phases().items():
        formula = ps.explain(sweep(), phase.inside)
        best = max(map(phase.score, formula.rungs))
        chosen = _cell(phase.score(formula.model))
        rows.append([name, f"`{formula.text}`", chosen, _cell(best), f"{formula.auc_shots:.3f}"])
    page.table(
        ["Default search", "Chosen formula", "Its scores", "Best rung", "AUC per shot"], rows
    )


def _table_5(page: Page) -> None:
    neel, regions = phases()["Néel"], shifted_regions()
    rest = neel.scored & ~neel.inside
    right = [f"{own[neel.inside].mean():.0%} / {(~own)[rest].mean():.0%}" for own in regions]
    rows = [
        ["True in / true out", "paper", "100% / 87%", "54% / 100%", "54% / 91%"],
        ["", "ours", *right],
    ]
    for l1, published in _TABLE_5.items():
        found = (ps.explain(sweep(), own, l1=l1, **EVERY_PAIR) for own in regions)
        rows.append(["With L1" if l1 else "Without L1", "paper", *map(_cell, published)])
        rows.append(["", "ours", *(_cell(neel.score(formula.model)) for formula in found)])
    page.table(["Table 5", "Spearman / AUC per point", "Set 1", "Set 2", "Set 3"], rows)


def main(page: Page) -> None:
    page.say(
        "Half of the shots are held out, and every score of ours is on those; the paper scores "
        "on its training shots. The phases are where the exact NNN correlator is above 0.7, below "
        "−0.7, and between. As in the paper, f is the sum over every pair (Eq. 12) and is averaged "
        "at each point, Néel is scored for J2 < 0.7 and striped for the rest."
    )
    _table_4(page)
    page.say(
        f"The paper's VAE is trained for {EPOCHS} epochs here, not 200. SR2 needs its latent "
        "vector per shot. Like the paper, we find SR1 and SR3 with Δx the most reliable. SR2 and "
        "SR3 with cp describe what one training happened to learn, so they vary between models, "
        "and our fits are run to convergence. The default search, over pooled terms, gives:"
    )
    _ladders(page)
    _table_5(page)
    page.say(
        "The paper does not give its shifted regions, so ours are made to mislabel the same "
        "shares of the points with J2 < 0.7."
    )
