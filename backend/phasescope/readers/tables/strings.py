"""Bit strings and strings of bases, in their many spellings, as (rows, sites) arrays."""

import itertools
import math
import re
from collections.abc import Callable

import numpy as np

from phasescope.arrays import Array
from phasescope.choosing import lengths
from phasescope.data.channel import PAULIS
from phasescope.errors import PhasescopeError
from phasescope.readers import limits
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact

Blame = Callable[[int, str], PhasescopeError]
"""Makes the error for a row and a cause."""

_WRAPPING = " ,_[]()|>⟩'\"=:".encode()
_ATOMS = bytes.maketrans(b"gre", b"01/")
"""Ground, Rydberg and empty. The slash comes just before 0."""


def in_entry(row: int, cause: str) -> PhasescopeError:
    """The `Blame` for strings that are not in a table."""
    return PhasescopeError(f"In entry {row + 1}: {cause}")


def outcomes(cells: Array, log: Log, blame: Blame, width: int | None = None) -> tuple[Array, bool]:
    """From bytes, with whether site 0 was on the right. `width` is the sites, if they are known."""
    first = bytes(cells[0]).lower()
    if any(b"-1" in cell for cell in cells[:200]):
        return _lists(cells, blame), False
    qiskit = first.startswith(b"0x") or bool(re.fullmatch(rb"(?=.*[01]{2})[01]+( [01]+)+", first))
    letters = _letters(cells)
    if letters.min(initial=48) < 48 or letters.max(initial=0) > 57:
        cells = np.array([_digits(cell, row, blame) for row, cell in enumerate(cells.tolist())])
        cells = _restored(cells, first.startswith((b"0x", b"0b")), width, log, blame)
        letters = _letters(cells)
    limits.check(letters.shape[1], limits.SITES, "sites")
    values = (letters - 48).view(np.int8)
    if values.min() < 0:
        values = np.where(values < 0, np.float16("nan"), values)
    reason = "The spelling is Qiskit's." if qiskit else "The file does not say where site 0 is."
    right = log.choose("bit_order", "right" if qiskit else "left", ["left", "right"], reason)
    return (values[:, ::-1], True) if right == "right" else (values, False)


def bases(cells: Array, blame: Blame) -> Array:
    """Indices into `PAULIS`, in the order written."""
    cells = np.array([cell.translate(None, _WRAPPING).upper() for cell in cells.tolist()])
    lookup = np.full(256, -1, np.int8)
    lookup[list(PAULIS.encode())] = range(len(PAULIS))
    index = lookup[_letters(cells)]
    if index.min() < 0:
        sizes = np.strings.str_len(cells)
        usual = int(np.median(sizes))
        row = int(np.argmax((sizes != usual) | (index[:, :usual] < 0).any(axis=1)))
        text = cells[row].decode(errors="replace")[:40]
        raise blame(row, f"{text!r} is not {usual} of the letters X, Y and Z.")
    return index


def basis_indices(bases: Array, name: str, log: Log) -> Array:
    """Numbers from 0 or from 1, as indices into `PAULIS`."""
    index = bases - 1 if bases.size and bases.min() > 0 and bases.max() == 3 else bases
    order: str = log.options.bases or PAULIS
    if name.lower() != "recipes":
        orders = ["".join(letters) for letters in itertools.permutations(PAULIS)]
        order = log.ask("bases", orders, "Which Pauli bases do the numbers stand for?")
    if not np.isin(index, (0, 1, 2)).all():
        wrong = bases[~np.isin(index, (0, 1, 2))].flat[0]
        raise PhasescopeError(f"{name} holds {wrong}, but a basis is 0, 1, 2 or X, Y, Z.")
    index = index.astype(np.int8)
    return index if order == PAULIS else np.array([*map(PAULIS.index, order)], np.int8)[index]


def _letters(cells: Array) -> Array:
    return np.ascontiguousarray(cells).view(np.uint8).reshape(len(cells), -1)


def _digits(cell: bytes, row: int, blame: Blame) -> bytes:
    bare = cell.lower().translate(None, _WRAPPING)
    if bare.isdigit():
        return bare
    if re.fullmatch(rb"0x[0-9a-f]+|0b[01]+", bare):
        return f"{int(bare, 0):b}".encode()
    if re.fullmatch(rb"[gre]+|[01]+\.0", bare):
        return bare.translate(_ATOMS).removesuffix(b".0")
    text = repr(cell.decode(errors="replace")[:40])
    if re.fullmatch(rb"[01.]+e\+?\d+", bare):
        raise blame(row, f"{text} is a bit string that was rounded as a number. Save it as text.")
    raise blame(row, f"{text} is not a bit string.")


def _restored(cells: Array, as_number: bool, width: int | None, log: Log, blame: Blame) -> Array:
    """Put back the leading zeros of strings that were treated as numbers."""
    sizes = np.strings.str_len(cells)
    longest = int(sizes.max())
    padded = np.strings.startswith(cells, b"0") & (sizes > 1)
    if padded.any():
        usual = int(np.bincount(sizes[padded]).argmax())
        wrong = (sizes > usual) | ((sizes < usual) & (padded | (sizes == usual - 1).any()))
        if wrong.any():
            row = int(np.argmax(wrong))
            raise blame(row, f"the bit string has {sizes[row]} digits, but others have {usual}.")
        width = usual
    if sizes.min() == longest and not as_number:
        return cells
    if (top := _letters(cells).max(axis=1) > ord("2")).any():
        row = int(np.argmax(top))
        raise blame(row, f"{cells[row].decode()[:40]!r} is not a bit string like the others.")
    width = math.prod(lengths(log.options.lattice)) if log.options.lattice else width or log.sites
    if width is None:
        raise Question(
            f"Its bit strings have {sizes.min()} to {longest} digits, as happens when they are "
            "treated as numbers and lose their leading zeros. How many sites are there?",
            "lattice",
            [str(longest)],
        )
    limits.check(width, limits.SITES, "sites")
    if longest > width:
        raise blame(int(sizes.argmax()), f"the bit string has {longest} digits, not {width}.")
    return np.strings.zfill(cells, width)


def _lists(cells: Array, blame: Blame) -> Array:
    """Spins written as `[1, -1, 1]`."""
    rows = [re.findall(rb"-?\d+", cell) for cell in cells.tolist()]
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            raise blame(index, f"the shot has {len(row)} sites, but the first has {len(rows[0])}.")
    return compact(np.array(rows).astype(int))
