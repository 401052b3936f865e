"""Which earlier sites each site looks at."""

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Lattice

ABSENT = -1
_CANDIDATES = 21
"""With itself, the sites of a square lattice up to a knight's move away."""
_MOST_SLOTS = 24
_IRREGULAR_SLOTS = 12


def earlier_neighbours(lattice: Lattice, order: Array) -> Array:
    """(slots, sites) places in `order`, or `ABSENT`. Slot 0 is the site; near slots come first.

    On a regular lattice a slot is one displacement, so weights can be shared between sites.
    Elsewhere it is the k-th nearest earlier site.
    """
    place = np.argsort(order)
    small = lattice.sites <= _MOST_SLOTS
    near = lattice.nearest(lattice.sites if small else _CANDIDATES)[order]
    steps = lattice.displacement(order[:, None], near) / lattice.spacing
    lengths = np.linalg.norm(steps, axis=-1)
    earlier = place[near] < np.arange(lattice.sites)[:, None]
    # At an edge the nearest sites lie further out than in the bulk, and would add rare slots.
    site, rank = np.nonzero(earlier & (small | (lengths <= lengths[:, -1].min() * 1.01)))
    kinds, slot = np.unique(np.round(steps[site, rank] * 8), axis=0, return_inverse=True)
    slot = np.argsort(np.argsort(np.linalg.norm(kinds, axis=1), kind="stable"))[slot.ravel()]
    if len(kinds) > _MOST_SLOTS:
        site, rank = np.nonzero(earlier & (np.cumsum(earlier, axis=1) <= _IRREGULAR_SLOTS))
        slot = np.cumsum(earlier, axis=1)[site, rank] - 1
    slots = np.full((slot.max(initial=-1) + 2, lattice.sites), ABSENT)
    slots[0] = np.arange(lattice.sites)
    slots[slot + 1, site] = place[near[site, rank]]
    return slots
