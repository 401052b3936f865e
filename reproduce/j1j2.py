"""The benchmark of QDisc Appendix C: three phases of the J1–J2 model, and five ways to fit them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.observables.observable import Observable, values_of
from phasescope.symbolic.contrast import Contrast
from phasescope.vae.run import Run
from reproduce.frame import layer, simulated, trained

EVERY_PAIR: dict[str, Any] = {"terms": ["pairs"], "coding": "spins"}
"""Eq. 12."""

_ORDERED = 0.7
EPOCHS = 10


@dataclass(frozen=True, eq=False)
class Phase:
    inside: Array
    scored: Array
    """The half of the sweep that the paper scores on."""
    exact: Array
    """The correlator that f should follow, with the sign that makes it larger inside."""

    def score(self, model: Observable) -> tuple[float, float]:
        """Spearman and AUC of the mean of f over each point's held-out shots."""
        held = Contrast.of(sweep(), self.inside, None).shots("score", 10**7)
        f = held.means(values_of([model], held))[0, self.scored]
        rank = spearmanr(f, self.exact[self.scored]).statistic
        return float(rank), float(roc_auc_score(self.inside[self.scored], f))


@cache
def sweep() -> Dataset:
    return simulated("j1j2", paper=True).data.resplit(0.5)


def exact(key: str) -> Array:
    return layer(simulated("j1j2", paper=True).layers, key).values


def phases() -> dict[str, Phase]:
    nnn, left = exact("nnn"), sweep().theta[:, 0] < 0.7
    return {
        "Néel": Phase(nnn > _ORDERED, left, -exact("nn")),
        "striped": Phase(nnn < -_ORDERED, ~left, -nnn),
        "polarised": Phase(np.abs(nnn) <= _ORDERED, left | ~left, -np.abs(nnn)),
    }


def shifted_regions() -> list[Array]:
    """Néel regions that are as wrong as those of Table 5: too large, too small, and displaced."""
    neel, (j2, h) = phases()["Néel"], sweep().theta.T

    def first(among: Array, by: Array, share: float) -> Array:
        points = np.flatnonzero(among)
        kept = points[np.argsort(by[points], kind="stable")[: round(share * len(points))]]
        return np.isin(np.arange(len(among)), kept)

    inside, rest, nnn = neel.inside, neel.scored & ~neel.inside, exact("nnn")
    return [
        inside | first(rest, -nnn, 0.13),
        first(inside, -nnn, 0.54),
        first(inside, -h, 0.54) | first(rest, h + 4 * j2, 0.09),
    ]


@cache
def papers_run() -> Run:
    return trained(sweep(), preset="paper", epochs=EPOCHS)


def objectives(run: Run) -> dict[str, dict[str, Any]]:
    """The keywords of `explain` for each row of Table 4 that the run allows."""
    sr2 = {"SR2": {"objective": "sr2", "run": run}} if run.plan.group == 1 else {}
    return {
        "SR1": {},
        **sr2,
        "SR3, Δx": {"objective": "sr3", "run": run},
        "SR3, cp": {"objective": "sr3", "run": run, "projector": "conditional"},
    }
