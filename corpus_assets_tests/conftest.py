import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job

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
