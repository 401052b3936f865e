"""Reading files as more of a data set, with corrections that hold for the whole."""

from dataclasses import replace
from typing import Any

from phasescope.data import Dataset, Parameter
from phasescope.progress import Progress
from phasescope.readers import Question, Reading, ReadOptions, Series, extend, read


def read_more(
    series: Series, source: Any, options: ReadOptions, progress: Progress | None = None
) -> Reading:
    """The series with the shots of `source` joined to it. `origin` covers only the new shots.

    `name`, `units`, `lattice` and `periodic` describe the whole. So does `names`, unless it holds
    only the series' own names: then it says which of them the new files' parameters are.
    """
    earlier = series.data
    renames = not set(options.names or ()) <= set(earlier.names)
    of_new_files: dict[str, Any] = {"units": None, "names": None if renames else options.names}
    rearranges = options.lattice is not None or options.periodic is not None
    if rearranges and options.lattice is None and earlier.lattice.shape:
        of_new_files["lattice"] = "x".join(map(str, earlier.lattice.shape))
    if rearranges and options.periodic is None:
        of_new_files["periodic"] = earlier.lattice.periodic
    reading = read(source, options.model_copy(update=of_new_files), progress, series)
    more, choices = reading.data, reading.choices
    guessed = options.parameters is None and any(c.option == "parameters" for c in choices)
    if series.options.theta and guessed:
        raise Question(
            "The sweep's θ was typed, and may not be what these files give. Type theirs too, or "
            "take their own with the option `parameters`.",
            "theta",
        )
    if options.units:
        more = replace(more, parameters=tuple(map(Parameter, more.names)))
    joined = extend(earlier, more, reading.origin)
    if rearranges:
        joined = replace(joined, lattice=more.lattice)
    else:
        choices = tuple(c for c in choices if c.option not in ("lattice", "periodic"))
    parameters = _relabelled(joined, options.names if renames else None, options.units)
    new_name = {old: new.name for old, new in zip(joined.names, parameters, strict=True)}
    files = tuple(
        replace(file, theta={new_name.get(name, name): at for name, at in file.theta.items()})
        for file in reading.files
    )
    joined = replace(joined, name=options.name or earlier.name, parameters=parameters)
    return replace(reading, data=joined, choices=choices, files=files)


def _relabelled(
    data: Dataset, names: tuple[str, ...] | None, units: tuple[str, ...] | None
) -> tuple[Parameter, ...]:
    for option, given in (("names", names), ("units", units)):
        if given and len(given) != len(data.names):
            raise Question(f"The sweep needs {option} for ({', '.join(data.names)}).", option)
    names = names or tuple(data.names)
    if len(set(names) - {""}) < len(names):
        raise Question("Each parameter needs a name of its own.", "names")
    return tuple(map(Parameter, names, units or [p.unit for p in data.parameters]))
