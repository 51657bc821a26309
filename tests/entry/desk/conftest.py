import pytest

from innsight.entry.config import configured
from innsight.entry.pipeline import STUDY, run_steps
from innsight.entry.results import Results


@pytest.fixture(scope="session")
def studied(export, tmp_path_factory):
    """Run steps on the simulated export as if it were a hotel's, and return their folder."""

    def run(*further, **words):
        folder, results = tmp_path_factory.mktemp("study"), Results()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            words = {"dataset": "portugal", "data": str(export)} | words
            config = configured({key: word for key, word in words.items() if word})
        run_steps((*STUDY, *further), config, results, quiet=True)
        results.save(folder)
        return folder

    return run


@pytest.fixture(scope="session")
def study(studied):
    return studied("refit", "blind", "groups")


@pytest.fixture(scope="session")
def new(simulation, description):
    """The simulated bookings as they were made: no outcome and no late column."""
    early = [name for name, column in description.columns.items() if column.timing == "booking"]
    return simulation.table[early]
