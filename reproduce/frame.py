"""What every part shares: cached data and runs, and its block of docs/papers.md."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from PIL import Image

import phasescope as ps
from phasescope.arrays import Array
from phasescope.data import Dataset, Layer
from phasescope.data.layer import read_layers, record_layers
from phasescope.folders import read_record, whole_folder, write_record
from phasescope.stats.means import point_means
from phasescope.systems import Simulation, simulation

if TYPE_CHECKING:
    from phasescope.vae.run import Run

ROOT = Path(__file__).parent.parent
CACHE = ROOT / "out" / "reproduce"
DOCS = ROOT / "docs"

_STYLE: Any = {"font.size": 8, "axes.titlesize": 8, "legend.frameon": False, "lines.linewidth": 1}


def cached(name: str, settings: Mapping[str, Any]) -> Path:
    """Where the result of these settings is kept. Deleting `CACHE` starts afresh."""
    key = hashlib.sha256(repr(sorted(settings.items())).encode()).hexdigest()[:12]
    return CACHE / f"{name}-{key}"


def simulated(system: str, **fields: Any) -> Simulation:
    folder = cached(system, fields)
    if not folder.exists():
        result = simulation(system, **fields)
        layers, arrays = record_layers(result.layers)
        arrays |= {} if result.gauge is None else {"gauge": result.gauge}
        with whole_folder(folder) as scratch:
            result.data.store(scratch / "data")
            write_record(scratch, {"layers": layers}, arrays)
    facts, arrays = read_record(folder)
    return Simulation(
        Dataset.open(folder / "data"), read_layers(facts["layers"], arrays), arrays.get("gauge")
    )


def trained(data: Dataset, **fields: Any) -> "Run":
    folder = cached("run", {"data": data.fingerprint, **fields})
    if not folder.exists():
        ps.train(data, **fields).store(folder)
    return ps.Run.open(folder, data)


def means(data: Dataset, observable: Callable[[Array], Array]) -> Array:
    """(columns, points) means of what `observable` gives for rows, as (rows, columns)."""
    return point_means(data, observable).mean.T


def explained(run: "Run", values: Array) -> float:
    """Cross-validated R² of a cubic regression from a run's latent maps to `values`."""
    from sklearn.linear_model import RidgeCV
    from sklearn.model_selection import KFold, cross_val_score
    from sklearn.preprocessing import PolynomialFeatures

    terms, folds = (
        PolynomialFeatures(3).fit_transform(run.latents),
        KFold(5, shuffle=True, random_state=0),
    )
    return float(cross_val_score(RidgeCV(), terms, values, cv=folds).mean())


def layer(layers: Iterable[Layer], key: str) -> Layer:
    return next(found for found in layers if found.key == key)


@dataclass
class Page:
    """Collects what stands between `<!-- name -->` and `<!-- /name -->` in docs/papers.md."""

    name: str
    blocks: list[str] = field(default_factory=list)

    def say(self, text: str) -> None:
        print(text, end="\n\n")
        self.blocks.append(text)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [header, ["---"] * len(header), *rows]
        cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
        self.say("\n".join(f"| {' | '.join(line)} |" for line in cells))

    @contextmanager
    def figure(self, name: str, rows: int, columns: int, about: str = "") -> Iterator[Any]:
        """Yield a flat array of axes, and save them as docs/images/papers/NAME.png."""
        path = DOCS / "images" / "papers" / f"{name}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        with rc_context(_STYLE):
            figure = Figure(figsize=(2.5 * columns, 2.1 * rows), layout="constrained")
            yield figure.subplots(rows, columns, squeeze=False).ravel()
            figure.savefig(path, dpi=110)
        # A palette makes the file a quarter of the size.
        Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(
            path
        )
        self.say(f"![{about or name}]({path.relative_to(DOCS).as_posix()})")

    def write(self) -> None:
        path, (start, end) = DOCS / "papers.md", (f"<!-- {s}{self.name} -->" for s in ("", "/"))
        block = "\n\n".join([start, *self.blocks, end])
        text = path.read_text(encoding="utf-8")
        text, found = re.subn(f"{start}.*?{end}", lambda _: block, text, flags=re.S)
        path.write_text(text if found else f"{text}\n{block}\n", encoding="utf-8")
