"""One PySR search: `python pysr_script.py FOLDER`.

It runs under whichever interpreter has PySR, so it imports nothing of ours. It reads `options.json`
and `samples.npz` from the folder, where Julia keeps `hall_of_fame.csv` up to date.
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

# Many defaults differ between versions, so those that matter are set.
_SEARCH = {
    "populations": 15,
    "population_size": 33,
    "parsimony": 0.0,
    "adaptive_parsimony_scaling": 20.0,
    "annealing": False,
    "crossover_probability": 0.066,
    "fraction_replaced_hof": 0.035,
    "tournament_selection_n": 10,
    "tournament_selection_p": 0.86,
    "weight_add_node": 0.79,
    "weight_insert_node": 5.1,
    "weight_delete_node": 1.7,
    "batching": False,
    "deterministic": True,
    "progress": False,
    "verbosity": 0,
}
_CYCLES = 300
_PATIENCE = 30


def arguments(version: str, options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The keywords of `PySRRegressor`, as that version spells them."""
    # Whoever waits for the search keeps touching its options. If they are killed, it ends itself.
    orphaned = f'(loss, size) -> time() - mtime(raw"{folder / "options.json"}") > {_PATIENCE}'
    common = {**_SEARCH, **options, "early_stop_condition": orphaned}
    if version.startswith("0."):
        return common | {
            "procs": 0,
            "multithreading": False,
            "equation_file": str(folder / "hall_of_fame.csv"),
            "ncyclesperiteration": _CYCLES,
        }
    common["elementwise_loss"] = common.pop("loss")
    return common | {
        "parallelism": "serial",
        "output_directory": str(folder.parent),
        "run_id": folder.name,
        "ncycles_per_iteration": _CYCLES,
    }


def main(folder: Path) -> None:
    pysr = import_module("pysr")
    options, samples = (
        json.loads((folder / "options.json").read_text()),
        np.load(folder / "samples.npz"),
    )
    search = pysr.PySRRegressor(**arguments(pysr.__version__, options, folder))
    search.fit(samples["columns"].T, samples["target"], weights=samples["weights"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
