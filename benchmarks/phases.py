"""Scores `find_phases` on sweeps whose phases are known: `python -m benchmarks.phases`."""

import argparse
import time
import zlib
from collections.abc import Callable, Mapping

import numpy as np

from benchmarks import phases_sweeps as sweeps
from benchmarks.phases_sweeps import Sweep
from phasescope.arrays import Array
from phasescope.phases.diagram import PhaseDiagram
from phasescope.phases.finding import find_phases
from phasescope.systems import simulate


def made(name: str, seed: int = 0) -> Sweep:
    make = (sweeps.DEVELOPMENT | sweeps.HELD_OUT)[name]
    return make(np.random.default_rng([zlib.crc32(name.encode()), seed]))


def faults(sweep: Sweep, diagram: PhaseDiagram) -> list[str]:
    """What is wrong with the phases, their order parameters, the transition and the constraint."""
    true, labels = sweep.phase, diagram.labels
    match = {k: int(np.bincount(labels[true == k]).argmax()) for k in set(true.tolist()) - {0}}
    if len(diagram.phases) != len(match) or len(set(match.values())) < len(match):
        return [f"{len(diagram.phases)} phases for {len(match)}"]
    found = []
    right = np.mean([match[k] == label for k, label in zip(true, labels, strict=True) if k])
    if right < 0.97:
        found.append(f"{1 - right:.0%} of the clear points are misplaced")
    for k, number in match.items():
        layer, textbook = diagram.phases[number - 1].layer, sweep.orders.get(k)
        if (layer is None) != (textbook is None):
            found.append(f"phase {k} {'lacks its' if layer is None else 'is given an'} order")
        elif layer and textbook is not None and _like(layer.values, textbook) < 0.98:
            found.append(f"the order of phase {k} correlates {_like(layer.values, textbook):.2f}")
    places = [one.theta[0] for one in diagram.boundaries if one.kind == "transition"]
    if sweep.transition and (
        len(places) != 1 or abs(places[0] / sweep.transition - 1) > sweep.tolerance
    ):
        found.append(f"transitions at {np.round(places, 3)}, not at {sweep.transition:.3f}")
    if sweep.signal is not None:
        likeness = [_like(one.layer.values, sweep.signal) for one in diagram.constraints]
        if max(likeness, default=0) < 0.99:
            found.append("the constraint is not found")
    return found


def _like(found: Array, true: Array) -> float:
    return float(abs(np.corrcoef(np.nan_to_num(found), true)[0, 1]))


def score(names: Mapping[str, object], seed: int) -> None:
    right = 0
    for name in names:
        sweep, start = made(name, seed), time.perf_counter()
        diagram = find_phases(sweep.data)
        wrong = faults(sweep, diagram)
        right += not wrong
        print(f"{name:24} {time.perf_counter() - start:5.2f} s  {'; '.join(wrong) or 'right'}")
    print(f"{right} of {len(names)} right")


def false_alarms(seed: int, count: int = 200) -> None:
    """Independent sites in traps and fields, and interacting chains, with no transition."""
    split = 0
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        if index % 4:
            sweep = sweeps.independent(rng)
        else:
            chain = ("grid", int(rng.integers(40, 100)))
            sweep = sweeps.cooled(rng, chain, rng.choice([-1, 1]), rng.uniform(0, 0.5), 1, 5)
        split += len(find_phases(sweep.data).phases) > 1
    print(f"{split} of {count} sweeps with no transition get more than one phase")


def calibration(seed: int, count: int = 100) -> None:
    """The scatter of one Ising boundary over repeats, and its shift when the window is cut."""
    found, shifts, temperatures = [], [], {"T": np.linspace(1.6, 3.6, 26).tolist()}
    for index in range(count):
        # Cluster updates, because repeats need shots that are independent.
        data = simulate("ising", size=16, shots=200, theta=temperatures, seed=seed * count + index)
        (whole,) = find_phases(data).boundaries
        found.append((whole.theta[0], whole.error[0]))
        for points in (np.arange(14), np.arange(7, 26), np.arange(7, 14)):
            (cut,) = find_phases(data.thinned(200, points=points)).boundaries
            shifts.append(abs(cut.theta[0] - whole.theta[0]) / np.diff(data.theta[:2, 0])[0])
    places, errors = np.array(found).T
    print(
        f"T = {places.mean():.3f}, with a scatter of {places.std(ddof=1):.4f} and an error of "
        f"{errors.mean():.4f}; cut windows move it by {max(shifts):.2f} steps at most"
    )


def main() -> None:
    parts: dict[str, Callable[[int], None]] = {
        "development": lambda seed: score(sweeps.DEVELOPMENT, seed),
        "held-out": lambda seed: score(sweeps.HELD_OUT, seed),
        "false-alarms": false_alarms,
        "calibration": calibration,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    parts[given.part](given.seed)


if __name__ == "__main__":
    main()
