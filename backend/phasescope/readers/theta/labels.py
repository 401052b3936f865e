"""Parameters spelled in names: `δ=1.04_samples.csv`, `t=400_ns.dat`, `h0p5/run_3.txt`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from phasescope.readers import named_for
from phasescope.readers.files import stem
from phasescope.readers.log import Log
from phasescope.readers.theta import signs

NUMBER = r"[-+−]?(?:\d+(?:[.,p]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
UNIT = r"[nuµμm]?s|[nuµμm]m|[kMG]?Hz|[nuµμm]K|K|m?G|m?V|m?W|m?eV|rad|deg"
_VALUE = rf"(?P<value>{NUMBER})(?:[_ ]?(?P<unit>{UNIT})(?![^\W_]|_?[=\d]))?"
_LETTER = r"[^\W\d_]"
# In `run3_h_z=1` the name starts after the last word with a digit; `J2_over_J1` is one name.
_NAME = (
    rf"(?:(?<![^\W_])(?:{_LETTER}{{1,20}}(?:\d_over)?_){{1,4}})?{_LETTER}[^\W_]{{0,20}}(?:_\d+)?"
)
_STATED = re.compile(rf"(?P<key>{_NAME}) ?(?:= ?|: )(?P<dash>){_VALUE}")
_CLOCK = re.compile(r"\d{1,4}([-:/.])\d\d?\1\d{1,4}|\d\d?:\d\d")
_KEY = r"[^\W\d_]{1,40}(?:_over_[^\W\d_]+|\d(?=_[-−]?\d+(?:[.p]\d|_[^\W\d_]+\d?_[-−]?\d)))?"
_LOOSE = re.compile(rf"(?:(?P<key>{_KEY})(?:(?P<dash>-)|[_ ])?)?{_VALUE}")
_DATE = re.compile(r"(?<![\d.])20\d\d-?\d\d-?\d\d(?:[T_ -]\d\d[:-]?\d\d[\d:-]*)?(?![\d.])")
_IDENTIFIER = re.compile(
    r"(?<![^\W_])([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-z]*\d)(?=\d*[a-z])([0-9a-f]{8,}|[0-9a-v]{20}))(?![^\W_]|\.\d)"
)
"""A UUID, a hash or a job's id."""
_LETTERED_POINT = re.compile(
    rf"(\d(?=pt|dot)|[_=](?:{signs.WORDS}|[-+−])?\d+)(?:pt|dot|d|P)(?=\d+(?![^\W_]|\.\d))"
)
"""As in `h1pt5` and `h_1d5`. In `L4d8` the letter starts a name."""
_COUNTER = (
    r"file|sheet|run|part|batch|chunk|job|task|rep|repeat|trial|iter|seed|day|copy|entry|circuit"
    r"|point|id"
)
_FILLER = (
    r"samples?|shots?|snapshots?|data|results?|counts?|bits|bitstrings?|outcomes?|measurements?"
    rf"|sweep|scan|train|test|angles|configs?|spins|{_COUNTER}"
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
    text = _without_stamps(text) if loose else _CLOCK.sub("/", text)
    found = [_label(match, "stated") for match in _STATED.finditer(text)]
    rest = _STATED.sub("/", text) if loose else ""
    for label in (_label(match, "loose") for match in _LOOSE.finditer(rest)):
        # Several bare numbers, as in 0.5_1.2.csv, are several parameters.
        earlier = sum(bool(re.fullmatch(rf"{label.name}(_\d+)?", x.name)) for x in found)
        found.append(replace(label, name=f"{label.name}_{earlier + 1}") if earlier else label)
    return found


def _without_stamps(text: str) -> str:
    return _DATE.sub("/", _IDENTIFIER.sub("/", text))


def _label(match: re.Match[str], kind: Literal["stated", "loose"]) -> Label:
    name = re.sub(rf"^(?:(?:{_FILLER})_)+(?=.)", "", match["key"] or "theta", flags=re.I)
    text = match["value"].translate(str.maketrans("−,p", "-.."))
    value = float(text.replace("--", "-").replace("-+", "-"))
    return Label(name, value, match["unit"] or "", kind, bool(match["dash"]))


def path_labels(sources: Sequence[str], log: Log | None = None) -> list[list[Label]]:
    """The labels of each path, where the paths together settle what one leaves open."""
    names = [_LETTERED_POINT.sub(r"\1.", _without_stamps(stem(source))) for source in sources]
    names = signs.with_signs(names, log)
    found = _once(_shared_names([labels(name) for name in _with_decimals(names, log)]))
    alike: dict[str, list[Label]] = {}
    for label in (label for own in found for label in own):
        alike.setdefault(label.name, []).append(label)
    signed = {name for name, same in alike.items() if not all(label.dashed for label in same)}
    vague = {name for name in alike if re.fullmatch(rf"({_FILLER}|theta)(_\d+)?", name, re.I)}
    counters = {n for n in vague if all(x.value.is_integer() and not x.unit for x in alike[n])}
    for name in sorted(alike.keys() - counters):
        dashed = [label.value for label in alike[name] if label.dashed]
        doubtful = name not in signed and log and (len(set(dashed)) > 1 or log.joined)
        if log and dashed and (doubtful or log.options.hyphens):
            question = f"In names such as {sources[0]}, is the hyphen a minus sign?"
            minus = log.ask("hyphens", ["minus", "separator"], question) == "minus"
            signed = signed | {name} if minus else signed - {name}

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


def signed_order(
    sources: Sequence[str], log: Log | None = None, first: Sequence[str] = ()
) -> list[int]:
    """The paths' indices by their dates and the values in them, with those named `first` leading.

    Paths that do not all name the same things keep their order.
    """
    found = [{label.name: label.value for label in own} for own in path_labels(sources, log)]
    if len({tuple(own) for own in found}) > 1:
        return list(range(len(sources)))
    keys = [
        ([own[name] for name in first if name in own], _DATE.findall(source), list(own.values()))
        for source, own in zip(sources, found, strict=True)
    ]
    return sorted(range(len(sources)), key=keys.__getitem__)


def _with_decimals(names: list[str], log: Log | None) -> list[str]:
    """`h_1_5` is h = 1.5, or the fifth file at h = 1. A point in any value of h settles it."""
    if log is None:
        return names
    matches = [list(_LOOSE.finditer(name.replace("=", "_"))) for name in names]
    pointed = {m["key"] for own in matches for m in own if re.search("[.,p]", m["value"])}
    marks: list[dict[int, str]] = []
    for name, own in zip(names, matches, strict=True):
        marks.append({})
        for match in own:
            whole = re.fullmatch(r"[-+−]?(0|[1-9]\d*)", match["value"]) and not match["unit"]
            fraction = re.match(r"_\d+(?![\d.,]|p\d)", name[match.end() :])
            counter = re.fullmatch(f"{_COUNTER}|x", match["key"] or "", re.I)
            free = match.start() - 1 not in marks[-1] and match["key"] not in pointed
            if whole and fraction and free and not counter:
                marks[-1][match.end()] = match[0] + fraction[0]
    spellings = {tuple(own.values()) for own in marks}
    if not any(spellings) or not (len(spellings) > 1 or log.joined or log.options.underscores):
        return names
    question = f"In names such as {max(spellings)[0]}, is the last underscore a decimal point?"
    if log.ask("underscores", ["decimal", "separator"], question) == "separator":
        return names
    return [
        "".join("." if place in own else letter for place, letter in enumerate(name))
        for name, own in zip(names, marks, strict=True)
    ]


def _once(found: list[list[Label]]) -> list[list[Label]]:
    """Without a label that only repeats another, as where a file repeats its folder's name."""
    differing = set()
    for own in found:
        values = {label.name: label.value for label in own}
        differing |= {x.name for x in own if values.get(x.name.rpartition("_")[0]) != x.value}
    return [[x for x in own if x.kind == "stated" or x.name in differing] for own in found]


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
    return re.sub(rf"(?:{signs.WORDS})?{NUMBER}(?:_\d+)?", "#", name).casefold()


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
            except (TypeError, ValueError, OverflowError):
                continue
    return numbers


def parameters_in(metadata: Mapping[str, Any]) -> dict[str, float]:
    """The numbers that are not named for counts or for bookkeeping."""
    return {
        name: value for name, value in numbers_in(metadata).items() if not named_for.tally(name)
    }
