"""Bloqade's batches and reports, and QuEra's bare task results."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.readers.assembly.conventions import rydberg
from phasescope.readers.errors import ReadError, naming
from phasescope.readers.formats.vendors.atoms import MICROMETRES, Shot, atom_record, leaves
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.tables.cells import RawTable
from phasescope.readers.tables.frames import data_frame
from phasescope.readers.theta.labels import numbers_in

PACKAGES = ("bloqade",)

_REPORT_INDEX = ("task_number", "perfect_sorting", "pre_sequence")


def read(node: dict[str, Any], log: Log) -> list[Record] | None:
    key, first = next(iter(node.items()), ("", None))
    if "batch" in str(key).lower() and isinstance(first, dict) and "tasks" in first:
        return list(_batch(first, log))
    return [atom_record(_shots(node))] if "shot_outputs" in node else None


def read_object(result: Any, log: Log) -> list[Record]:
    if hasattr(result, "dataframe"):
        return report(data_frame(result.dataframe)) or []
    return read(json.loads(result.json()), log) or []


def report(table: RawTable) -> list[Record] | None:
    """`Report.dataframe`. Its columns are the traps after each shot, so 0 is the Rydberg state."""
    if not set(_REPORT_INDEX) <= set(table.names):
        return None
    traps = [column for column, name in enumerate(table.names) if name.isdigit()]
    post = np.column_stack([table.numbers(column) for column in traps])
    filling, pre = (_sequences(table, name, len(traps)) for name in _REPORT_INDEX[1:])
    if np.any(filling != filling[0]):
        raise ReadError("Its tasks fill different traps.")
    record = Record(
        {"n": rydberg(pre, post)[:, filling[0] == 1]},
        theta={"task_number": table.numbers(table.names.index("task_number")).astype(float)},
        numbered=True,
        atoms=True,
        lines=table.lines,
    )
    return [record]


def _sequences(table: RawTable, name: str, traps: int) -> Array:
    """(rows, traps) from strings, which may have been read as numbers."""
    column = table.names.index(name)
    cells = table.columns[column]
    spelled = cells if cells.dtype.kind == "S" else cells.astype(int).astype("S")
    cells = np.strings.zfill(spelled, traps)
    for row in np.flatnonzero(np.strings.str_len(cells) > traps)[:1]:
        raise table.error(row, column, f"it is not a string of {traps} bits.")
    return cells.astype(f"S{traps}").view(np.int8).reshape(-1, traps) - ord("0")


def _batch(batch: Mapping[str, Any], log: Log) -> Iterator[Record]:
    tasks = [(index, next(iter(wrapped.values()))) for index, wrapped in batch["tasks"]]
    states = []
    for index, task in tasks:
        result = task.get("task_result_ir") or {}
        if not result.get("shot_outputs"):
            states.append(str(result.get("task_status", "not run"))[:30].lower())
            log.skip(f"task {index}", f"It has no shots ({states[-1]}).")
            continue
        with naming(f"task {index}"):
            sites, filling = _register(task)
            decoder = next((own for _, own in leaves(task, ["parallel_decoder"]) if own), None)
            copies = _copies(decoder["mapping"]) if decoder and "mapping" in decoder else None
            record = atom_record(_shots(result), sites, filling, copies, task.get("task_ir"))
        yield replace(record, metadata=numbers_in(task.get("metadata") or {}))
    if len(states) == len(tasks):
        raise ReadError(
            f"None of its {len(tasks)} tasks has shots ({', '.join(sorted(set(states)))}). "
            "Fetch the results once the tasks have run, and save the batch again."
        )


def _shots(result: Mapping[str, Any]) -> list[Shot]:
    return [
        (shot["shot_status"], shot.get("pre_sequence"), shot.get("post_sequence"))
        for shot in result["shot_outputs"]
    ]


def _register(task: Mapping[str, Any]) -> tuple[Array | None, Any]:
    """The traps in µm, and which are to be filled. Hardware has metres, and the emulator µm."""
    # The emulator lists the filled traps, and then the geometry with all of them.
    geometry = next((own for _, own in leaves(task, ["geometry"]) if own), task)
    keys = "sites", "atomCoordinates", "filling"
    found = {path[-1]: own for path, own in leaves(geometry, keys)}
    places = found.get("sites", found.get("atomCoordinates"))
    if places is None:
        return None, None
    sites = np.array(places, float)
    return sites * (MICROMETRES if np.abs(sites).max() < 1e-2 else 1), found.get("filling")


def _copies(mapping: Sequence[Mapping[str, Any]]) -> Array:
    """(copies, sites) where each site of each copy is in the whole register."""
    copies: dict[tuple[int, ...], dict[int, int]] = {}
    for entry in mapping:
        sites = copies.setdefault(tuple(entry["cluster_index"]), {})
        sites[entry["cluster_location_index"]] = entry["global_location_index"]
    return np.array([[sites[key] for key in sorted(sites)] for sites in copies.values()], int)
