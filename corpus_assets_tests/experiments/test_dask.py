import threading
from contextlib import ExitStack

import pytest

from corpus_assets import CorpusError
from corpus_assets.store import workers
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import cli, outcome, pages, run_without_dagster, write_jsonl
from corpus_assets_tests.servers import eventually, free_port, is_listening, running

distributed = pytest.importorskip("distributed")
CHANGES = {"dedup": {"lines": True, "substring_length": 12}, "mix": {"temperature": 2}}
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(running("distributed.cli.dask_scheduler", *LOOPBACK, "--port", port, cwd=tmp_path))
        eventually(lambda: is_listening(port), "the scheduler")
        worker = ["distributed.cli.dask_worker", address, *LOOPBACK, "--nthreads", 1, "--no-nanny"]
        processes = [stack.enter_context(running(*worker, cwd=tmp_path)) for _ in range(2)]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, client, processes


def test_a_cluster_gives_the_local_result_even_if_a_worker_is_killed(cluster, tmp_path, monkeypatch):
    address, client, processes = cluster
    paths = {f"web/{n}": write_jsonl(tmp_path / f"{n}.jsonl", pages(150, 100 * n)) for n in range(8)}
    local, _ = run_without_dagster(DataFolder.at(tmp_path / "local"), paths, CHANGES)
    monkeypatch.setattr(workers, "_LEAST_SPLIT", 1)

    whole, _ = run_without_dagster(DataFolder.at(tmp_path / "whole"), paths, CHANGES, scheduler=address)
    assert outcome(whole) == outcome(local)
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    cli(whole.folder, "export", tmp_path / "there", "--scheduler", address, "--format", "jsonl")
    cli(local.folder, "export", tmp_path / "here", "--format", "jsonl")
    assert len({(tmp_path / side / "part-00000.jsonl").read_bytes() for side in ("here", "there")}) == 1

    folder = DataFolder.at(tmp_path / "broken")

    def kill_midway():
        eventually(lambda: list(folder.cache.glob("signals/*.duckdb")), "the filter to start")
        processes[0].kill()

    (killer := threading.Thread(target=kill_midway)).start()
    broken, _ = run_without_dagster(folder, paths, CHANGES, scheduler=address)
    killer.join()
    assert len(client.nthreads()) == 1 and outcome(broken) == outcome(local)


def test_a_scheduler_that_does_not_answer_is_named(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.5)
    address = f"tcp://127.0.0.1:{free_port()}"
    with pytest.raises(CorpusError, match=address):
        cli(folder, "run", write_jsonl(tmp_path / "web.jsonl", pages(3)), "--scheduler", address)
