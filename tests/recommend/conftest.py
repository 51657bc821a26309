import pytest

from innsight.entry.recommend import configured
from innsight.table.searches.events import destination_features, events
from innsight.table.searches.simulate import SimulatedLog


@pytest.fixture(scope="session")
def expedia():
    return configured({}).dataset


@pytest.fixture(scope="session")
def log(expedia):
    """Simulated events, and their destinations' features."""
    simulated = SimulatedLog(9000, seed=1)
    features = destination_features(simulated.destination_table(), expedia, "features")
    return events(simulated.batches(), expedia, "log"), features
