"""Parameters spelled in names: `δ=1.04_samples.csv`, `t=400_ns.dat`, `h0p5/run_3.txt`."""

import re
from dataclasses import dataclass
from typing import Literal

NUMBER = r"[-+−]?(?:\d+(?:[.,p]\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_UNIT = r"[nuµμm]?s|[nuµμm]m|[kMG]?Hz|[nuµμm]K|K|m?G|m?V|m?W|m?eV|rad|deg"
_WITH_UNIT = rf"(?P<value>m?{NUMBER})(?:[_ ]?(?P<unit>{_UNIT})(?![^\W_]|_?[=\d-]))?"
_STATED = re.compile(rf"(?P<key>[^\W\d_]\w*?) ?[=:] ?{_WITH_UNIT}")
_LOOSE = re.compile(rf"(?P<key>[^\W\d_]*?(?:(?<=[^\W\d_])\d(?=_-?\d+[.p]\d))?)[_ ]?{_WITH_UNIT}")
_FILLER = (
    r"samples?|shots?|snapshots?|data|results?|counts?|bits|bitstrings?|outcomes?|measurements?"
    r"|sweep|scan|file|sheet|run|part|batch|chunk|job|task|rep|seed|day|copy|train|test|v"
)


@dataclass(frozen=True)
class Label:
    name: str
    value: float
    unit: str
    kind: Literal["stated", "loose", "counter"]
    """With `=`; a word and a number; or a number that probably just counts files."""


def labels(text: str, loose: bool = True) -> list[Label]:
    """The labels in a path without its extension, or in a title."""
    found = [_label(match, "stated") for match in _STATED.finditer(text)]
    rest = _STATED.sub("/", text) if loose else ""
    for match in _LOOSE.finditer(re.sub(r"\d{4}-?\d\d-?\d\d(?:[T_ -][\d:-]{4,8})?", "/", rest)):
        counts = not match["key"] or re.fullmatch(_FILLER, match["key"], re.I)
        whole = match["value"].lstrip("-").isdigit() and not match["unit"]
        found.append(_label(match, "counter" if counts and whole else "loose"))
    return found


def _label(match: re.Match[str], kind: Literal["stated", "loose", "counter"]) -> Label:
    name = re.sub(rf"^(?:(?:{_FILLER})_)+(?=.)", "", match["key"], flags=re.I)
    if not name or (kind == "loose" and re.fullmatch(_FILLER, name, re.I) and len(name) > 1):
        name = "number" if kind == "counter" else "theta"
    text = match["value"].translate(str.maketrans("m−,p", "--.."))
    value = float(text.replace("--", "-").replace("-+", "-"))
    return Label(name, abs(value) if kind == "counter" else value, match["unit"] or "", kind)


def split_unit(header: str) -> tuple[str, str]:
    """`Delta (MHz)` and `Delta [MHz]` as a name and a unit."""
    match = re.fullmatch(r"(.+?)\s*[(\[]([^\d()\[\]][^()\[\]]*|\d+[^\d,()\[\]].*)[)\]]", header)
    return (match[1], match[2]) if match else (header, "")
