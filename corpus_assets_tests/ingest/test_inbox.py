import subprocess
import sys

import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.batch import ingest
from corpus_assets.ingest.pending import misplaced_files, pending_batches
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job


@pytest.fixture
def drop(folder, save):
    return lambda name, content: save(folder.inbox / "web" / "may" / name, content)


def test_a_batch_is_pending_until_it_is_read_and_again_when_it_changes(job, folder, drop):
    drop(".DS_Store", "")
    assert pending_batches(folder) == []
    drop("a.jsonl", ["a"])
    [first] = pending_batches(folder)
    assert (first.source, first.snapshot, first.arriving) == ("web", "may", False)
    assert pending_batches(folder) == [first]
    ingest(job, "web", "may")
    assert pending_batches(folder) == []
    drop("a.jsonl", ["a", "b"])
    assert pending_batches(folder)[0].fingerprint != first.fingerprint


def test_a_file_outside_the_inbox_is_pending_when_changed_but_not_when_deleted(job, folder, save):
    ingest(job, "web", "may", [save("a.jsonl", ["a"])])
    path = save("a.jsonl", ["a", "b"])
    assert len(pending_batches(folder)) == 1
    path.unlink()
    assert pending_batches(folder) == []


def test_fresh_files_and_unfinished_downloads_are_still_arriving(folder, drop):
    drop("a.jsonl", ["a"])
    assert pending_batches(folder, quiet_seconds=600)[0].arriving
    drop("b.jsonl.crdownload", "{")
    assert pending_batches(folder)[0].arriving


def test_a_refused_file_waits_for_a_change_to_it_or_its_settings(job, folder, drop, stored):
    drop("a.jsonl", [{"body": "a"}])
    for setting in ("", "text_field: bdy"):
        drop("reader.yaml", setting)
        assert len(pending_batches(folder)) == 1
        with pytest.raises(CorpusError, match="the fields are: body"):
            ingest(job, "web", "may")
        assert pending_batches(folder) == []
    drop("reader.yaml", "text_field: body")
    result = ingest(job, "web", "may")
    assert (stored(result.batch), result.warnings) == (["a"], ())


def test_the_latest_of_reader_file_and_command_holds(job, drop, stored):
    drop("a.jsonl", [{"text": "t", "q": "q", "a": "a"}])
    drop("reader.yaml", "text_field: [q, a]")
    assert stored(ingest(job, "web", "may").batch) == ["q\n\na"]
    ingest(job, "web", "may", changes={"text_field": ["q"]})
    assert stored(ingest(job, "web", "may").batch) == ["q"]
    drop("reader.yaml", "# nothing")
    assert stored(ingest(job, "web", "may").batch) == ["t"]


@pytest.mark.parametrize("content", ["text_field: [", "- a", "text_feild: a"])
def test_a_wrong_reader_file_is_left_for_a_run_to_report(job, folder, drop, content):
    drop("a.jsonl", ["a"]), drop("reader.yaml", content)
    assert len(pending_batches(folder)) == 1
    with pytest.raises(CorpusError, match=r"reader\.yaml"):
        ingest(job, "web", "may")


def test_a_moved_data_folder_has_nothing_to_read_again(folder, drop, stored, tmp_path):
    drop("a.jsonl", ["a"])
    with start_job(folder, workers=1) as job:
        ingest(job, "web", "may")
    with start_job(DataFolder(folder.root.rename(tmp_path / "moved")), workers=1) as job:
        assert stored(ingest(job, "web", "may").batch) == ["a"]
        assert not job.tasks_run


def test_files_that_belong_to_no_batch_are_reported(folder, save):
    for name in (
        "a.jsonl",
        "web/b.jsonl",
        "web/-may/c.jsonl",
        "(web)/may/d.jsonl",
        "README.md",
        "web/.DS_Store",
    ):
        save(folder.inbox / name, ["a"])
    reported = [warning.partition(" is not read")[0] for warning in misplaced_files(folder)]
    assert reported == [str(folder.inbox / name) for name in ("(web)", "a.jsonl", "web/-may", "web/b.jsonl")]
    assert pending_batches(folder) == []


def test_looking_for_pending_batches_imports_nothing_heavy():
    code = "import sys, corpus_assets.ingest.pending; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "duckdb", "fsspec", "fastwarc", "dagster"} & set(modules)
