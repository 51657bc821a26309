"""Write a recommender of each family, from a simulated log, to stored/recommender-N.

Once a format is released its folder must never change, since it stands for what users hold.
"""

import contextlib
import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from innsight import Recommender
from innsight.recommend.model_file import FORMAT
from innsight.recommend.settings import Family
from innsight.table.searches.simulate import SimulatedLog

FOLDER = Path(__file__).resolve().parent / f"recommender-{FORMAT}"
SMALL = {
    "hybrid": {"ranker": {"trees": 5, "windows": 1}},
    "forest": {"forest": {"trees": 2, "depth": 4}},
    "counts": {"boundary": "distance"},
}

shutil.rmtree(FOLDER, ignore_errors=True)
FOLDER.mkdir()
simulated = SimulatedLog(900, seed=9)
log = next(simulated.batches())
log["hotel_cluster"] %= 8
places = simulated.destination_table()
places = places[places["srch_destination_id"].isin(log["srch_destination_id"])]
searches, expected = log.tail(12), {}
searches.to_csv(FOLDER / "searches.csv", index=False)
with TemporaryDirectory() as elsewhere, contextlib.chdir(elsewhere):
    for family in get_args(Family):
        settings = {"model": family, "als": {"factors": 4}, **SMALL.get(family, {})}
        recommender = Recommender(data=log, destinations=places, **settings)
        shutil.copyfile(recommender.refit(), FOLDER / f"{family}.zip")
        expected[family] = [str(recommender.recommend(user)) for user in searches["user_id"][:3]]
(FOLDER / "expected.json").write_text(json.dumps(expected, indent=2) + "\n")
