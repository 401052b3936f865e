"""A finished job's folder.

record.json, *.npy    its summary and its maps
result.json           a `Result`, served as it is
object/               the data set, diagram, run, formula or gauge, for what builds on it
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from phasescope import readers
from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import read_layers, record_layers
from phasescope.errors import PhasescopeError
from phasescope.folders import read_record, whole_folder, write_record
from phasescope.phases.diagram import PhaseDiagram
from phasescope.vae.run import Run
from phasescope_server.briefs import Brief, DatasetBrief
from phasescope_server.facts import DatasetFacts, Facts
from phasescope_server.schemas import Picture, Plot
from phasescope_server.storage.store import to_json
from phasescope_server.storage.tables import new_id

if TYPE_CHECKING:
    from phasescope.symbolic.formula import Formula

OBJECT = "object"
RESULT = "result.json"
LIVE = "live.json"
_THUMBNAIL = 24


@dataclass(frozen=True)
class Outcome:
    data: Dataset
    """What its maps and pictures are about."""
    layers: Sequence[Layer] = ()
    brief: Brief = field(default_factory=Brief)
    facts: Facts = field(default_factory=Facts)
    pictures: Sequence[Picture] = ()
    plots: Sequence[Plot] = ()
    store: Callable[[Path], None] | None = None

    @classmethod
    def of_dataset(cls, data: Dataset, **facts: Any) -> "Outcome":
        described = readers.describe(data)
        brief = DatasetBrief(**described)
        return cls(data, brief=brief, facts=DatasetFacts(**described | facts), store=data.store)

    def publish(self, folder: Path, work: Path) -> None:
        """Build the folder under `work`, where what a crash leaves is swept, and move it."""
        maps, arrays = record_layers(self.layers)
        facts = {
            "summary": self.brief.model_dump(),
            "maps": maps,
            "thumbnail": _thumbnail(self.data.theta, self.layers[0].values) if maps else None,
        }
        result = {
            "facts": self.facts.model_dump(),
            "pictures": [picture.model_dump() for picture in self.pictures],
            "plots": [plot.model_dump() for plot in self.plots],
        }
        ready = work / new_id()
        with whole_folder(ready) as scratch:
            write_record(scratch, orjson.loads(to_json(facts)), arrays)
            (scratch / RESULT).write_bytes(to_json(result))
            if self.store:
                self.store(scratch / OBJECT)
        try:
            ready.rename(folder)
        except OSError:
            # A worker that was taken for dead got there first, with the same result.
            if not folder.exists():
                raise


def _thumbnail(theta: Array, values: Array) -> Array:
    """(y, x) means of a map over coarse bins of its first two parameters, by rank."""
    bins = np.zeros((2, len(theta)), int)
    for axis, column in enumerate(theta.T[:2]):
        distinct, rank = np.unique(column, return_inverse=True)
        bins[1 - axis] = rank * min(len(distinct), _THUMBNAIL) // len(distinct)
    known = np.isfinite(values)
    total, count = np.zeros((2, *(bins.max(axis=1) + 1)))
    np.add.at(total, tuple(bins[:, known]), values[known])
    np.add.at(count, tuple(bins[:, known]), 1)
    return np.asarray((total / np.where(count, count, np.nan)).round(4))


def columns(folder: Path) -> dict[str, Any]:
    """What the job's row holds of its result."""
    return read_record(folder)[0]


def object_of(folder: Path) -> Path:
    if not folder.exists():
        raise PhasescopeError("The data set, run or formula that this builds on was deleted.")
    return folder / OBJECT


def open_dataset(folder: Path) -> Dataset:
    return Dataset.open(object_of(folder))


def open_diagram(folder: Path) -> PhaseDiagram:
    """With its derived names."""
    return PhaseDiagram.open(object_of(folder))


def open_formula(folder: Path) -> "Formula":
    from phasescope.symbolic.formula import Formula

    if not object_of(folder).exists():
        raise PhasescopeError("Only the map of this applied formula was kept. Apply it again.")
    return Formula.open(object_of(folder))


# The API keeps what was looked at lately. Large arrays are mapped from disk, not held.
dataset = lru_cache(8)(open_dataset)


@lru_cache(32)
def layers(folder: Path) -> dict[str, Layer]:
    facts, arrays = read_record(folder)
    return {layer.key: layer for layer in read_layers(facts["maps"], arrays)}


@lru_cache(8)
def run(folder: Path, dataset_folder: Path) -> Run:
    return Run.open(object_of(folder), dataset(dataset_folder))


def forget() -> None:
    """A deleted file takes up room for as long as it is mapped."""
    for cache in (dataset, layers, run):
        cache.cache_clear()
