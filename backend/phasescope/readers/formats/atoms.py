"""Neutral-atom results: Bloqade batches, and single tasks from Amazon Braket or QuEra."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.errors import PhasescopeError
from phasescope.readers.errors import naming
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.labels import numbers_in

_MICROMETRES = 1e6


def bloqade(batch: Mapping[str, Any], log: Log) -> Iterator[Record]:
    tasks = [(index, next(iter(wrapped.values()))) for index, wrapped in batch["tasks"]]
    states = []
    for index, task in tasks:
        result = task.get("task_result_ir") or {}
        if not result.get("shot_outputs"):
            states.append(str(result.get("task_status", "not run"))[:30].lower())
            log.skip(f"task {index}", f"It has no shots ({states[-1]}).")
            continue
        with naming(f"task {index}"):
            program = task.get("task_ir") or {}
            copies = (task.get("parallel_decoder") or {}).get("mapping")
            record = _record(_quera_shots(result), _sites(task), _filling(program), copies)
        metadata = numbers_in(task.get("metadata") or {})
        yield replace(record, metadata=metadata, pulse={**record.pulse, **_pulse(program)})
    if len(states) == len(tasks):
        raise PhasescopeError(
            f"None of its {len(tasks)} tasks has shots ({', '.join(sorted(set(states)))}). "
            "Fetch the results once the tasks have run, and save the batch again."
        )


def quera(result: Mapping[str, Any]) -> Record:
    """A bare task result, which has no coordinates."""
    return _record(_quera_shots(result), None, None, None)


def braket(result: Mapping[str, Any]) -> Record:
    shots = [
        (
            _succeeded(shot["shotMetadata"]["shotStatus"]),
            (shot.get("shotResult") or {}).get("preSequence"),
            (shot.get("shotResult") or {}).get("postSequence"),
        )
        for shot in result["measurements"]
    ]
    program = (result.get("additionalMetadata") or {}).get("action") or {}
    register = program.get("setup", {}).get("ahs_register", {})
    sites = np.array(register["sites"], float) * _MICROMETRES if register else None
    record = _record(shots, sites, register.get("filling"), None)
    return replace(record, pulse={**record.pulse, **_pulse(program)})


def _quera_shots(result: Mapping[str, Any]) -> list[tuple[bool, Any, Any]]:
    return [
        (_succeeded(shot["shot_status"]), shot.get("pre_sequence"), shot.get("post_sequence"))
        for shot in result["shot_outputs"]
    ]


def _succeeded(status: Any) -> bool:
    return str(status).strip().lower() in ("completed", "success")


def _filling(program: Mapping[str, Any]) -> Any:
    return program.get("lattice", {}).get("filling")


def _sites(task: Mapping[str, Any]) -> Array | None:
    """In µm. Programs for hardware have metres, and those for Bloqade's emulator µm."""
    program = task.get("task_ir") or {}
    if "lattice" in program:
        return np.asarray(np.array(program["lattice"]["sites"], float) * _MICROMETRES)
    found = dict(_leaves(task, stop=("sites", "atomCoordinates")))
    for path, sites in found.items():
        if path[-1] in ("sites", "atomCoordinates"):
            places: Array = np.array(sites, float)
            return np.asarray(places * (_MICROMETRES if np.abs(places).max() < 1e-2 else 1))
    return None


def _leaves(
    node: Any, stop: Sequence[str], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The values under the keys in `stop`, however deep, with the keys that lead to them."""
    if path and path[-1] in stop:
        yield path, node
    elif isinstance(node, dict | list) and "shot_outputs" not in path:
        for key, child in node.items() if isinstance(node, dict) else (("", x) for x in node):
            yield from _leaves(child, stop, (*path, key))


PULSE_UNITS = {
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
    for path, series in _leaves(program, stop=("values", "times")):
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


@dataclass(frozen=True, eq=False)
class AtomRecord(Record):
    """Rydberg occupations, NaN where a trap was empty. `post_select` decides on those shots."""


def _record(
    shots: list[tuple[bool, Any, Any]], sites: Array | None, filling: Any, copies: Any
) -> Record:
    good = [(pre, post) for done, pre, post in shots if done and pre and post]
    width = len(sites) if sites is not None else len(good[0][0]) if good else 0
    for number, (done, pre, post) in enumerate(shots, 1):
        if done and pre and post and not (len(pre) == len(post) == width):
            raise PhasescopeError(f"Shot {number} does not have the lattice's {width} sites.")
    pre, post = np.array(good, float).reshape(len(good), 2, width).swapaxes(0, 1)
    if not np.isin([pre, post], (0, 1)).all():
        raise PhasescopeError("The sequences before and after a shot must hold only 0 and 1.")
    # An atom in the Rydberg state is pushed out of its trap, so it is absent afterwards.
    excited = np.where(pre == 1, 1 - post, np.nan).astype(np.float16)
    index = np.arange(width)[None] if not copies else _copies(copies)
    if filling is not None:
        index = index[:, np.array(filling, int)[index[0]] == 1]
    positions = None if sites is None else (sites[index[0]] - sites[index[0]].min(axis=0)).round(6)
    pulse = {}
    if positions is not None and len(positions) > 1:
        distances = np.linalg.norm(positions[1:] - positions[0], axis=1)
        pulse["spacing"] = round(float(distances.min()), 3)
    failed = (len(shots) - len(good)) * len(index)
    return AtomRecord(
        {"n": excited[:, index].reshape(len(good) * len(index), index.shape[1])},
        positions=positions,
        pulse=pulse,
        units=PULSE_UNITS,
        dropped={"the shot failed": failed} if failed else {},
    )


def _copies(mapping: Sequence[Mapping[str, Any]]) -> Array:
    """(copies, sites) where each site of each copy is in the whole register."""
    copies: dict[tuple[int, ...], dict[int, int]] = {}
    for entry in mapping:
        sites = copies.setdefault(tuple(entry["cluster_index"]), {})
        sites[entry["cluster_location_index"]] = entry["global_location_index"]
    return np.array([[sites[key] for key in sorted(sites)] for sites in copies.values()], int)


def post_select(records: Sequence[Record], log: Log) -> list[Record]:
    """Drop shots with an empty trap, as is the custom, unless that loses most of them."""
    full = {
        id(record): np.isnan(record.matrix).sum(axis=1) == 0
        for record in records
        if isinstance(record, AtomRecord)
    }
    total, kept = sum(map(len, full.values())), sum(int(rows.sum()) for rows in full.values())
    if kept == total:
        return list(records)
    reason = f"{kept:,} of {total:,} shots are fully loaded."
    default = "drop" if 2 * kept >= total else "missing"
    if log.choose("empty_sites", default, ["drop", "missing"], reason) == "missing":
        return list(records)
    return [_only(record, full[id(record)]) if id(record) in full else record for record in records]


def _only(record: Record, rows: Array) -> Record:
    dropped = {**record.dropped, "a trap was empty": int(np.count_nonzero(~rows))}
    return replace(record, channels={"n": record.matrix[rows]}, dropped=dropped)
