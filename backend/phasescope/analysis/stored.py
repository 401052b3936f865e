"""Storage for a result whose fields are arrays, JSON values and `layers`."""

from pathlib import Path
from typing import Self

import numpy as np

from phasescope.data.layer import read_layers, record_layers
from phasescope.folders import read_record, whole_folder, write_record


class Stored:
    def store(self, folder: Path) -> None:
        facts = dict(vars(self))
        facts["layers"], arrays = record_layers(facts["layers"])
        arrays |= {
            name: facts.pop(name) for name, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        with whole_folder(folder) as scratch:
            write_record(scratch, facts, arrays)

    @classmethod
    def open(cls, folder: Path) -> Self:
        facts, arrays = read_record(folder)
        facts["layers"] = read_layers(facts["layers"], arrays)
        return cls(**facts, **{name: a for name, a in arrays.items() if name.isidentifier()})
