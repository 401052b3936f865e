"""Signs that names spell with letters: `h_m1p5`, `hneg1.5`, `h_p0.5`."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

from phasescope.readers.log import Log

WORDS = r"(?:neg|minus|pos|plus)_?|[mnp]"

_SIGNED = re.compile(
    rf"(?P<word>[^\W\d_]*?[_= ]?)(?P<sign>{WORDS}|[-+−]|)(?P<number>\d+(?:[.,p]\d+)?)"
)
_NEGATIVE = ("neg", "minus", "m", "n")

_Place = tuple[int, str]
"""Which number of a name it is, and the word before it."""


def with_signs(names: Sequence[str], log: Log | None) -> list[str]:
    """With − for such signs. A letter is a sign where other names have a number in its place."""
    seen: dict[_Place, set[tuple[str, str]]] = defaultdict(set)
    for name in names:
        for index, match in enumerate(_SIGNED.finditer(name)):
            seen[index, match["word"]].add((match["sign"].strip("_"), match["number"]))
    meanings = {place: _meanings(place[1], spellings, log) for place, spellings in seen.items()}

    def respelled(name: str) -> str:
        indices = itertools.count()

        def signed(match: re.Match[str]) -> str:
            word, sign, number = match.groups()
            return word + meanings[next(indices), word].get(sign.strip("_"), sign) + number

        return _SIGNED.sub(signed, name)

    return [respelled(name) for name in names]


def _meanings(word: str, spellings: set[tuple[str, str]], log: Log | None) -> dict[str, str]:
    """The sign that each letter stands for after this word. Others belong to a name."""
    signs = {sign for sign, _ in spellings}
    meanings = {"neg": "−", "minus": "−"}
    if word.endswith("=") or (len(signs) > 1 and not signs <= set(_NEGATIVE)):
        return meanings | {"m": "−", "n": "−", "p": "", "pos": "", "plus": ""}
    if signs != {"m"} or not re.fullmatch(r".+_", word):
        return meanings
    if log and (len(spellings) > 1 or log.options.hyphens):  # It may as well be a mass.
        question = f"In names such as {word}m{min(spellings)[1]}, is the m a minus sign?"
        if log.ask("hyphens", ["minus", "separator"], question) == "separator":
            return meanings
    return meanings | {"m": "−"}
