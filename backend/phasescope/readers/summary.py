"""What a data set holds, as plain values."""

from typing import Any

import numpy as np

from phasescope.data import Dataset, Lattice, sweep


def describe(data: Dataset) -> dict[str, Any]:
    """What `phasescope inspect --json` prints. `site_means` is over all shots, as coded."""
    shots = data.shots()
    axes = zip(data.names, sweep.axes(data.theta), strict=True)
    return {
        "name": data.name,
        "theta": data.names,
        "units": [parameter.unit for parameter in data.parameters],
        "axes": {
            name: {"min": float(axis[0]), "max": float(axis[-1]), "values": len(axis)}
            for name, axis in axes
        },
        "constants": dict(data.constants),
        "points": data.points,
        "shots": int(shots.sum()),
        "shots_per_point": {"min": int(shots.min()), "max": int(shots.max())},
        "sites": data.sites,
        "lattice": _lattice(data.lattice),
        "channels": [
            {"name": c.name, "kind": c.kind, "coding": list(c.coding)} for c in data.channels
        ],
        "site_means": _site_means(data),
        "correlation": {"time": data.correlation.time, "text": data.correlation.text},
        "dropped": dict(data.dropped),
        "notes": list(data.notes),
        "simulated": data.simulated,
    }


def _lattice(lattice: Lattice) -> str:
    if lattice.shape is None:
        form = f"{lattice.sites} sites at given positions"
    elif len(lattice.shape) == 1:
        form = f"chain of {lattice.sites}"
    else:
        form = "×".join(map(str, lattice.shape))
    return f"{form}, {'periodic' if lattice.periodic else 'open'}"


def _site_means(data: Dataset) -> list[float | None]:
    """Of the first channel; None for a site that was never measured."""
    totals, shots = np.zeros((2, data.sites))
    for rows in data.chunks():
        values, weights = data.channel().numbers(rows), data.weights(rows=rows).astype(float)
        seen = ~np.isnan(values)
        totals += weights @ np.where(seen, values, 0)
        shots += weights @ seen
    return [float(x / n) if n else None for x, n in zip(totals, shots, strict=True)]
