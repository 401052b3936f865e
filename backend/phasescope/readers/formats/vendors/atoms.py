"""What the results of neutral-atom machines share: two images a shot, a register and a pulse."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.assembly.conventions import rydberg
from phasescope.readers.errors import ReadError
from phasescope.readers.records import Record

MICROMETRES = 1e6

Shot = tuple[Any, Any, Any]
"""Its status, and whether each trap was filled before and after it."""


def leaves(
    node: Any, stop: Sequence[str], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The values under the keys in `stop`, however deep, with the keys that lead to them."""
    if path and path[-1] in stop:
        yield path, node
    elif isinstance(node, dict | list) and "shot_outputs" not in path:
        for key, child in node.items() if isinstance(node, dict) else (("", x) for x in node):
            yield from leaves(child, stop, (*path, key))


_PULSE_UNITS = {
    "duration": "µs",
    "spacing": "µm",
    **{f"{at}_{what}": "rad/µs" for at in ("final", "peak") for what in ("detuning", "rabi")},
    "initial_detuning": "rad/µs",
    "peak_local_detuning": "rad/µs",
    "final_phase": "rad",
}


def _pulse(program: Mapping[str, Any]) -> dict[str, float]:
    """The few numbers of a pulse that sweeps vary."""
    pulse = {}
    for path, series in leaves(program, stop=("values", "times")):
        values, field = np.array(series, float), " ".join(path).lower()
        if not len(values):
            continue
        if path[-1] == "times":
            pulse["duration"] = values[-1] * 1e6
        elif "local" in field or "shifting" in field:
            pulse["peak_local_detuning"] = values[np.abs(values).argmax()] / 1e6
        elif "phase" in field:
            pulse["final_phase"] = values[-1]
        elif "detuning" in field:
            pulse |= {"initial_detuning": values[0] / 1e6, "final_detuning": values[-1] / 1e6}
        else:
            pulse["peak_rabi"] = values.max() / 1e6
    return {name: round(float(value), 9) for name, value in pulse.items()}


def atom_record(
    shots: Sequence[Shot],
    sites: Array | None = None,
    filling: Any = None,
    copies: Array | None = None,
    program: Mapping[str, Any] | None = None,
) -> Record:
    """`sites` are in µm. `copies` is (copies, sites): where each is in a register of several."""
    good = {n: shot[1:] for n, shot in enumerate(shots, 1) if _succeeded(*shot)}
    width = len(sites) if sites is not None else next((len(pre) for pre, _ in good.values()), 0)
    for number, (pre, post) in good.items():
        if not len(pre) == len(post) == width:
            raise ReadError(f"Shot {number} does not have the lattice's {width} sites.")
    images = np.array([*good.values()], float).reshape(len(good), 2, width)
    excited = rydberg(images[:, 0], images[:, 1])
    index = np.arange(width)[None] if copies is None else copies
    if filling is not None:
        index = index[:, np.array(filling, int)[index[0]] == 1]
    positions = None if sites is None else (sites[index[0]] - sites[index[0]].min(axis=0)).round(6)
    pulse = {}
    if positions is not None and len(positions) > 1:
        distances = np.linalg.norm(positions[1:] - positions[0], axis=1)
        pulse["spacing"] = round(float(distances.min()), 3)
    failed = (len(shots) - len(good)) * len(index)
    return Record(
        {"n": excited[:, index].reshape(len(good) * len(index), index.shape[1])},
        positions=positions,
        program=pulse | _pulse(program or {}),
        atoms=True,
        units=_PULSE_UNITS,
        dropped={"the shot failed": failed} if failed else {},
    )


def _succeeded(status: Any, *images: Any) -> bool:
    taken = all(image is not None and len(image) for image in images)
    return taken and str(status).strip().lower() in ("completed", "success")
