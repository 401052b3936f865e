"""What can be asked of a worker: one model for each kind of job."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from phasescope.readers.options import ReadOptions
from phasescope.symbolic.settings import FitSettings
from phasescope.systems.settings import SimulateSettings
from phasescope.vae.settings import TrainSettings

LONGEST_NAME = 200

# PostgreSQL cannot store NUL.
Name = Annotated[str, StringConstraints(max_length=LONGEST_NAME, pattern=r"^[^\x00]*$")]
Text = Annotated[str, StringConstraints(max_length=32_768, pattern=r"^[^\x00]*$")]
Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{16}$")]
Index = Annotated[int, Field(ge=0, lt=2**31)]
Points = Annotated[list[Index], Field(description="Indices into the data set's θ points.")]
Latent = Annotated[list[Annotated[float, Field(ge=-100, le=100)]], Field(max_length=16)]


QUEUES = ("train", "search", "fit", "data")
MAKE_DATASETS = ("read", "simulate", "sample", "ungauge")
MAKE_FORMULAS = ("fit", "edit", "apply")


class Input(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Named(Input):
    name: Name = ""


class OnDataset(Named):
    dataset: Id


class OnRun(OnDataset):
    run: Id


class Read(Named):
    """Read an upload into a draft data set, which is kept once it is confirmed."""

    kind: Literal["read"] = "read"
    upload: Id
    options: ReadOptions = ReadOptions()
    extends: Id | None = Field(None, description="A data set whose shots come first.")
    conventions: ReadOptions = Field(
        ReadOptions(), description="How the files of `extends` were read. The server fills it in."
    )
    keep: bool = Field(False, description="Confirm the draft as soon as it is read.")


class Simulate(Named):
    """Make a data set of one of the papers' systems."""

    kind: Literal["simulate"] = "simulate"
    system: Name
    settings: SimulateSettings = SimulateSettings()


class Sample(OnRun):
    """Make a data set of shots drawn from the decoder, at some points or at one z."""

    kind: Literal["sample"] = "sample"
    points: Points | None = None
    z: Latent | None = None
    shots: int = Field(200, ge=1, le=100_000)
    seed: Index = 0


class RemoveGauge(OnDataset):
    """Make a data set with the gauge taken out."""

    kind: Literal["ungauge"] = "ungauge"
    gauge: Id


class Look(OnDataset):
    """The maps that need no training. Started for every new data set."""

    kind: Literal["look"] = "look"


class Train(OnDataset):
    """Train a VAE. The job is the run."""

    kind: Literal["train"] = "train"
    settings: TrainSettings = TrainSettings()


class Cards(OnRun):
    """A card for each suggested regime. Started for every finished run."""

    kind: Literal["cards"] = "cards"


class Seeds(OnRun):
    """Retrain on other seeds, to see which boundaries persist."""

    kind: Literal["seeds"] = "seeds"
    count: int = Field(3, ge=1, le=20)


class Check(OnRun):
    """Observables of generated shots beside those of the data."""

    kind: Literal["check"] = "check"
    observables: list[Text] | None = Field(
        None, max_length=20, description="Sums of Pauli strings."
    )


class Fit(OnDataset):
    """Find a formula for a region. The settings choose the objective, the terms and PySR."""

    kind: Literal["fit"] = "fit"
    inside: Points
    outside: Points | None = Field(None, description="By default, every other point.")
    run: Id | None = None
    settings: FitSettings = FitSettings()


class Edit(OnDataset):
    """Map a typed formula, which may use earlier ones by the names given here."""

    kind: Literal["edit"] = "edit"
    text: Text
    formulas: dict[Name, Id] = Field({}, max_length=20)
    inside: Points | None = Field(None, description="A region to score it on.")
    outside: Points | None = None


class Apply(OnDataset):
    """Map a formula that was found on another data set."""

    kind: Literal["apply"] = "apply"
    formula: Id


class Pca(OnDataset):
    kind: Literal["pca"] = "pca"
    part: Literal["both", "cos", "sin"] = "both"
    components: int = Field(10, ge=1, le=50)


class FindGauge(OnDataset):
    kind: Literal["gauge"] = "gauge"


class Measure(OnDataset):
    """Map a sum of Pauli strings, such as `-1.5*Z0 X1 Z2 + X3`, from shadows."""

    kind: Literal["measure"] = "measure"
    observable: Text
    method: Literal["mean", "median"] = "mean"


class Bubbles(OnDataset):
    """Fits to the distribution of aligned runs of spins, which is plotted for some points."""

    kind: Literal["bubbles"] = "bubbles"
    points: Points = []
    basis: Literal["X", "Y", "Z"] | None = None


Order = Annotated[
    Read
    | Simulate
    | Sample
    | RemoveGauge
    | Look
    | Train
    | Cards
    | Seeds
    | Check
    | Fit
    | Edit
    | Apply
    | Pca
    | FindGauge
    | Measure
    | Bubbles,
    Field(discriminator="kind"),
]


def queue_of(order: Order) -> str:
    """Long work has queues of its own, so that a quick fit never waits behind it."""
    if isinstance(order, Train | Seeds):
        return "train"
    if isinstance(order, Fit) and order.settings.genetic:
        return "search"
    return "fit" if isinstance(order, Fit | Edit | Apply | Measure) else "data"
