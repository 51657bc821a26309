"""The artifacts and the stage that describe a table."""

from innsight.base.artifacts import Artifact, Frame
from innsight.base.sections import Drawing
from innsight.base.stages import Stage
from innsight.explore.results import Exploration
from innsight.study import stages as study

EXPLORATION = Artifact("metrics/explore.json", Exploration)
TABLES = {
    name: Frame(f"metrics/explore_{name}.csv")
    for name in ("summary", "rates", "tests", "correlations")
}
FIGURES = {
    name: Artifact(f"metrics/explore_{name}.png", Drawing, logged=True)
    for name in ("profiles", "rates", "correlations")
}

explore = Stage(
    "innsight.explore.running:run_explore",
    "Describe the table in statistics and figures",
    settings=study.TABLE,
    inputs=[study.BOOKINGS],
    outputs=[EXPLORATION, *TABLES.values(), *FIGURES.values()],
    on_request=True,
    sections={100: "innsight.explore.running:explore_section"},
)
