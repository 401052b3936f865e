"""What physicists call an order, from its field and its wave vector."""

from fractions import Fraction

import numpy as np

from phasescope.analysis.order_search import period
from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.observables.embedding import Embedding, embedding_of
from phasescope.observables.fields import role
from phasescope.observables.terms import Term
from phasescope.phases.candidates import Candidate, commensurate
from phasescope.phases.measuring import word
from phasescope.phases.orders import Order


def name_of(order: Order, data: Dataset, inside: Array) -> str:
    """Of an order, as the points `inside` show it."""
    candidate = order.candidate
    term, embedding = candidate.terms[0], embedding_of(data.lattice)
    assert term.field is not None
    kind, variable = term.field.kind, term.variables[0]
    channel = data.channels[variable.channel]
    # Spins are what the order parameter is written in; a bond is a density of energy.
    written = order.parameter.observable.terms[0].variables[0]
    density = kind == "bond" or role(written) == "bit"
    density |= role(written) == "number" and min(channel.coding, default=0) >= 0
    pattern = _pattern(candidate, embedding, inside, density)
    modulation = f" ({pattern})" if any(term.pool.numbers) else ""
    names = {
        "gauged": "frozen pattern with no period",
        "bond": "dimerised" if embedding.rank == 1 and period(term, embedding) == 2 else "",
        "nematic": "nematic",
        "axis": f"nematic{modulation}",
        "twist": f"chiral order{modulation}",
        "product": f"composite order of {word(term)}{modulation}",
        "string": "string order",
        "parity": "parity order",
    }
    name = names.get(kind, pattern) or f"bond order{modulation}"
    if kind == "parity" and term.field.numbers:
        name = f"string order on {'odd' if term.field.numbers[0] else 'even'} bonds"
    if role(variable) == "pauli":
        name += f" along {variable.symbol}"
    elif len(data.channels) > 1 and kind != "product":
        name += f" of {channel.name}"
    return f"quasi-long-range {name}" if exponents(candidate, inside) is not None else name


def exponents(candidate: Candidate, inside: Array) -> tuple[float, float] | None:
    """The range of η in C(r) ~ r^−η, if angles in a plane or on a line decay that way inside."""
    term, found = candidate.terms[0], candidate.reach
    assert term.field is not None
    continuous = role(term.variables[0]) == "angle" or term.field.kind == "clock"
    embedding, points = found.sample.embedding, inside & candidate.present
    if not continuous or term.field.kind == "twist" or embedding.rank > 2 or not points.any():
        return None
    adjacent, near, far, _ = found.sample.means(found.raw)[:, points]
    # On a ring or a torus, a power law is one of the chord.
    lengths = np.sin(np.pi * found.distances) if all(embedding.wraps) else found.distances
    eta = np.log(np.abs(adjacent) / far) / np.log(lengths[2] / lengths[0] + 1e-9)
    falling = (found.score(found.raw[1] - found.raw[2])[points] > 2) & (far < 0.99 * near)
    return (float(eta.min()), float(eta.max())) if falling.mean() > 0.6 else None


def _pattern(candidate: Candidate, embedding: Embedding, inside: Array, density: bool) -> str:
    term = candidate.terms[0]
    cells, turning = period(term, embedding), role(term.variables[0]) == "angle"
    if not any(term.pool.numbers):
        return "ferromagnet"
    wave = "spiral" if turning else "density wave" if density else "spin density wave"
    if not commensurate(term, embedding):
        return f"incommensurate {wave}" if embedding.regular else wave
    if embedding.rank == 2 and embedding.extent.min() < 4 < embedding.extent.max() and cells > 2:
        along = embedding.basis[embedding.extent.argmax(), :2] @ term.pool.numbers[:2] / 2
        return f"period-{Fraction(float(along)).limit_denominator(cells).denominator} {wave}"
    if embedding.rank == 1:
        return "antiferromagnet" if cells == 2 and not density else f"period-{cells} {wave}"
    turns = np.abs(embedding.basis[:, : len(term.pool.numbers)] @ term.pool.numbers / 2)
    moving = np.abs(turns - turns.round()) > 0.01
    if len(embedding.bonds) > embedding.rank:
        if cells == 3 and embedding.rank == 2 and np.linalg.norm(term.pool.numbers) > 1.2:
            return (
                "two-sublattice Néel" if _two_sublattices(term, embedding) else "three-sublattice"
            )
        if cells == 2:
            return "2×2 crystal" if _at_once(candidate, inside) else "stripes"
    elif cells == 2 and moving.all():
        return "checkerboard" if density else "Néel checkerboard"
    elif cells == 2:
        return "striated" if _at_once(candidate, inside) else "stripes"
    elif moving.sum() == 1 and not turning and not _at_once(candidate, inside):
        return f"period-{cells} stripes"
    return f"period-{cells} {wave}"


def _two_sublattices(term: Term, embedding: Embedding) -> bool:
    """Whether a wave takes two values only, as that of three sublattices does on a honeycomb."""
    assert term.field is not None
    return len(np.unique(term.field.wave(term.pool.numbers, embedding).round(1))) == 2


def _at_once(candidate: Candidate, inside: Array) -> bool:
    """Whether single shots have the waves of several directions, and do not choose one."""
    found, count = candidate.reach, len(candidate.terms)
    if count < 2:
        return False
    powers = (np.abs(found.amplitude) ** 2).reshape(count, -1, found.amplitude.shape[1]).sum(axis=1)
    second, first = np.sort(powers[:, found.sample.spread(inside)], axis=0)[-2:]
    return bool(second.sum() > 0.3 * first.sum())
