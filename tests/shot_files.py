"""Text files of shots, as an experiment leaves them."""

import io

import numpy as np


def shots_text(seed, shots=40):
    """Six sites, of which the first is always 1. More shots of one seed continue the fewer."""
    values = np.random.default_rng(seed).random((shots, 6)) < [1, 0.5, 0.3, 0.3, 0.3, 0.3]
    np.savetxt(text := io.BytesIO(), values, "%d")
    return text.getvalue()


def series(*deltas, folder="sweep/", shots=40):
    """One file for each value of θ, by name."""
    return {f"{folder}delta_{d}.txt": shots_text(round(100 + 10 * d), shots) for d in deltas}


def written(root, files):
    """The paths of `files`, which are now under `root`."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return [root / name for name in files]
