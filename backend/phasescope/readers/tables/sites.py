"""Which columns of a table are the sites: one of bit strings, a numbered family, or a run."""

import re
from collections.abc import Sequence

import numpy as np

from phasescope.arrays import Array
from phasescope.readers import limits, named_for
from phasescope.readers.errors import NotShots, Question
from phasescope.readers.log import Log
from phasescope.readers.numbers import SAMPLE, in_blocks, is_bit_like, runs
from phasescope.readers.tables.cells import Numbers, RawTable, is_string

_STRING_NAME = re.compile(
    r"(.*[ _])?(bit.?strings?|bits|states?|outcomes?|config(uration)?s?|results?|measurements?)",
    re.I,
)
_NUMBERED = re.compile(r"(\D*)(\d+)(?:\D{1,3}(\d+))?(?:\D{1,3}(\d+))?(\D*)")

Family = dict[tuple[int, ...], int]
"""The column of each site's one to three numbers."""


def string_columns(table: RawTable, free: Sequence[int], log: Log) -> list[int]:
    """The columns of bit strings, if the shots are written so: one, unless more are asked for."""
    spelled = {table.names[c]: c for c in free if table.columns[c].dtype.kind == "S"}
    sequences = [n for n in spelled if named_for.pre_sequence(n) or named_for.post_sequence(n)]
    if names := log.listed("channels", spelled) or (sequences if len(sequences) == 2 else []):
        return [spelled[name] for name in names]
    if (column := _string_column(table, free, log)) is not None:
        return [column]
    # With no room for columns of sites, whole numbers under such a name stand for bit strings.
    named = [c for c in spelled.values() if _STRING_NAME.fullmatch(table.names[c])]
    narrow = len(free) <= 4 and not any(_NUMBERED.fullmatch(table.names[c]) for c in free)
    return [c for c in named if narrow and all(map(str.isdigit, table.sample(c)))][:1]


def _string_column(table: RawTable, free: Sequence[int], log: Log) -> int | None:
    ranks = {}
    for column in free if len(free) < 1000 else ():
        name, sample = table.names[column], table.sample(column)
        named = bool(_STRING_NAME.fullmatch(name))
        fitting = [cell for cell in sample if _is_bits(cell, named)]
        if 2 * len(fitting) > len(sample) and not named_for.counts(name):
            longest = max(map(len, fitting))
            plain = all(re.fullmatch(r"0|[1-9][\d.,eE+]*", cell) for cell in fitting)
            if longest > 1 or named:
                ranks[column] = (not plain, named, longest, len(set(fitting)))
    certain = [table.title(column) for column, rank in ranks.items() if rank[0] and rank[2] > 3]
    if len(certain) > 1 and all(table.names[column] for column in ranks):
        raise Question("Several columns hold bit strings. Which are shots?", "channels", certain)
    best = max(ranks, key=ranks.__getitem__, default=None)
    if best is None or ranks[best][1]:
        return best
    # An unnamed θ of 10, or a padded shot number, can look like a bit string.
    bits = [c for c in free if c != best and _is_bit_column(table, c)]
    doubtful = not ranks[best][0] or named_for.bookkeeping(table.names[best] or "-")
    return None if doubtful and (len(bits) > 1 or len(free) > 8) else best


def _is_bit_column(table: RawTable, column: int) -> bool:
    sample = table.sample(column)
    return set(sample) <= {"0", "1", "-1"} if sample else is_bit_like(table.columns[column])


def _is_bits(cell: str, named: bool) -> bool:
    # Bit strings that became floats, and signs.
    if re.fullmatch(r"[01]{2,}\.0|1[.,][01]*[eE]\+?(09|[1-9]\d+)|1[eE]\+\d\d|[-+0]{2,}", cell):
        return True
    if not is_string(cell) or re.fullmatch(r"-\d+|-?\d+,\d+", cell):
        return False
    digits = re.sub(r"\D", "", cell)
    levels = max(digits, default="0") < "2" or (len(digits) > 3 and (named or digits[0] == "0"))
    return levels or (len(digits) > 5 and max(digits) < "3") or cell.lower().startswith("0x")


def families(table: RawTable, numbers: Numbers) -> dict[str, Family]:
    """The channels among columns named like `s0`, `q[3]` or `r1c2`, by their common word."""
    found: dict[str, Family] = {}
    for column in numbers:
        if match := _NUMBERED.fullmatch(table.names[column]):
            word = re.sub(r"[\W_]", "", match[1] + match[5]).casefold()
            index = tuple(int(digits) for digits in match.group(2, 3, 4) if digits)
            while index in found.setdefault(word, {}):
                word += "_"
            found[word][index] = column

    def first(family: Family) -> Array:
        return numbers[family[min(family)]]

    def is_couplings(word: str, family: Family) -> bool:
        """Many parameters are numbered like sites, but hold the same real value for a point."""
        values = first(family)
        real = np.any(values[:SAMPLE] % 0.5 > 0) and _repeats(values) >= 4
        return bool(named_for.couplings(word) or (real and in_blocks(values)))

    found = {word: own for word, own in found.items() if not is_couplings(word, own)} or found
    main = max(
        found.values(), key=lambda f: (len(f), is_bit_like(first(f)), runs(first(f))), default={}
    )
    if not main or (2 * len(main) < len(numbers) and not is_bit_like(first(main))):
        return {}
    if len(main) == 1 and sum(map(is_bit_like, numbers.values())) > 1:
        return {}
    # With few sites, h1 and h2 are numbered like q1 and q2, but change only between blocks.
    return {
        word: dict(sorted(family.items()))
        for word, family in found.items()
        if family is main
        or (family.keys() == main.keys() and (len(main) > 3 or not _is_setting(first(family))))
    }


def _is_setting(values: Array) -> bool:
    return in_blocks(values) or (not is_bit_like(values) and _repeats(values) >= 4)


def _repeats(values: Array) -> float:
    """The mean number of rows that share a value."""
    return min(len(values), SAMPLE) / len(np.unique(values[:SAMPLE]))


def run_of_sites(table: RawTable, numbers: Numbers, log: Log) -> list[int]:
    """The columns that are left once those unlike the inner ones are peeled off both ends."""
    columns = list(numbers)
    middle = columns[len(columns) // 3 : len(columns) - len(columns) // 3][:50]
    bits = [c for c in columns[:50] if is_bit_like(numbers[c])]
    inner = [c for c in middle if c in bits] or (bits if len(columns) < 6 else []) or middle
    sample = np.concatenate([numbers[column][:2000] for column in inner], dtype=float)
    alphabet = np.unique(sample[sample == sample])
    levels = len(alphabet) <= limits.LEVELS and np.all(alphabet % 0.5 == 0)
    if set(alphabet) <= {-1, 1} and any(-1 in numbers[column][:2000] for column in bits[1:]):
        alphabet = np.array([-1, 1])
    elif set(alphabet) <= {0, 1}:
        alphabet = np.array([0, 1])

    def is_site(column: int) -> bool:
        values = numbers[column]
        if not levels:
            whole = np.all(values == np.round(values)) and np.any(alphabet % 1)
            return not whole and _repeats(values) < 1.9 * _repeats(numbers[inner[len(inner) // 2]])
        inside = np.isin(values, alphabet) | (values != values)
        if inside.all():
            return True
        changes = runs(values) > 2 * len(np.unique(values))
        return bool(changes and inside.mean() > 0.8 and np.any(values == alphabet[0]))

    for end in (0, -1):
        while columns[end] not in inner and not is_site(columns[end]):
            del columns[end]
    swept = any(named_for.quantity(table.names[c]) and c not in bits for c in columns)
    if len(columns) < 3 and (swept or not levels or np.abs(alphabet).max(initial=0) >= 4):
        raise NotShots(
            "It has no columns of sites and none of bit strings. If a column holds whole numbers "
            "whose bits are the sites, as in Cirq's frames, name it with the option `channels`."
        )
    if levels and len(columns) > 2 and log.options.parameters is None:
        for end, beside in ((0, 1), (-1, -2)):
            values = numbers[columns[end]]
            changes = np.flatnonzero(values[1:] != values[:-1]) + 1
            shortest = np.diff(np.r_[0, changes, len(values)]).min()
            blocky = 0 < len(changes) < len(alphabet) and shortest >= 10
            if blocky and runs(numbers[columns[beside]]) > 10:
                question = f"Is {table.title(columns[end])} a parameter? It changes only in blocks."
                log.ask("parameters", [str(columns[end] + 1), "none"], question)
    return columns
