import gzip
import os
import random
import shutil
from pathlib import Path

import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import plan, shards, streams, tasks
from corpus_assets.ingest.batch import ingest
from corpus_assets.store.batches import load_batch
from corpus_assets.store.folder import DataFolder
from corpus_assets.store.workers import start_job

CUT_OFF = gzip.compress(b"".join(b'{"text": "%d"}\n' % n for n in range(100)))[:-40]


def numbered(prefix, count):
    return [f"{prefix}{n}" for n in range(count)]


@pytest.fixture
def run(job):
    def run(*paths, limit=None, **changes):
        return ingest(job, "web", "default", paths, changes, limit)

    return run


@pytest.fixture
def current(folder):
    return lambda: load_batch(folder, "web", "default")


@pytest.fixture
def writes(monkeypatch):
    written, write = [], shards.write
    monkeypatch.setattr(shards, "write", lambda path, rows: written.append(write(path, rows)))
    return written


def test_shards_are_bounded_and_in_corpus_order(run, save, stored, small_shards):
    for name, count in {"a": 4, "b": 4, "c": 4, "d": 25, "e": 1}.items():
        path = save(f"{name}.jsonl", numbered(name, count))
    batch = run(path.parent).batch
    assert [shard.rows for shard in batch.shards] == [8, 4, 10, 10, 5, 1]
    assert stored(batch) == stored(batch, "left(file, 1) || (record - 1)")
    assert stored(batch, "(file, record)::VARCHAR")[11:13] == ["(c.jsonl, 4)", "(d.jsonl, 1)"]
    assert len(set(stored(batch, "doc_key"))) == 38
    assert stored(batch, "shard") == [shard.id for shard in batch.shards for _ in range(shard.rows)]


def test_shards_are_bounded_in_bytes(run, save, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 3 * 2**20)
    batch = run(save("a.jsonl", ["word " * 20_000] * 70)).batch
    assert all(shard.bytes <= 3 * 2**20 for shard in batch.shards)
    assert sum(shard.words for shard in batch.shards) == 70 * 20_000


def test_nothing_changed_runs_no_task(job, run, save):
    path = save("a.jsonl", ["a"])
    first = run(path)
    job.tasks_run.clear()
    assert run(path).batch == run().batch == first.batch
    assert (first.read, job.tasks_run) == (("a.jsonl",), {})


def test_a_touched_file_changes_no_shard(run, save):
    path = save("a.jsonl", ["a"])
    key = run(path).batch.key
    os.utime(path, (1, 1))
    again = run()
    assert (again.batch.key, again.read) == (key, ())


def test_shards_do_not_depend_on_where_anything_lies(run, save, tmp_path):
    key = run(save("one/a.jsonl", ["a"])).batch.key
    with start_job(DataFolder.at(tmp_path / "other"), workers=1) as other:
        assert ingest(other, "web", "default", [save("two/a.jsonl", ["a"])]).batch.key == key


@pytest.mark.parametrize("seed", range(3))
def test_files_added_changed_and_deleted_in_any_order_stay_in_corpus_order(
    run, save, stored, small_shards, monkeypatch, seed
):
    monkeypatch.setattr(plan, "PACK_FILES", 3)
    chance, expected = random.Random(seed), {}
    for step in range(10):
        for name in chance.sample("abcdefghij", 2):
            expected[name] = numbered(f"{name}{step}-", chance.choice([1, 3, 4, 10, 13]))
            path = save(f"{name}.jsonl", expected[name])
        batch = run(path.parent).batch
        assert stored(batch) == [text for name in sorted(expected) for text in expected[name]]
        chance.choice(sorted(path.parent.iterdir())).unlink()


def test_names_are_relative_to_the_common_folder(run, save, stored):
    one, two = save("x/1/a.jsonl", ["a"]), save("x/2/a.jsonl", ["b"])
    assert stored(run(one, f"{two.parent}/*.jsonl").batch, "file") == ["1/a.jsonl", "2/a.jsonl"]


def test_one_file_is_never_stored_twice(run, save, stored):
    path = save("x/a.jsonl", ["a"])
    run(path, path)
    run(path.parent.parent)
    path.with_name("link.jsonl").symlink_to(path)
    path.with_name("loop").symlink_to(path.parent)
    run(path.parent)
    path.with_name("link.jsonl").unlink()
    path.rename(path.with_name("renamed.jsonl"))
    assert stored(run(path.parent).batch, "file") == ["a.jsonl"]


def test_a_name_from_another_location_is_refused(run, save, stored, current):
    run(save("may/a.jsonl", ["a"]))
    with pytest.raises(CorpusError, match=r"already has a file named a\.jsonl.*--snapshot"):
        run(save("june/a.jsonl", ["b"]))
    assert stored(current()) == ["a"]


def test_strays_are_listed_and_do_no_harm(run, save, stored):
    strays = [
        ".DS_Store",
        "._a.jsonl",
        "README.md",
        "_SUCCESS",
        "b.jsonl",
        "b.jsonl.part",
        "dataset_info.json",
        "x.png",
    ]
    for name in [*strays, ".git/c.jsonl"]:
        save(name, "")
    path = save("a.jsonl", ["a"])
    result = run(path.parent)
    assert stored(result.batch) == ["a"]
    assert sorted(Path(location).name for location in result.skipped) == sorted([*strays, ".git"])
    assert "_SUCCESS" in result.warnings[0]
    assert run(path, path.with_name("_SUCCESS")).batch == result.batch


def test_the_data_folder_is_not_its_own_input(run, save, stored, tmp_path):
    run(save("a.jsonl", ["a"]))
    assert stored(run(tmp_path).batch) == stored(run(f"{tmp_path}/**/*.json*").batch) == ["a"]


@pytest.mark.parametrize(
    ("path", "message"), [("nowhere", "does not exist"), ("*.csv", "no file to read"), (".", "only: x.png")]
)
def test_a_path_with_nothing_to_read_is_refused(run, save, current, path, message):
    with pytest.raises(CorpusError, match=message):
        run(save("x.png", "").parent / path)
    assert current() is None


def test_names_cannot_reach_outside_the_data_folder(job, save):
    with pytest.raises(CorpusError, match="cannot name a snapshot"):
        ingest(job, "web", "../x", [save("a.jsonl", ["a"])])


def test_a_bad_record_warns(run, save):
    [warning] = run(save("a.jsonl", ["a", {"text": None}])).warnings
    assert "a.jsonl has unreadable records, 1 of 2. In record 2, the text is null" in warning


def test_a_damaged_file_fails_by_name_and_spoils_nothing_else(job, run, save, stored, current):
    save("a.jsonl", ["a"]), save("c.jsonl", ["c"])
    damaged = save("b.jsonl.gz", CUT_OFF)
    for _ in range(2):
        with pytest.raises(CorpusError, match=r"b\.jsonl\.gz: it is cut off"):
            run(damaged.parent)
    assert stored(current()) == ["a", "c"]
    job.tasks_run.clear()
    assert "b.jsonl.gz is left out" in run().warnings[0]
    assert not job.tasks_run
    save("b.jsonl.gz", ["b"])
    assert stored(run().batch) == ["a", "b", "c"]
    assert not current().refused


def test_damage_late_in_a_large_file_leaves_none_of_it(run, save, stored, current, small_shards, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK_BYTES", 100)
    whole = gzip.compress(b'{"text": "b", "padding": "%s"}\n' % (b"x" * 400) * 70)
    with pytest.raises(CorpusError, match="cut off"):
        run(save("a.jsonl", ["a"]), save("b.jsonl.gz", whole + whole[:-20]))
    assert stored(current()) == ["a"]


def test_skip_damaged_records_one_row_until_the_file_is_mended(job, run, save, stored):
    path = save("a.jsonl.gz", CUT_OFF)
    with pytest.raises(CorpusError):
        run(path)
    [error] = stored(run(skip_damaged=True).batch, "error")
    assert "cut off" in error
    job.tasks_run.clear()
    assert "a.jsonl.gz was skipped" in run(path).warnings[0]
    assert not job.tasks_run
    assert stored(run(save("a.jsonl.gz", ["a"])).batch) == ["a"]


def test_the_stored_version_outlives_damage_to_its_file(run, save, stored):
    run(save("a.jsonl", ["a"]))
    with pytest.raises(CorpusError, match="holds no record"):
        run(save("a.jsonl", ""))
    result = run(skip_damaged=True)
    assert stored(result.batch) == ["a"]
    assert "stays as it was stored" in result.warnings[0]


def test_settings_are_recorded_and_a_change_reads_only_the_files_it_applies_to(run, save, stored):
    gone = save("b.jsonl", [{"q": "b", "a": "B"}])
    run(save("a.jsonl", [{"q": "a", "a": "A"}]), gone, save("c.txt", "c"), text_field="q")
    assert stored(run(save("d.jsonl", [{"q": "d", "a": "D"}])).batch) == ["a", "b", "c", "d"]
    gone.unlink()
    result = run(text_field="a")
    assert (stored(result.batch), result.read) == (["A", "b", "c", "D"], ("a.jsonl", "d.jsonl"))


def test_settings_that_failed_are_forgotten(run, save, stored):
    run(save("a.jsonl", ["a"]))
    with pytest.raises(CorpusError, match="no field bdy"):
        run(save("b.jsonl", [{"body": "b"}]), text_field="bdy")
    result = run(save("c.jsonl", ["c"]))
    assert (stored(result.batch), result.batch.reader) == (["a", "c"], {})


def test_an_encoding_for_a_new_file_does_not_garble_an_old_one(run, save, stored):
    run(save("a.txt", "café"))
    assert stored(run(save("b.txt", "thé".encode("cp1252")), encoding="cp1252").batch) == ["café", "thé"]
    assert run().read == ()


def test_settings_for_a_new_file_do_not_lose_an_old_one(run, save, stored):
    run(save("a.jsonl", ["a"]))
    result = run(save("b.jsonl", [{"body": "b"}]), text_field="body")
    assert stored(result.batch) == ["a", "b"]
    assert "a.jsonl stays as it was stored" in result.warnings[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"txt_field": "a"}, "Did you mean text_field"),
        ({"encoding": "utf-9"}, "not an encoding"),
        ({"max_files": 0}, "max_files"),
    ],
)
def test_a_wrong_setting_is_refused(run, save, changes, message):
    with pytest.raises(CorpusError, match=message):
        run(save("a.jsonl", ["a"]), **changes)


def test_a_missing_shard_is_rebuilt_or_named(run, save, stored):
    path = save("a.jsonl", ["a"])
    batch = run(path, save("b.jsonl", ["b"])).batch
    batch.shards[0].file.unlink()
    assert run().batch == batch
    assert stored(batch) == ["a", "b"]
    batch.shards[0].file.unlink(), path.unlink()
    with pytest.raises(CorpusError, match=rf"{batch.shards[0].file.name} is missing.*a\.jsonl"):
        run()


def test_a_run_killed_within_a_large_file_reuses_its_shards(
    run, save, stored, current, small_shards, writes, monkeypatch
):
    path, write = save("a.jsonl", numbered("a", 45)), shards.write

    def write_two(*arguments):
        if len(writes) == 2:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shards, "write", write_two)
        run(path)
    assert current() is None
    batch = run(path).batch
    assert stored(batch) == numbered("a", 45)
    assert writes == [shard.file for shard in batch.shards]


def test_workers_share_a_huge_file_and_give_the_same_batch(job, run, save, small_shards, monkeypatch, folder):
    path = save("a.jsonl", [*numbered("a", 12), {"text": None}, *numbered("b", 12), {"body": "c"}])
    alone = run(path).batch
    shutil.rmtree(folder.batches), shutil.rmtree(alone.shards[0].file.parent)
    monkeypatch.setattr(tasks, "STRIPE_BYTES", 10)
    job.workers, job.tasks_run = 2, {}
    assert run(path).batch == alone
    assert job.tasks_run[tasks.LABEL] > 2
    with pytest.raises(CorpusError, match="cut off"):
        run(save("b.jsonl.gz", CUT_OFF))


@pytest.mark.parametrize(
    ("sizes", "limit", "expected"),
    [
        ([50, 50, 50], 30, [10, 10, 10]),
        ([1, 50, 2], 30, [1, 27, 2]),
        ([2, 3], 30, [2, 3]),
        ([1] * 50, 40, [1] * 40),
    ],
)
def test_a_sample_is_exact_and_spread_over_the_files(run, save, sizes, limit, expected):
    paths = [save(f"{n}.jsonl", [{"text": None}, *numbered("a", size)]) for n, size in enumerate(sizes)]
    assert [file.rows - file.unreadable for file in run(*paths, limit=limit).batch.files] == expected


def test_a_sample_reads_only_the_start_of_a_file(run, save, stored):
    path = save("a.jsonl.gz", gzip.compress(b'{"text": "a"}\n' * 500_000)[:-20])
    assert stored(run(path, limit=3).batch) == ["a"] * 3


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "shift_jis"])
def test_a_recorded_encoding_does_not_garble_later_utf8_files(run, save, stored, encoding):
    run(save("a.txt", "20°".encode(encoding)), encoding=encoding)
    later = {"b.txt": "café", "c.csv": "text\n日本", "d.jsonl": '{"text": "thé"}', "e.md": "plain", "f.html": "<p>é"}
    batch = run(*(save(name, content) for name, content in later.items())).batch
    assert stored(batch) == ["20°", "café", "日本", "thé", "plain", "é"]
