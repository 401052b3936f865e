"""Parameters spelled in names: `δ=1.04_samples.csv`, `t=400_ns.dat`, `h0p5/run_3.txt`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from phasescope.readers.files import stem
from phasescope.readers.log import Log

NUMBER = r"[-+−]?(?:\d+(?:[.,p]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
UNIT = r"[nuµμm]?s|[nuµμm]m|[kMG]?Hz|[nuµμm]K|K|m?G|m?V|m?W|m?eV|rad|deg"
_VALUE = rf"(?P<value>(?:(?<=[_=])m)?{NUMBER})(?:[_ ]?(?P<unit>{UNIT})(?![^\W_]|_?[=\d]))?"
_LETTER = r"[^\W\d_]"
# In `run3_h_z=1` the name starts after the last word with a digit; `J2_over_J1` is one name.
_NAME = (
    rf"(?:(?<![^\W_])(?:{_LETTER}{{1,20}}(?:\d_over)?_){{1,4}})?{_LETTER}[^\W_]{{0,20}}(?:_\d+)?"
)
_STATED = re.compile(rf"(?P<key>{_NAME}) ?(?:= ?|: )(?P<dash>){_VALUE}")
_CLOCK = re.compile(r"\d{1,4}([-:/.])\d\d?\1\d{1,4}|\d\d?:\d\d")
_KEY = r"[^\W\d_]{1,40}(?:_over_[^\W\d_]+|\d(?=_[-m]?\d+(?:[.p]\d|_[^\W\d_]+\d?_[-m]?\d)))?"
_LOOSE = re.compile(rf"(?:(?P<key>{_KEY})(?:(?P<dash>-)|[_ ])?)?{_VALUE}")
_DATE = re.compile(r"(?<![\d.])20\d\d-?\d\d-?\d\d(?:[T_ -]\d\d[:-]?\d\d[\d:-]*)?(?![\d.])")
_FILLER = (
    r"samples?|shots?|snapshots?|data|results?|counts?|bits|bitstrings?|outcomes?|measurements?"
    r"|sweep|scan|file|sheet|run|part|batch|chunk|job|task|rep|seed|day|copy|train|test"
    r"|entry|circuit|point|angles|configs?|spins"
)
_EXPONENTS = {"n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "k": 3, "M": 6, "G": 9}


@dataclass(frozen=True)
class Label:
    name: str
    value: float
    unit: str
    kind: Literal["stated", "loose", "counter"]
    """With `=`; a word and a number; or a number that probably just counts files."""
    dashed: bool = False
    """Whether a hyphen, which may be a minus sign, joins the word to the number."""


def labels(text: str, loose: bool = True) -> list[Label]:
    """The labels in a title, or in a path without its extension."""
    text = (_DATE if loose else _CLOCK).sub("/", text)
    found = [_label(match, "stated") for match in _STATED.finditer(text)]
    rest = _STATED.sub("/", text) if loose else ""
    for label in (_label(match, "loose") for match in _LOOSE.finditer(rest)):
        # Several bare numbers, as in 0.5_1.2.csv, are several parameters.
        earlier = sum(
            re.fullmatch(rf"{label.name}(_\d+)?", other.name) is not None for other in found
        )
        found.append(replace(label, name=f"{label.name}_{earlier + 1}") if earlier else label)
    return found


def _label(match: re.Match[str], kind: Literal["stated", "loose"]) -> Label:
    name = re.sub(rf"^(?:(?:{_FILLER})_)+(?=.)", "", match["key"] or "theta", flags=re.I)
    text = match["value"].translate(str.maketrans("m−,p", "--.."))
    value = float(text.replace("--", "-").replace("-+", "-"))
    return Label(name, value, match["unit"] or "", kind, bool(match["dash"]))


def path_labels(sources: Sequence[str], log: Log | None = None) -> list[list[Label]]:
    """The labels of each path, where the paths together settle what one leaves open."""
    found = _shared_names([labels(stem(source)) for source in sources])
    alike: dict[str, list[Label]] = {}
    for label in (label for own in found for label in own):
        alike.setdefault(label.name, []).append(label)
    signed = {name for name, same in alike.items() if not all(label.dashed for label in same)}
    vague = {name for name in alike if re.fullmatch(rf"({_FILLER}|theta)(_\d+)?", name, re.I)}
    counters = {n for n in vague if all(x.value.is_integer() and not x.unit for x in alike[n])}
    for name in alike.keys() - signed - counters:
        if log is not None and len({label.value for label in alike[name]}) > 1:
            question = f"In names such as {sources[0]}, is the hyphen a minus sign?"
            minus = log.ask("hyphens", ["minus", "separator"], question) == "minus"
            signed |= {name} if minus else set()

    def settled(label: Label) -> Label:
        value = -label.value if label.dashed and label.name in signed else label.value
        counts = label.name in counters and (label.kind == "loose" or label.name != "theta")
        name = label.name
        if name in vague and not counts:
            name = re.sub(rf"^({_FILLER})", "theta", name, flags=re.I)
        unit = label.unit and units[label.name]
        value = float(f"{value * 10.0 ** (_exponent(label.unit) - _exponent(unit)):.15g}")
        return Label(name, value, unit, "counter" if counts else label.kind, label.dashed)

    units = {name: next((x.unit for x in same if x.unit), "") for name, same in alike.items()}
    return [[settled(label) for label in own] for own in found]


def _exponent(unit: str) -> int:
    return _EXPONENTS.get(unit[0], 0) if len(unit) > 1 else 0


def _shared_names(found: list[list[Label]]) -> list[list[Label]]:
    """`monday_h=1` and `friday_h=2` both state h."""

    def tails(label: Label) -> list[str]:
        words = label.name.split("_")
        return ["_".join(words[start:]) for start in range(len(words))]

    stated = [{t for x in own if x.kind == "stated" for t in tails(x)} for own in found]
    shared = set.intersection(*stated) if stated else set()
    return [
        [replace(x, name=next((t for t in tails(x) if t in shared), x.name)) for x in own]
        for own in found
    ]


def pattern(name: str) -> str:
    """What the names of one series have in common."""
    return re.sub(rf"(?:(?<=[_=])m)?{NUMBER}", "#", name).casefold()


def split_unit(header: str) -> tuple[str, str]:
    """`Delta (MHz)` and `Delta [MHz]` as a name and a unit."""
    match = re.fullmatch(r"(.+?)\s*[(\[]([^\d()\[\]][^()\[\]]*|\d+[^\d,()\[\]].*)[)\]]", header)
    return (match[1], match[2]) if match else (header, "")


def numbers_in(metadata: Mapping[str, Any]) -> dict[str, float]:
    """Numbers, also those written as text. A list gives one for each of its items."""
    numbers = {}
    for name, value in metadata.items():
        items = enumerate(value) if isinstance(value, list) else [(None, value)]
        for index, item in items:
            try:
                numbers[str(name) if index is None else f"{name}_{index}"] = float(item)
            except (TypeError, ValueError):
                continue
    return numbers
