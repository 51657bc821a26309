"""The typed settings of a recommender. Importing this module does not import pandas."""

from typing import Literal

from pydantic import Field

from innsight.table.description import Strict

TOP = 5  # clusters in a recommendation

Family = Literal[
    "hybrid", "popular", "destination", "counts", "als", "als_destinations", "logistic", "forest"
]
Boundary = Literal["search", "in_view", "distance"]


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
