"""Writes this release's data files, runs and formulas, which later releases must open.

Run `python -m tests.stored.keep` at each release that changes what is stored.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np

import phasescope as ps
from phasescope.data import Lattice
from phasescope.symbolic import evaluate, vocabulary
from tests.vae.systems import KINDS, random_data


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for kind in KINDS:
            folder = Path(scratch, kind)
            data = random_data(kind, Lattice.regular((2, 3)), shots=12, points=2, missing=0.05)
            ps.save(data, folder / "data.npz")
            data.store(folder / "data")
            words = list(vocabulary(data))
            words = dict.fromkeys([*words[:12], *words[-12:]])
            formula = evaluate(" + ".join(f"{i + 1} {w}" for i, w in enumerate(words)), data)
            formula.store(folder / "formula")
            np.save(folder / "values.npy", formula.values(data))
            if kind == "binary":
                ps.train(data, steps=5, latents=1).store(folder / "run")
        print(shutil.make_archive(str(Path(__file__).with_name(ps.__version__)), "zip", scratch))


if __name__ == "__main__":
    main()
