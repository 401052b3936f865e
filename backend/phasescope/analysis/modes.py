"""The leading eigenvectors of a second moment, from shots that arrive in chunks."""

from collections.abc import Callable

import numpy as np

from phasescope.arrays import Array
from phasescope.data import Dataset
from phasescope.progress import Progress, Update, silent

_EXACT_UP_TO = 400
_SPARE = 12


def leading_modes(
    data: Dataset,
    vectors: Callable[[slice], Array],
    count: int,
    passes: int = 5,
    progress: Progress = silent,
) -> tuple[Array, Array, float]:
    """The `count` largest eigenvalues of ⟨v v†⟩ over the shots, their (count, size)
    eigenvectors, and the trace. `vectors` gives the (rows, size) real or complex v.

    Short vectors are diagonalised exactly, long ones by subspace iteration in linear time.
    """
    first = vectors(slice(0, 1))
    size = first.shape[1]
    if size <= _EXACT_UP_TO:
        basis, passes = np.eye(size), 1
    else:
        basis = np.random.default_rng(0).normal(size=(size, count + _SPARE))
    shots = data.shots().sum()
    for done in range(passes):
        basis = np.linalg.qr(basis)[0].astype(first.dtype)
        image, trace = np.zeros(basis.shape, np.result_type(first, float)), 0.0
        for rows in data.chunks():
            progress(Update((done + rows.start / data.rows) / passes, "Finding components"))
            v, weights = vectors(rows), (data.weights("all", rows) / shots).astype(np.float32)
            image += v.T @ ((v.conj() @ basis) * weights[:, None])
            if done == passes - 1:
                trace += float(np.einsum("ij,ij->i", v, v.conj()).real @ weights)
        values, rotation = np.linalg.eigh(basis.conj().T @ image)
        modes, basis = basis @ rotation[:, ::-1], image
    return np.maximum(values[::-1][:count], 0), modes.T[:count], trace
