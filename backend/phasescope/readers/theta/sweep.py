"""Where θ comes from: the records' own columns, a typed list, metadata, names or the pulse."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasescope.arrays import Array
from phasescope.choosing import grid_points, typed_axes
from phasescope.data import Parameter
from phasescope.readers import limits
from phasescope.readers.errors import Question
from phasescope.readers.log import Log
from phasescope.readers.records import Record
from phasescope.readers.theta.columns import Columns, check_complete, own_columns, sifted
from phasescope.readers.theta.labels import path_labels
from phasescope.readers.vocabulary import AUXILIARY_NAME


@dataclass(frozen=True, eq=False)
class Sweep:
    parameters: list[Parameter]
    theta: Array
    """(blocks, parameters)."""
    sizes: Array
    """(blocks,) rows, running through the records in order."""
    constants: dict[str, float]


def find_sweep(records: Sequence[Record], log: Log) -> Sweep:
    if log.options.theta is not None:
        records = in_equal_blocks(records, _typed(log.options.theta))
    records = [_in_runs(record) for record in records]
    units = {name: unit for record in records for name, unit in record.units.items()}
    tiers = _tiers(records, units, log) if log.options.theta is None else []
    labelled = next(filter(None, ([*_varying(t.columns)] for t in tiers if t.trust > 0)), [])
    columns, constants = sifted(records, own_columns(records), labelled, log)
    check_complete(records, columns)
    if tiers:
        columns, constants = _with_labels(records, columns, constants, tiers, log)
    limits.check(len(columns), limits.PARAMETERS, f"parameters in {records[0].source}")
    sizes = np.concatenate([record.blocks for record in records])
    theta = np.column_stack([np.zeros((len(sizes), 0)), *columns.values()])
    if not records[0].facts:
        for column in theta.T:
            _merge_rounding(column)
    named = _renamed(list(columns), [units.get(name, "") for name in columns], log)
    return Sweep(named, theta, sizes, constants)


def _in_runs(record: Record) -> Record:
    """Consecutive blocks at one θ become one, which keeps sorting cheap."""
    changes = np.zeros(len(record.blocks), bool)
    for values in record.theta.values():
        changes[1:] |= values[1:] != values[:-1]
    starts = np.r_[0, np.flatnonzero(changes)]
    theta = {name: values[starts] for name, values in record.theta.items()}
    return replace(record, theta=theta, sizes=np.add.reduceat(record.blocks, starts))


def _typed(text: str) -> Columns:
    axes = typed_axes(text)
    limits.check(math.prod(map(len, axes.values())), limits.POINTS, "typed points")
    return dict(zip(axes, grid_points(axes).T, strict=True)) if axes else {}


def in_equal_blocks(records: Sequence[Record], theta: Mapping[str, Array]) -> list[Record]:
    """Give each record one point or, if their numbers differ, an equal share of the points."""
    points = len(next(iter(theta.values()), [0]))
    if len(records) > 1 and points == 1:
        theta, points = {k: np.repeat(v, len(records)) for k, v in theta.items()}, len(records)
    share = points // len(records)
    for record in records:
        if points % len(records) or record.rows % share:
            among = f" in {len(records)} files" if len(records) > 1 else ""
            raise record.error(
                f"Its {record.rows:,} rows do not split into equal blocks for "
                f"{points:,} values of θ{among}."
            )
        if record.theta and len(record.blocks) > 1 and share > 1:
            raise record.error(
                f"It has its own θ ({', '.join(record.theta)}), and more is "
                "given in blocks. To replace its own, set the option `parameters` to none."
            )
    return [
        _with_theta(record, {k: v[i * share : (i + 1) * share] for k, v in theta.items()})
        for i, record in enumerate(records)
    ]


def _with_theta(record: Record, theta: Mapping[str, Array]) -> Record:
    """Add parameters that have one value for the record, or one for each of its equal blocks."""
    blocks = max(len(record.blocks), *map(len, theta.values()), 1)
    spread = {name: np.broadcast_to(v, blocks) for name, v in {**record.theta, **theta}.items()}
    return replace(record, theta=spread, sizes=record.sizes if len(record.blocks) > 1 else None)


@dataclass(frozen=True, eq=False)
class _Tier:
    """One source of labels."""

    origin: str
    trust: int
    """3: stated outright; 2: read into names; 1: from the pulse; 0: results and counters."""
    columns: Columns
    """NaN where a record lacks the label."""


def _tiers(records: Sequence[Record], units: dict[str, str], log: Log) -> list[_Tier]:
    """The most trusted first."""
    named = path_labels([record.source for record in records], log)
    units |= {label.name: label.unit for found in named for label in found if label.unit}
    blocks = [len(record.blocks) for record in records]

    def columns(found: Sequence[Mapping[str, float]]) -> Columns:
        names = dict.fromkeys(name for row in found for name in row)
        return {n: np.repeat([row.get(n, np.nan) for row in found], blocks) for n in names}

    def from_names(kind: str) -> Columns:
        return columns([{x.name: x.value for x in found if x.kind == kind} for found in named])

    metadata = columns([record.metadata for record in records])
    results = {k: metadata.pop(k) for k in list(metadata) if AUXILIARY_NAME.fullmatch(k)}
    # A file's name rounds what its metadata gives in full.
    stated = {
        name: metadata[name] if np.isfinite(metadata.get(name, np.nan)).all() else values
        for name, values in from_names("stated").items()
    }
    # Files that are each in one basis are numbered for their bases.
    fixed = (r.bases for r in records if r.bases is not None)
    per_basis = len({rows[0].tobytes() for rows in fixed if np.all(rows[:50] == rows[0])}) > 1
    return [
        _Tier("the files' names", 3, stated),
        _Tier("the metadata", 3, metadata),
        _Tier("words and numbers in the files' names", 2, from_names("loose")),
        _Tier("the pulse program", 1, columns([record.pulse for record in records])),
        _Tier("the files' numbers", 0, {} if per_basis else from_names("counter")),
        _Tier("the metadata", 0, results),
    ]


def _varying(columns: Columns) -> Columns:
    return {k: v for k, v in columns.items() if len(np.unique(v[v == v].round(12))) > 1}


def _with_labels(
    records: Sequence[Record],
    own: Columns,
    fixed: Mapping[str, float],
    tiers: list[_Tier],
    log: Log,
) -> tuple[Columns, dict[str, float]]:
    """Add the labels that tell apart records which would otherwise share a point."""
    blocks = [len(record.blocks) for record in records]
    columns, offered, origins, constants = dict(own), dict(own), [], dict(fixed)
    for tier in tiers:
        taken = {name.casefold() for name in [*offered, *fixed]}
        new = {k: v for k, v in tier.columns.items() if k.casefold() not in taken}
        varying = _varying(new)
        if tier.trust == 3:
            same = (k for k, v in new.items() if k not in varying and np.isfinite(v).all())
            constants |= {name: float(new[name][0]) for name in same}
        else:
            varying = {k: v for k, v in varying.items() if np.isfinite(v).mean() >= 0.5}
        offered |= new if tier.trust == 3 or (tier.trust == 2 and not own) else varying
        if tier.trust == 1:
            varying = dict(list({v.tobytes(): (k, v) for k, v in varying.items()}.values()))
        if not varying or (tier.trust == 0 and _points(columns) > 1):
            continue
        if _points(columns | varying) > _points(columns):
            columns |= varying
            origins.append(tier.origin)
    if not columns and len(records) > 1 and len({r.source for r in records}) == len(records):
        offered["file"] = np.repeat(np.arange(len(records)) + 1.0, blocks)
    wanted = log.options.parameters
    if wanted is not None:
        unknown = [n for n in wanted if n not in offered and n != "none" and not n.isdigit()]
        if unknown:
            question = f"{records[0].source}: There is no parameter {unknown[0]!r}."
            raise Question(question, "parameters", [*offered, "none"])
        columns = {name: offered[name] for name in wanted if name in offered}
        columns |= own if any(name.isdigit() for name in wanted) else {}
    elif log.joined is not None:
        columns = _like(log.joined.names, columns, offered, constants, log)
    elif not columns and len(constants) <= 3:
        columns = {name: offered[name] for name in constants if name in offered}
    if origins or (offered.keys() - own.keys() and (wanted or len(records) > 1)):
        reason = f"From {' and '.join(origins)}." if origins else "Nothing else tells files apart."
        log.choose("parameters", ",".join(columns) or "none", [*offered, "none"][:20], reason)
    for name, column in columns.items():
        if not np.isfinite(column).all():
            index = int(np.searchsorted(np.cumsum(blocks), np.isfinite(column).argmin(), "right"))
            raise records[index].error(
                f"It gives no {name}, as the others do. Rename it, or "
                "leave it out with the option `exclude`."
            )
    return columns, {name: value for name, value in constants.items() if name not in columns}


def _like(
    names: list[str], columns: Columns, offered: Columns, constants: dict[str, float], log: Log
) -> Columns:
    """The parameters of the data set that is being added to, which may have renamed them."""
    columns = {name: offered[name] for name in names if name in offered} | columns
    lacking = [name for name in names if name not in columns and name not in constants]
    spare = [name for name in columns if name not in names]
    spare = spare or [name for name in offered if name not in names]
    if lacking and len(lacking) == len(spare) and log.options.names is None:
        renamed = dict(zip(spare, lacking, strict=True))
        return {renamed.get(k, k): v for k, v in (columns | {k: offered[k] for k in spare}).items()}
    return columns


def _points(columns: Columns) -> int:
    return len(np.unique(np.column_stack(list(columns.values())), axis=0)) if columns else 1


def _merge_rounding(column: Array) -> None:
    """Make 0.3 and 0.30000000000000004 one value, in place."""
    values, index = np.unique(column, return_inverse=True)
    starts = np.r_[True, np.diff(values) > 1e-13 * np.abs(values).max()]
    column[:] = values[starts][np.cumsum(starts) - 1][index]


def _renamed(names: list[str], units: list[str], log: Log) -> list[Parameter]:
    for option, current in (("names", names), ("units", units)):
        given = getattr(log.options, option)
        if given is not None and len(given) != len(names):
            known = ", ".join(names) or "none"
            question = f"Give as many {option} as there are parameters ({known})."
            # One unit may be meant for all parameters, or for the first.
            fills = (given[0], "") if option == "units" and len(given) < len(names) else ()
            answers = [",".join([*given, *[fill] * (len(names) - len(given))]) for fill in fills]
            raise Question(question, option, answers)
        for index, text in enumerate(given or ()):
            current[index] = text if text or option == "units" else current[index]
    if len(set(names)) < len(names):
        raise Question("Two parameters have the same name.", "names")
    return [Parameter(name, unit) for name, unit in zip(names, units, strict=True)]
