import json
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import dagster as dg
import psutil
import pytest

from corpus_assets import CorpusError
from corpus_assets.defs.deployment import Deployment
from corpus_assets.defs.runner import dagster_home
from corpus_assets.experiments.housekeeping import collect_garbage
from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.record import Record
from corpus_assets.store.faults import faults_explained
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import (
    COMMAND,
    PROJECT,
    cli,
    outcome,
    pages,
    run_without_dagster,
    shell,
    sql,
    write_jsonl,
)
from corpus_assets_tests.servers import eventually

CHANGES = {"dedup": {"lines": True}, "mix": {"temperature": 2}}
# A run with small shards, which says when its imports are done so that a kill lands in the work itself.
RUN = f"""
import sys
from corpus_assets.ingest import shards
from corpus_assets.store import workers
from corpus_assets.store.folder import DataFolder
from corpus_assets_tests.commands import run_without_dagster
import corpus_assets.dedup.stage, corpus_assets.filtering.documents
shards.SHARD_ROWS, workers.WORTH_A_POOL = 150, 0
print(flush=True)
run_without_dagster(DataFolder.at(sys.argv[1]), {{"web/2": sys.argv[2]}}, {CHANGES}, workers=int(sys.argv[3]))
"""


@pytest.fixture(scope="module")
def setting(tmp_path_factory):
    """A folder with earlier results, a file to add to it, and what an unbroken run makes of that."""
    root = tmp_path_factory.mktemp("faults")
    earlier, _ = run_without_dagster(
        DataFolder.at(root / "start"), {"news/1": write_jsonl(root / "old.jsonl", pages(100))}
    )
    new = write_jsonl(root / "new.jsonl", pages(600, 50))
    with start(shutil.copytree(root / "start", root / "unbroken"), new) as process:
        began = time.monotonic()
    assert process.returncode == 0
    expected = outcome(Experiment.open(DataFolder.at(root / "unbroken"), "baseline"))
    return root / "start", new, outcome(earlier), expected, time.monotonic() - began


def start(root, new, workers=1):
    process = subprocess.Popen(
        [sys.executable, "-c", RUN, root, new, str(workers)],
        cwd=PROJECT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    process.stdout.readline()
    return process


def finished_files(folder):
    return {
        path: path.stat().st_ino
        for place in ("shards", "cache/signals", "cache/signatures")
        for path in folder.root.glob(f"{place}/[0-9a-f]*")
    }


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr("corpus_assets.ingest.shards.SHARD_ROWS", 150)


@pytest.mark.parametrize("moment", range(20))
def test_a_run_killed_at_any_moment_goes_on_to_the_same_output(setting, tmp_path, small_shards, moment):
    origin, new, earlier, expected, seconds = setting
    folder = DataFolder.at(shutil.copytree(origin, tmp_path / "data"))
    with start(folder.root, new) as process:
        time.sleep(seconds * (moment + random.Random(moment).random()) / 20)
        process.send_signal(signal.SIGINT if moment % 5 == 4 else signal.SIGKILL)
        process.communicate()
    assert outcome(Experiment.open(folder, "baseline")) in (earlier, expected)
    finished = finished_files(folder)
    assert outcome(run_without_dagster(folder, {"web/2": new}, CHANGES)[0]) == expected
    assert finished.items() <= finished_files(folder).items()
    collect_garbage(folder)
    assert not list(folder.root.rglob("*.unfinished")) and not list(folder.root.glob("scratch/*"))


def workers_of(process):
    return [child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())]


def test_a_dead_worker_is_reported_and_a_rerun_goes_on(setting, tmp_path, small_shards):
    origin, new, _, expected, _ = setting
    folder = DataFolder.at(shutil.copytree(origin, tmp_path / "data"))
    with start(folder.root, new, workers=2) as process:
        eventually(lambda: workers_of(process), "a worker")[0].kill()
        assert "A worker died" in process.communicate()[1]
    assert outcome(run_without_dagster(folder, {"web/2": new}, CHANGES)[0]) == expected


def test_workers_end_when_their_run_is_killed(setting, tmp_path):
    with start(tmp_path / "data", setting[1], workers=2) as process:
        workers = eventually(lambda: workers_of(process), "a worker")
        process.kill()

    def is_gone(worker):
        return not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE

    assert eventually(lambda: all(map(is_gone, workers)), "the workers to end", 60)


def test_a_full_disk_is_named_and_loses_nothing(setting, tmp_path):
    origin, new, earlier, expected, _ = setting
    folder = DataFolder.at(shutil.copytree(origin, tmp_path / "data"))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(CorpusError, match="disk is full"):
            run_without_dagster(folder, {"web/2": new}, CHANGES)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome(Experiment.open(folder, "baseline")) == earlier
    assert outcome(run_without_dagster(folder, {"web/2": new}, CHANGES)[0]) == expected


def damage(path, how):
    content = path.read_bytes()
    if how == "missing":
        path.unlink()
    else:
        path.write_bytes(content[:9000] if how == "cut" else content[:12_400] + bytes(b ^ 1 for b in content[12_400:]))


@pytest.mark.parametrize("how", ["missing", "cut", "garbled"])
@pytest.mark.parametrize("kind", ["signals", "edits", "verdicts", "signatures", "duplicates", "mix", "results"])
def test_a_missing_or_corrupt_derived_file_is_rebuilt(setting, tmp_path, kind, how):
    folder = DataFolder.at(shutil.copytree(setting[0], tmp_path / "data"))
    for path in (folder.cache / kind).iterdir():
        path.write_text("{") if kind == "results" and how != "missing" else damage(path, how)
    run_without_dagster(folder, changes={"filter": {"min_words": 31}}, experiment="other")
    try:
        sql(
            folder,
            "SELECT max(text), max(reasons) FROM mixed JOIN ledger USING (doc_key) JOIN signals USING (doc_key)",
        )
    except CorpusError as error:
        assert f"cache/{kind}/" in str(error) and "makes it again" in str(error)
    assert outcome(run_without_dagster(folder)[0]) == setting[2]


@pytest.mark.parametrize("how", ["missing", "garbled"])
def test_a_bad_raw_shard_is_named_and_read_again_from_its_input(setting, tmp_path, how):
    folder = DataFolder.at(shutil.copytree(setting[0], tmp_path / "data"))
    damage(shard := next((folder.root / "shards").iterdir()), how)
    with pytest.raises(CorpusError, match=shard.stem):
        run_without_dagster(folder, changes={"filter": {"min_line_words": 2}}, experiment="other")
    cli(folder, "run")
    assert outcome(Experiment.open(folder, "baseline")) == setting[2]


def test_two_runs_of_one_experiment_at_once_do_not_mix(setting, tmp_path):
    folder = DataFolder.at(shutil.copytree(setting[0], tmp_path / "data"))
    runs = [
        subprocess.Popen(
            [
                *COMMAND,
                "run",
                "--data",
                folder.root,
                "--set",
                f"filter.min_words={n}",
                "--set",
                f"mix.seed={n}",
            ],
            stdout=subprocess.PIPE,
        )
        for n in (100, 200)
    ]
    assert len({run.communicate()[0] for run in runs}) == 2 and [run.returncode for run in runs] == [0, 0]
    recipe = Record(folder, "baseline").recipe
    alone, _ = run_without_dagster(
        DataFolder.at(shutil.copytree(setting[0], tmp_path / "alone")), changes=recipe.model_dump()
    )
    assert recipe.mix.seed == recipe.filter.min_words and outcome(Experiment.open(folder, "baseline")) == outcome(alone)


def test_a_folder_of_a_newer_format_is_refused(setting, tmp_path):
    folder = DataFolder.at(shutil.copytree(setting[0], tmp_path / "data"))
    manifest = folder.batch_manifest("news", "1")
    manifest.write_text(json.dumps({"format": 2}))
    for command in ("run", "funnel", "gc"):
        result = shell(command, "--data", folder.root)
        assert result.returncode == 1 and "storage format 2" in result.stderr and "Traceback" not in result.stderr


def test_a_stored_folder_of_format_1_opens_whole_and_runs_on(tmp_path):
    """The archive holds demo text without its input files. It stands for users' folders, so never make it again."""
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = DataFolder.at(tmp_path / "data")
    for query, rows in json.loads((tmp_path / "expected.json").read_text()).items():
        assert sql(folder, query) == rows
    raw = sql(folder, "FROM raw ORDER BY doc_key")
    assert Record(folder, "baseline").recipe.filter.min_words == 40
    cli(folder, "report", tmp_path / "report.html")
    cli(folder, "run", "--set", "filter.min_line_words=2")
    assert sql(folder, "FROM raw ORDER BY doc_key") == raw


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_command_leaves_no_run_under_way(setting, tmp_path, stop):
    folder = DataFolder.at(shutil.copytree(setting[0], tmp_path / "data"))
    under_way = dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
    with dg.DagsterInstance.from_config(str(dagster_home(folder))) as instance:
        # The lock keeps the run inside its first step.
        with folder.lock("batch", "web", "default"):
            command = [*COMMAND, "run", f"web={setting[1]}", "--data", folder.root]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            eventually(lambda: list(folder.root.glob("scratch/job-*")), "the step")
            Deployment(folder).end_abandoned_runs(instance)
            assert instance.get_runs(under_way)
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1] and process.returncode != 0
        cli(folder, "run")
        assert not instance.get_runs(under_way)


def test_one_command_repairs_a_corrupt_file_that_only_the_metadata_reads(setting, tmp_path):
    folder = DataFolder.at(shutil.copytree(setting[0], tmp_path / "data"))
    damage(next((folder.cache / "verdicts").iterdir()), "cut")
    cli(folder, "run")
    assert outcome(Experiment.open(folder, "baseline")) == setting[2]


def test_a_low_limit_on_open_files_is_raised(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("corpus_assets.ingest.shards.SHARD_ROWS", 2)
    run_without_dagster(folder, {"web/1": write_jsonl(tmp_path / "web.jsonl", pages(40))})
    limit = (48, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    arguments = "sql", "FROM signals JOIN ledger USING (doc_key)", "--json", "--data", folder.root
    result = shell(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limit))
    assert len(json.loads(result.stdout)) == 40


def test_a_full_disk_that_the_run_history_meets_first_is_named_too(folder):
    with sqlite3.connect(":memory:") as history, pytest.raises(CorpusError, match="The disk is full"):
        history.execute("PRAGMA max_page_count = 1")
        with faults_explained(folder):
            history.execute("CREATE TABLE runs (id)")
