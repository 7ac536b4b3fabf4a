import threading

import pytest

from corpus_assets import CorpusError
from corpus_assets.experiments.housekeeping import collect_garbage
from corpus_assets.experiments.published import Experiment
from corpus_assets.experiments.record import Record, experiment_names
from corpus_assets.store.workers import start_job
from corpus_assets_tests.commands import cli, outcome, pages, run_without_dagster, write_jsonl


@pytest.fixture
def inputs(folder, tmp_path):
    paths = {f"{s}/1": write_jsonl(tmp_path / f"{s}.jsonl", pages(40, at)) for s, at in (("web", 0), ("news", 30))}
    run_without_dagster(folder, paths)
    run_without_dagster(folder, changes={"filter": {"batches": ["web"], "min_words": 99}}, experiment="other")
    return paths


def test_drop_asks_first(folder, inputs):
    assert cli(folder, "drop", "other", input="n\n").exit_code == 1
    assert experiment_names(folder) == ["baseline", "other"]
    cli(folder, "drop", "other", input="y\n")
    assert experiment_names(folder) == ["baseline"]
    with pytest.raises(CorpusError, match="Did you mean news/1"):
        cli(folder, "drop", "news/2", "--yes")


def test_dropping_a_batch_removes_its_text_and_the_results_that_held_it(folder, inputs):
    untouched = outcome(Experiment.open(folder, "other"))
    cli(folder, "drop", "news/1", "--yes")
    assert len(list((folder.root / "shards").iterdir())) == 1 and inputs["news/1"].exists()
    assert outcome(Experiment.open(folder, "other")) == untouched and Record(folder, "baseline").history
    with pytest.raises(CorpusError, match="no results"):
        cli(folder, "funnel")


def test_gc_frees_only_what_nothing_refers_to(folder, inputs):
    before = outcome(Experiment.open(folder, "baseline"))
    assert collect_garbage(folder)[0] == 0
    cli(folder, "drop", "other", "--yes")
    for path in inputs.values():
        path.unlink()
    assert collect_garbage(folder)[0] > 0
    experiment, tasks = run_without_dagster(folder)
    assert (outcome(experiment), tasks) == (before, {})
    _, tasks = run_without_dagster(folder, changes={"filter": {"min_words": 40}})
    assert "Measuring" not in tasks and "Signing" not in tasks


def test_a_shard_of_a_changed_file_stays_while_a_stale_experiment_reads_it(folder, inputs):
    before = outcome(Experiment.open(folder, "other"))
    run_without_dagster(folder, {"web/1": write_jsonl(inputs["web/1"], pages(10, 200))})
    collect_garbage(folder)
    assert outcome(Experiment.open(folder, "other")) == before
    run_without_dagster(folder, experiment="other")
    collect_garbage(folder)
    assert len(list((folder.root / "shards").iterdir())) == 2


def test_gc_waits_for_a_running_job(folder, inputs):
    unpublished = folder.derived("signatures", "just written")
    with start_job(folder, 1):
        unpublished.touch()
        collector = threading.Thread(target=collect_garbage, args=[folder])
        collector.start()
        collector.join(0.3)
        assert collector.is_alive() and unpublished.exists()
    collector.join()
    assert not unpublished.exists()


def test_gc_leaves_a_folder_that_is_not_ours_alone(folder):
    theirs = write_jsonl(folder.cache / "theirs.jsonl", ["text"])
    with pytest.raises(CorpusError, match="not a data folder"):
        cli(folder, "gc")
    assert theirs.exists()


def test_a_users_own_cache_and_scratch_folders_are_safe(folder, inputs):
    theirs = [write_jsonl(folder.root / name, ["mine"]) for name in ("scratch/notes/a.txt", "cache/hf/model.json")]
    run_without_dagster(folder)
    collect_garbage(folder)
    assert all(path.exists() for path in theirs)


def test_training_shards_are_written_once_shown_as_stale_and_dropped_with_their_batch(folder, inputs):
    cli(folder, "run", "--set", "export.format=jsonl")
    part = folder.training_shards("baseline") / "part-00000.jsonl"
    written = part.stat().st_ino, part.stat().st_mtime_ns
    cli(folder, "run")
    assert (part.stat().st_ino, part.stat().st_mtime_ns) == written and Record(
        folder, "new"
    ).recipe.export.format is None
    cli(folder, "run", "--set", "export.format=null", "--set", "mix.seed=3")
    assert "training shards are of an earlier mix" in cli(folder, "list").stdout
    cli(folder, "drop", "news/1", "--yes")
    assert not part.exists()


def test_a_damaged_results_file_holds_nothing_else_up(folder, inputs):
    (folder.experiment("other") / "results.json").write_text("{")
    cli(folder, "run")
    assert "it has no results" in cli(folder, "list").stdout
