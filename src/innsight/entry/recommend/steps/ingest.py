"""Read or simulate the log and the destinations' features."""

import pandas as pd

from innsight.entry.recommend import paths
from innsight.entry.recommend.config import RecommendConfig
from innsight.entry.results import Results
from innsight.entry.source import given
from innsight.table.read import read_table
from innsight.table.searches.events import destination_features, events
from innsight.table.searches.scan import batches
from innsight.table.searches.simulate import SimulatedLog


def run(config: RecommendConfig, results: Results) -> None:
    description, features = config.dataset, pd.DataFrame()
    if config.simulate:
        log = SimulatedLog(config.simulate.rows, config.simulate.seed)
        rows, source = log.batches(), "the simulated log"
        features = destination_features(log.destination_table(), description, source)
    else:
        path = given("data", str(config.data))
        rows, source = batches(path, description.read), str(path)
    if config.destinations:
        path = given("destinations", config.destinations)
        features = destination_features(read_table(path, description.read), description, str(path))
    results[paths.EVENTS] = events(rows, description, source)
    results[paths.DESTINATIONS] = features
