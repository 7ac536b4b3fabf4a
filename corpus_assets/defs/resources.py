"""The machine that a run may use."""

from contextlib import AbstractContextManager

import dagster as dg
from pydantic import Field

from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import Job, parse_memory, start_job


class Compute(dg.ConfigurableResource):
    """Workers and memory. They change how long a run takes, and never its result."""

    workers: int | None = Field(None, description="Processes. Default: the cores, shared among running jobs.")
    memory: str | None = Field(None, description="For each worker, such as 4GB. Default: 1GiB.")
    scheduler: str | None = Field(None, description="A Dask scheduler's address. Its workers need the data folder.")

    def job(self, folder: DataFolder) -> AbstractContextManager[Job]:
        return start_job(folder, self.workers, parse_memory(self.memory), self.scheduler)
