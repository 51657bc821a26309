"""The typed settings of a recommender. Importing this module does not import pandas."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import Field, InstanceOf, PlainSerializer

from innsight.base.results import FORMAT, Provenance
from innsight.base.settings import Settings, Strict, fingerprint, flattened
from innsight.table.description import Simulate
from innsight.table.searches.description import LogDescription
from innsight.table.source import InMemory

TOP = 5  # clusters in a recommendation

Family = Literal[
    "hybrid", "popular", "destination", "counts", "als", "als_destinations", "logistic", "forest"
]
Boundary = Literal["search", "in_view", "distance"]
Source = Annotated[str | InstanceOf[InMemory], PlainSerializer(str)]  # a path or a DataFrame
# The recommenders that read each group of settings.
READERS = {
    "smoothing": ("hybrid", "counts"),
    "als": ("hybrid", "als", "als_destinations"),
    "logistic": ("hybrid", "logistic"),
    "forest": ("forest",),
    "ranker": ("hybrid",),
}
ADVISING = ("smoothing", "als")  # read for the reasons and the destinations, whatever the model
READ_LATER = (*ADVISING, "forest")  # or by the ablation


class Preparing(Strict):
    click: float = Field(default=0.1, gt=0, le=1)  # its relevance, where a booking's is 1
    components: int = Field(default=5, ge=1, le=20)


class Smoothing(Strict):
    """How many bookings' worth of weight the wider estimate has against a narrower count."""

    place: float = Field(default=10, gt=0)
    destination: float = Field(default=5, gt=0)


class Als(Strict):
    factors: int = Field(default=32, ge=1, le=256)
    iterations: int = Field(default=8, ge=1)
    regularization: float = Field(default=50, gt=0)
    confidence: float = Field(default=20, gt=0)


class Logistic(Strict):
    passes: int = Field(default=4, ge=1)
    rate: float = Field(default=0.1, gt=0)
    rows: int = Field(default=1_000_000, ge=100)
    oversample: bool = False


class Forest(Strict):
    trees: int = Field(default=70, ge=1)
    depth: int | None = Field(default=10, ge=1)
    rows: int = Field(default=300_000, ge=100)
    oversample: bool = False


class Ranker(Strict):
    candidates: int = Field(default=30, ge=TOP, le=200)
    bookings: int = Field(default=60_000, ge=100, le=500_000)
    windows: int = Field(default=6, ge=1, le=24)
    trees: int = Field(default=160, ge=1)
    leaves: int = Field(default=12, ge=2, le=1024)
    rate: float = Field(default=0.1, gt=0, le=1)


class Models(Strict):
    """The settings of every family. The hybrid uses all but `forest`."""

    smoothing: Smoothing = Smoothing()
    als: Als = Als()
    logistic: Logistic = Logistic()
    forest: Forest = Forest()
    ranker: Ranker = Ranker()
    seed: int = Field(default=0, ge=0, lt=2**31)


FITTING = ("model", *Models.model_fields)
PREPARING = ("digest", "dataset", "boundary", "preparing")


class RecommendConfig(Models, Settings):
    dataset: LogDescription
    data: Source | None
    destinations: Source | None
    simulate: Simulate | None  # None where there is a file
    digest: str  # of the log and the destinations' features
    cutoff: date | None
    test_share: float = Field(gt=0, lt=1)
    model: Family
    boundary: Boundary
    preparing: Preparing

    def idle(self, main_only: bool = False) -> dict[str, str]:
        idle = {
            group: f"only model={' or '.join(models)} reads it"
            for group, models in READERS.items()
            if self.model not in models and (main_only or group not in READ_LATER)
        }
        if self.cutoff:
            idle["test_share"] = "cutoff decides the test rows"
        if self.data:
            idle["simulate"] = "the log is read from a file"
        return idle

    def made_from(self, *keys: str) -> dict[str, Any]:
        """Return those of these settings that a model's answers depend on, by their dotted keys."""
        values = self.values(*keys)
        if "dataset" in values:  # less its defaults, of which a later release may have more
            described = self.dataset.model_dump(mode="json", exclude_defaults=True)
            values["dataset"] = fingerprint([described, list(self.dataset.columns)])
        for group, readers in READERS.items():
            if group in values and group not in ADVISING and self.model not in readers:
                del values[group]
        return dict(sorted(flattened(values)))

    def provenance(self) -> Provenance:
        simulated = self.simulate is not None
        name = "simulated searches" if simulated else self.dataset.name
        return Provenance(format=FORMAT, dataset=name, simulated=simulated, digest=self.digest)
