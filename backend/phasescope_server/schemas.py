"""What the API takes and gives, apart from orders for jobs. NaN travels as null."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from phasescope.arrays import Array
from phasescope_server.fields import Id, Index, Input, Latent, Name, Points, Text

M = TypeVar("M", bound=BaseModel)
Numbers = list[float | None]
State = Literal["queued", "running", "done", "failed", "cancelled"]
Trimmed = Annotated[Name, StringConstraints(strip_whitespace=True)]
Scale = Literal["signed", "magnitude", "category"]


class Question(BaseModel):
    """A read option that the files leave open."""

    option: str
    alternatives: list[Any]
    text: str = Field("", description="What is asked, without the advice to set the option.")


class Problem(BaseModel):
    """The body of every error, and the reason why a job failed."""

    detail: str
    question: Question | None = None
    file: str | None = Field(None, description="The uploaded file that could not be read.")


class MapInfo(BaseModel):
    key: str
    title: str
    about: str
    scale: Scale


class Map(MapInfo):
    """One number for each θ point, in the order of `Dataset.theta`."""

    values: Numbers
    errors: Numbers | None = None


class Picture(BaseModel):
    """One number for each site, in the order of `Dataset.positions`."""

    title: str
    values: Numbers
    errors: Numbers | None = None
    scale: Literal["signed", "magnitude", "angle"] = "magnitude"
    labels: list[str] | None = Field(None, description="The basis of each Pauli outcome.")

    @classmethod
    def of(cls, title: str, values: Array, errors: Array | None = None, **fields: Any) -> Self:
        return cls(
            title=title,
            values=values.ravel().tolist(),
            errors=None if errors is None else errors.ravel().tolist(),
            **{"scale": "signed" if (values < 0).any() else "magnitude"} | fields,
        )


class Series(BaseModel):
    name: str = ""
    style: Literal["markers", "line", "bars"]
    x: Numbers
    y: Numbers
    errors: Numbers | None = None
    points: list[int] | None = Field(None, description="Each marker's θ point, if it is a shot.")


class Plot(BaseModel):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    log: bool = Field(False, description="Whether both axes are logarithmic.")


class Result(BaseModel):
    """What a finished job shows besides its maps."""

    facts: dict[str, Any] = Field(
        {}, description="A formula's `formula.json`, a run's `history`, the `cards` of a run."
    )
    pictures: list[Picture] = []
    plots: list[Plot] = []


class Job(BaseModel):
    """A piece of work and its result. A data set, a run or a formula has the id of its job."""

    id: str
    kind: str
    dataset: str = Field(description="The data set that it works on or, if it makes one, `id`.")
    run: str | None
    name: str
    notes: str
    author: str
    state: State
    draft: bool = Field(description="A data set that is not confirmed yet.")
    fraction: float
    message: str
    seconds_left: float | None
    attempts: int
    error: Problem | None
    created: datetime
    ended: datetime | None
    summary: dict[str, Any] = Field(description="A few facts for lists; empty until it is done.")
    maps: list[MapInfo]
    thumbnail: list[Numbers] | None = Field(description="Its first map, coarsely; y runs upwards.")

    def brief(self, model: type[M]) -> M:
        """The `summary` of a finished job, as its kind's model in `briefs`."""
        return model.model_validate(self.summary)


class JobDetail(Job):
    order: dict[str, Any]


class Live(BaseModel):
    """What a training has reported so far."""

    history: dict[str, Any] = {}
    latents: list[Numbers] = []


class Labels(Input):
    name: Trimmed | None = None
    notes: Text | None = None
    phases: dict[int, Trimmed] | None = Field(
        None, description="Of a phase diagram, names by number. An empty one restores the derived."
    )


class Removal(BaseModel):
    """What goes with a job when it is deleted."""

    jobs: dict[str, int] = Field(description="Counts by kind, itself included.")
    selections: int
    shares: int
    bytes: int


class Upload(BaseModel):
    id: str
    files: list[str]
    kept: list[str] = Field([], description="The data sets that were kept from these files.")


class Replacement(Input):
    file: Text = Field(description="One of the upload's `files`.")
    by: Id = Field(description="Another upload, of one file. It is used up.")


class Axis(BaseModel):
    name: str
    unit: str
    label: str


class ChannelInfo(BaseModel):
    name: str
    kind: Literal["levels", "real", "angle", "pauli"]
    coding: list[float]


class Dataset(BaseModel):
    """Where a data set's points and sites lie. It never changes."""

    id: str
    parameters: list[Axis]
    theta: list[list[float]] = Field(description="One list of all points for each parameter.")
    grid: bool
    shots: list[int]
    positions: list[list[float]] = Field(description="Two or three coordinates of each site.")
    shape: list[int] | None
    periodic: bool
    channels: list[ChannelInfo]
    simulated: bool
    correlation: str = Field(description="How far consecutive shots are correlated, in a sentence.")
    dropped: dict[str, int]
    constants: dict[str, float] = Field(description="Settings that are the same for every shot.")
    notes: list[str]
    checksum: str


class StructureFactor(BaseModel):
    qx: list[float]
    qy: list[float]
    qz: float | None = Field(None, description="Of a 3D lattice, the plane of the highest peak.")
    values: list[Numbers]
    errors: list[Numbers]


class Where(Input):
    points: Points | None = Field(None, min_length=1, description="By default, every point.")


class Probe(Where):
    """Where to ask the decoder: over points, or at one value of each active latent."""

    z: Latent | None = None
    fix: tuple[Index, Index] | None = Field(None, description="A site and the level it is held at.")


class Plan(BaseModel):
    settings: dict[str, Any] = Field(description="With every default filled in.")
    seconds: float
    warning: str | None


class System(BaseModel):
    name: str
    title: str
    description: str


class Region(Input):
    name: Name
    inside: Points
    outside: Points | None = None


class Selection(Region):
    id: str
    dataset: str


class NewShare(Input):
    dataset: Id
    jobs: list[Id] = Field([], max_length=100, description="All that the link may read.")
    selections: list[Id] = Field([], max_length=100, description="Copied as they are now.")
    name: Name = ""
    view: Text = Field("", description="The dashboard's query string.")
    shots: bool = Field(False, description="Whether raw shots go with it.")
    days: float | None = Field(None, gt=0, le=36_500, description="Until it expires.")


class Share(BaseModel):
    id: str
    dataset: str
    jobs: list[str]
    name: str
    view: str
    shots: bool
    maker: str = Field(description="The member who made it, or `owner`. Its holder is not told.")
    created: datetime
    expires: datetime | None
    path: str = Field(description="The link, from the host's root.")


class Visitor(BaseModel):
    role: Literal["owner", "member", "link"]
    name: str
    base: str = Field(description="What precedes every path for this visitor; no final slash.")
    share: Share | None = None


class NewMember(Input):
    name: Name


class Member(BaseModel):
    id: str
    name: str
    created: datetime


class MemberKey(Member):
    key: str = Field(description="Shown only once.")


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    version: str
    database: bool
    broker: bool
    workers: dict[str, int] = Field(description="Living workers of each queue.")
