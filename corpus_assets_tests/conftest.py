import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from corpus_assets.store import workers
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job
from corpus_assets_tests.commands import cli

# No deadline: the first example may compile a kernel.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def folder(tmp_path):
    return DataFolder.at(tmp_path / "data")


@pytest.fixture
def job(folder):
    with start_job(folder, workers=1) as job:
        yield job


@pytest.fixture(scope="session")
def real_data():
    if not (path := os.environ.get("CORPUS_ASSETS_TEST_DATA")):
        pytest.skip("CORPUS_ASSETS_TEST_DATA does not name a folder of real text")
    return Path(path).resolve()


@pytest.fixture(scope="session", autouse=True)
def no_inherited_homes():
    for name in ("DAGSTER_HOME", "CORPUS_ASSETS_DATA"):
        os.environ.pop(name, None)
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A folder with the demo as `baseline`, and as `strict` with more words asked for. Only read from it."""
    folder = DataFolder.at(tmp_path_factory.mktemp("demo"))
    cli(folder, "demo")
    cli(folder, "run", "--experiment", "strict", "--set", "filter.min_words=100")
    return folder


@pytest.fixture(autouse=True)
def no_inherited_workers():
    """A pool outlives its job, and would run the next test's tasks without that test's patches."""
    yield
    while workers._pools:
        workers._pools.popitem()[1].shutdown()
