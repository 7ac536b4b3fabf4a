"""The one seam that all shard work goes through: this process, local processes, or a Dask cluster."""

import gc
import logging
import math
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ByteSize, TypeAdapter, ValidationError
from rich.console import Console
from rich.progress import track

from corpus_assets.errors import CorpusError, Fault
from corpus_assets.store import database
from corpus_assets.store.folder import DataFolder

Result = TypeVar("Result")
MEGABYTE = 2**20
# Below this much input, starting processes takes longer than the work.
WORTH_A_POOL = 96 * MEGABYTE
_LEAST_SPLIT = 8 * MEGABYTE
_CONNECT_SECONDS = 10
# Python, the libraries and the shard in hand take the rest of a worker's memory.
_SHARE_FOR_DATA = 0.4
# By size. A pool outlives its job, as each step of a run is a job and a worker takes a second to start.
_pools: dict[int, ProcessPoolExecutor] = {}


@dataclass
class Job:
    """A data folder, and the workers and memory that a run may use on it."""

    folder: DataFolder
    workers: int
    memory: int  # bytes for each worker
    scheduler: str | None
    scratch: Path  # gone when the job ends
    _cleanup: ExitStack
    tasks_run: dict[str, int] = field(default_factory=dict)

    @property
    def budget(self) -> int:
        """The bytes of data that one task may hold."""
        return int(self.memory * _SHARE_FOR_DATA)

    def splits(self, size: int) -> int:
        """Into how many parts to hash `size` bytes, so that one can be sorted within the budget."""
        return max(math.ceil(4 * size / self.budget), min(self.workers, math.ceil(size / _LEAST_SPLIT)), 1)

    def map(
        self, label: str, function: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], *, size: int
    ) -> Iterator[Result]:
        """`function(*task)` for each task, in order. `size` is roughly the bytes that they read in all."""
        tasks = list(tasks)
        if not tasks:
            return iter(())
        self.tasks_run[label] = self.tasks_run.get(label, 0) + len(tasks)
        pool_pays = size >= WORTH_A_POOL or self.workers in _pools
        if self.scheduler or (self.workers > 1 and len(tasks) > 1 and pool_pays):
            results = self._spread(function, tasks)
        else:
            results = (function(*task) for task in tasks)
        console = Console(stderr=True)
        if not console.is_terminal:
            return results
        return iter(track(results, label, total=len(tasks), console=console, transient=True))

    def shuffle(
        self,
        label: str,
        scatter: Callable[..., Path],
        tasks: Sequence[tuple[Any, ...]],
        size: int,
        reduce: Callable[..., Result],
        *settings: object,
    ) -> Iterator[Result]:
        """A global step on about `size` bytes, split by hash so that no task holds more than its budget.

        `scatter(*task, splits, file)` runs for each task, then `reduce(files, split, *settings)` for each split.
        """
        if not tasks:
            return
        splits = self.splits(size)
        with self.folder.scratch() as scratch:
            numbered = [(*task, splits, scratch / str(number)) for number, task in enumerate(tasks)]
            files = list(self.map(label, scatter, numbered, size=size))
            yield from self.map(label, reduce, [(files, split, *settings) for split in range(splits)], size=size)

    def _spread(self, function: Callable[..., Result], tasks: list[tuple[Any, ...]]) -> Iterator[Result]:
        # A bounded window, so that finished results do not pile up behind a slow task.
        running: deque[Future[Result]] = deque()
        try:
            for task in tasks:
                running.append(self._executor.submit(_run_limited, self.budget, self.scratch, function, task))
                if len(running) > 8 * self.workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except BrokenExecutor as error:
            _pools.pop(self.workers, None)
            raise Fault(
                "A worker died, perhaps for lack of memory. Finished shards are kept, so run again to go on."
            ) from error
        finally:
            # After a failure, no task may go on writing once the job has let go of its locks.
            wait([future for future in running if not future.cancel()])

    @cached_property
    def _executor(self) -> Any:
        if self.scheduler:
            client = self._cleanup.enter_context(_dask_client(self.scheduler))
            self.workers = max(self.workers, sum(client.nthreads().values()))
            return client.get_executor(pure=False)
        if self.workers not in _pools:
            _pools[self.workers] = ProcessPoolExecutor(
                self.workers, multiprocessing.get_context("spawn"), _follow_parent
            )
        return _pools[self.workers]


@contextmanager
def start_job(
    folder: DataFolder, workers: int | None = None, memory: int | None = None, scheduler: str | None = None
) -> Iterator[Job]:
    """A job that `gc` waits for. By default it shares the cores with other jobs, and has 1 GiB for each."""
    if workers is not None and workers < 1:
        raise CorpusError(f"workers cannot be {workers}. It must be at least 1.")
    with ExitStack() as cleanup:
        cleanup.enter_context(folder.lock("store", shared=True))
        scratch = cleanup.enter_context(folder.scratch("job"))
        running = folder.sweep_scratch()
        workers = workers or max(1, usable_cores() // max(running, 1))
        job = Job(folder, workers, memory or 1024 * MEGABYTE, scheduler, scratch, cleanup)
        database.limit(memory=job.budget, spill=scratch)
        try:
            yield job
        finally:
            database.release()


def parse_memory(text: str | None) -> int | None:
    """Bytes from a size such as `4GB`."""
    if text is None:
        return None
    with suppress(ValidationError):
        if (size := TypeAdapter(ByteSize).validate_python(text)) >= 256 * 10**6:
            return int(size)
    raise CorpusError(f"The memory for each worker cannot be {text}. Give a size of 256MB or more, such as 4GB.")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_limited(budget: int, scratch: Path, function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    database.limit(memory=budget, spill=scratch)
    return function(*task)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(100_000)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("corpus_assets").setLevel(logging.INFO)
    parent = multiprocessing.parent_process()
    assert parent

    def end_with_parent() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise Fault('A scheduler needs the dask extra: pip install ".[dask]"') from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Fault(f"No Dask scheduler answers at {address}.") from error
