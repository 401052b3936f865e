"""The kinds of job. Each declares its fields, label, queue and checks, and what a link may see."""

from collections.abc import Callable
from typing import Annotated, Literal, get_args

from pydantic import Field, TypeAdapter

from phasescope import symbolic, systems
from phasescope.analysis.gauge import check_gauge
from phasescope.errors import PhasescopeError
from phasescope.observables import grammar
from phasescope.readers.options import ReadOptions
from phasescope.symbolic.settings import FitSettings
from phasescope.systems.settings import SimulateSettings
from phasescope.vae.plan import make_plan
from phasescope.vae.settings import TrainSettings
from phasescope_server.declaration import Named, OnDataset, OnRun, Records
from phasescope_server.facts import (
    CardsFacts,
    DatasetFacts,
    FormulaFacts,
    GaugeFacts,
    PcaFacts,
    PhasesFacts,
    RunFacts,
    SeedsFacts,
)
from phasescope_server.fields import Id, Index, Latent, Name, Points, Text
from phasescope_server.points import mask, masks


class MakesDataset(Named):
    label = "Data set"
    makes = "dataset"
    facts = DatasetFacts
    discloses = "averages"


class MakesFormula(OnDataset):
    label = "Formula"
    makes = "formula"
    facts = FormulaFacts
    discloses = "conclusions"
    usual_queue = "fit"


class Read(MakesDataset):
    """Read an upload into a draft data set, which is kept once it is confirmed."""

    kind: Literal["read"] = "read"
    upload: Id
    options: ReadOptions = ReadOptions()
    extends: Id | None = Field(None, description="A data set whose shots come first.")
    conventions: ReadOptions = Field(
        ReadOptions(), description="How the files of `extends` were read. The server fills it in."
    )
    keep: bool = Field(False, description="Confirm the draft as soon as it is read.")

    def check(self, records: Records) -> None:
        records.require_upload(self.upload)
        if self.extends:
            records.dataset(self.extends)


class Simulate(MakesDataset):
    """Make a data set of one of the papers' systems."""

    kind: Literal["simulate"] = "simulate"
    system: Name
    settings: SimulateSettings = SimulateSettings()

    def check(self, records: Records) -> None:
        systems.check(self.system, self.settings)


class Sample(MakesDataset, OnRun):
    """Make a data set of shots drawn from the decoder, at some points or at one z."""

    kind: Literal["sample"] = "sample"
    points: Points | None = None
    z: Latent | None = None
    shots: int = Field(200, ge=1, le=100_000)
    seed: Index = 0

    def check(self, records: Records) -> None:
        super().check(records)
        if self.points == [] and self.z is None:
            raise PhasescopeError("No point is selected. Select some on the map first.")
        records.run(self.run).check_sample(self.points, self.z, self.shots)


class RemoveGauge(MakesDataset, OnDataset):
    """Make a data set with the gauge taken out."""

    kind: Literal["ungauge"] = "ungauge"
    gauge: Id

    def check(self, records: Records) -> None:
        records.require_part(self.dataset, self.gauge, "gauge")


class Look(OnDataset):
    """The maps that need no training."""

    label = "First look"
    follows = "dataset"
    discloses = "averages"

    kind: Literal["look"] = "look"


class FindPhases(OnDataset):
    """The phase diagram, which needs no training."""

    label = "Phase diagram"
    follows = "dataset"
    facts = PhasesFacts
    discloses = "averages"

    kind: Literal["phases"] = "phases"


class Train(OnDataset):
    """Train a VAE. The job is the run."""

    label = "Run"
    makes = "run"
    usual_queue = "train"
    facts = RunFacts
    discloses = "conclusions"

    kind: Literal["train"] = "train"
    settings: TrainSettings = TrainSettings()

    def check(self, records: Records) -> None:
        make_plan(records.dataset(self.dataset), self.settings)


class Cards(OnRun):
    """A card for each regime."""

    label = "Regime cards"
    follows = "run"
    facts = CardsFacts
    discloses = "averages"

    kind: Literal["cards"] = "cards"


class Seeds(OnRun):
    """Retrain on other seeds, to see which boundaries persist."""

    label = "Other seeds"
    usual_queue = "train"
    facts = SeedsFacts
    discloses = "conclusions"

    kind: Literal["seeds"] = "seeds"
    count: int = Field(3, ge=1, le=20)


class Check(OnRun):
    """Observables of generated shots beside those of the data."""

    label = "Model check"
    discloses = "averages"

    kind: Literal["check"] = "check"
    observables: list[Text] | None = Field(
        None, max_length=20, description="Typed as for a `measure` job."
    )

    def check(self, records: Records) -> None:
        super().check(records)
        for observable in self.observables or ():
            grammar.parse(observable, records.dataset(self.dataset))


class Fit(MakesFormula):
    """Find a region's classifier and order parameter. The settings choose how f is searched."""

    kind: Literal["fit"] = "fit"
    inside: Points
    outside: Points | None = Field(None, description="By default, every other point.")
    run: Id | None = None
    settings: FitSettings = FitSettings()

    @property
    def queue(self) -> str:
        return "search" if self.settings.genetic else self.usual_queue

    def check(self, records: Records) -> None:
        data, run = records.dataset(self.dataset), None
        if self.run:
            records.require_part(self.dataset, self.run, "train")
            run = records.run(self.run)
        symbolic.check(data, *masks(data, self.inside, self.outside), self.settings, run)


class Edit(MakesFormula):
    """Map a typed formula, which may use earlier ones by the names given here."""

    kind: Literal["edit"] = "edit"
    text: Text
    formulas: dict[Name, Id] = Field({}, max_length=20)
    inside: Points | None = Field(None, description="A region to score it on.")
    outside: Points | None = None

    def check(self, records: Records) -> None:
        from phasescope.symbolic.api import typed
        from phasescope.symbolic.contrast import Contrast

        data = records.dataset(self.dataset)
        typed(self.text, data, {name: records.formula(job) for name, job in self.formulas.items()})
        if self.inside:
            Contrast.of(data, *masks(data, self.inside, self.outside))


class Apply(MakesFormula):
    """Map a formula that was found on another data set."""

    kind: Literal["apply"] = "apply"
    formula: Id

    def check(self, records: Records) -> None:
        records.formula(self.formula).matched(records.dataset(self.dataset))


class Pca(OnDataset):
    label = "PCA"
    facts = PcaFacts
    discloses = "averages"

    kind: Literal["pca"] = "pca"
    part: Literal["both", "cos", "sin"] = "both"
    components: int = Field(10, ge=1, le=50)


class FindGauge(OnDataset):
    label = "Gauge"
    facts = GaugeFacts
    discloses = "averages"

    kind: Literal["gauge"] = "gauge"

    def check(self, records: Records) -> None:
        check_gauge(records.dataset(self.dataset))


class Measure(OnDataset):
    """Map a typed observable, such as `S_s(pi,pi)` or, of shadows, `-1.5*Z0 X1 Z2 + X3`."""

    label = "Observables"
    usual_queue = "fit"
    discloses = "averages"

    kind: Literal["measure"] = "measure"
    observable: Text
    method: Literal["mean", "median"] = "mean"

    def check(self, records: Records) -> None:
        grammar.parse(self.observable, records.dataset(self.dataset))


class Bubbles(OnDataset):
    """Fits to the distribution of aligned runs of spins, which is plotted for some points."""

    label = "Bubbles"
    discloses = "averages"

    kind: Literal["bubbles"] = "bubbles"
    points: Points = Field([])
    basis: Literal["X", "Y", "Z"] | None = None

    def check(self, records: Records) -> None:
        mask(records.dataset(self.dataset), self.points)


Order = Annotated[
    Read
    | Simulate
    | Sample
    | RemoveGauge
    | Look
    | FindPhases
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

parse: Callable[[object], Order] = TypeAdapter(Order).validate_python

KINDS: dict[str, type[Named]] = {
    order.model_fields["kind"].default: order for order in get_args(get_args(Order)[0])
}
MAKE_DATASETS = tuple(kind for kind, order in KINDS.items() if order.makes == "dataset")
FOLLOW_RUNS = tuple(kind for kind, order in KINDS.items() if order.follows == "run")
MAKE_FORMULAS = tuple(kind for kind, order in KINDS.items() if order.makes == "formula")
