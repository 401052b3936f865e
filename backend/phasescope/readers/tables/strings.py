"""Bit strings and strings of bases, in their many spellings, as (rows, sites) arrays."""

import itertools
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from phasescope.arrays import Array
from phasescope.data import PAULIS
from phasescope.option_types import lengths
from phasescope.readers import limits
from phasescope.readers.errors import Question, ReadError
from phasescope.readers.log import Log
from phasescope.readers.numbers import compact
from phasescope.readers.records import Record

Blame = Callable[[int, str], ReadError]
"""Makes the error for a row and a cause."""

_WRAPPING = " ,_[]()|>⟩'\"=:".encode()
_ATOMS = bytes.maketrans(b"gre", b"01/")
"""Ground, Rydberg and empty. The slash comes just before 0."""
_SIGNS = re.compile(rb"[ |'\"]*[-+0 ]+[>'\"]*")


def in_entry(row: int, cause: str) -> ReadError:
    """The `Blame` for strings that are not in a table."""
    return ReadError(f"In entry {row + 1}: {cause}")


def counted(shots: Any, log: Log, basis: str = "", width: int | None = None) -> Record:
    """From `{bit string: count}`, `{integer: count}` or a list of bit strings."""
    keys = [_spelled(key) for key in shots]
    width = len(basis) if basis.isalpha() and len(basis) > 1 else width
    record = outcomes(np.array([key.encode() for key in keys]), log, in_entry, width)
    if re.fullmatch(r"[01]+( [01]+)+", keys[0]):  # Qiskit's registers, even of one bit each.
        record = replace(record, bit_order="right")
    if isinstance(shots, dict):
        record = replace(record, counts=np.array(list(shots.values()), float))
    return in_basis(record, basis) if basis else record


def _spelled(key: Any) -> str:
    if isinstance(key, tuple):  # As pytket counts.
        return str(list(map(int, key)))
    return key if isinstance(key, str) else f"{key:#b}"


def in_basis(record: Record, letters: str) -> Record:
    """With every shot measured in these bases: one letter for all sites, or one for each."""
    return record.with_bases(bases(np.array([letters.encode()]), in_entry))


def outcomes(cells: Array, log: Log, blame: Blame, width: int | None = None) -> Record:
    """From bytes, in the order written. `width` is the sites, if they are known."""
    first, some = bytes(cells[0]).lower(), cells[:: len(cells) // 200 + 1].tolist()
    if any(b"-1" in cell for cell in some):
        return Record({"snapshots": _lists(cells, blame)})
    if any(b"+" in cell or b"-" in cell for cell in some) and _SIGNS.fullmatch(first):
        return Record({"snapshots": _signs(cells, blame)}, bit_order="unstated", levels=True)
    width = math.prod(lengths(log.options.lattice)) if log.options.lattice else width or log.sites
    letters = _letters(cells)
    if letters.min(initial=48) < 48 or letters.max(initial=0) > 57 or _may_be_integers(some):
        cells = np.array([_digits(cell, row, blame) for row, cell in enumerate(cells.tolist())])
        as_number = first.startswith((b"0x", b"0b"))
        if _may_be_integers(cells.tolist()):
            cells, as_number = _integers(cells, width)
        letters = _letters(_restored(cells, as_number, width, blame))
    limits.check(letters.shape[1], limits.SITES, "sites")
    values = (letters - 48).view(np.int8)
    if values.min() < 0:
        values = np.where(values < 0, np.float16("nan"), values)
    qiskit = first.startswith(b"0x") or re.fullmatch(rb"(?=.*[01]{2})[01]+( [01]+)+", first)
    return Record({"snapshots": values}, bit_order="right" if qiskit else "unstated")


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
    order: str = log.apply("bases") or PAULIS
    if name.lower() != "recipes":
        orders = ["".join(letters) for letters in itertools.permutations(PAULIS)]
        order = log.ask("bases", orders, "Which Pauli bases do the numbers stand for?")
    if not np.isin(index, (0, 1, 2)).all():
        wrong = bases[~np.isin(index, (0, 1, 2))].flat[0]
        raise ReadError(f"{name} holds {wrong}, but a basis is 0, 1, 2 or X, Y, Z.")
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


def _may_be_integers(cells: list[bytes]) -> bool:
    """Whether they may be decimal numbers whose bits are the sites, as in Cirq's histograms."""
    if not all(re.fullmatch(rb"0|[1-9]\d{0,18}", cell) for cell in cells):
        return False
    # Longer strings of 0, 1 and 2 are those of three levels.
    decimal = [cell for cell in cells if max(cell) > ord("2" if len(cell) > 2 else "1")]
    return 4 * len(decimal) >= len(cells)


def _integers(cells: Array, width: int | None) -> tuple[Array, bool]:
    """Their bits and True, or their digits and False if each digit is a site."""
    numbers, sizes = [int(cell) for cell in cells.tolist()], set(map(len, cells.tolist()))
    if width is None:
        bits = max(numbers).bit_length()
        question = (
            f"Is {max(numbers)} a number whose bits are {bits} or more sites, or is each digit a "
            "site? How many sites are there?"
        )
        raise Question(question, "lattice", map(str, [bits, *sizes] if len(sizes) == 1 else [bits]))
    if sizes == {width}:
        return cells, False
    return np.array([f"{number:b}".encode() for number in numbers]), True


def _signs(cells: Array, blame: Blame) -> Array:
    """Spins written as `+0-`."""
    rows = [cell.translate(None, _WRAPPING) for cell in cells.tolist()]
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]) or row.strip(b"+0-"):
            text = row.decode(errors="replace")[:40]
            raise blame(index, f"{text!r} is not {len(rows[0])} of the signs +, 0 and -.")
    letters = _letters(np.array(rows))
    return np.asarray((letters == ord("+")).astype(np.int8) - (letters == ord("-")))


def _restored(cells: Array, as_number: bool, width: int | None, blame: Blame) -> Array:
    """Put back the leading zeros of strings that were treated as numbers."""
    sizes = np.strings.str_len(cells)
    longest = int(sizes.max())
    padded = np.strings.startswith(cells, b"0") & (sizes > 1)
    if padded.any():
        usual = int(np.bincount(sizes[padded]).argmax())
        # Where some strings kept their zeros, none lost them.
        if (wrong := sizes != usual).any():
            row = int(np.argmax(wrong))
            raise blame(row, f"the bit string has {sizes[row]} digits, but others have {usual}.")
    if sizes.min() == longest and not as_number:
        return cells
    if (top := _letters(cells).max(axis=1) > ord("2")).any():
        row = int(np.argmax(top))
        raise blame(row, f"{cells[row].decode()[:40]!r} is not a bit string like the others.")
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
