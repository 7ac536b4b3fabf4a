import datetime
import hashlib
import json
import struct
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer

from corpus_assets import CorpusError
from corpus_assets.export import destination, documents
from corpus_assets_tests.commands import cli, pages, run_without_dagster, sql, write_jsonl

KEEP_ALL = {"filter": {"min_words": None, "languages": None, "min_stopword_ratio": None}}


def read(directory, format="parquet"):
    paths = sorted(directory.glob(f"*.{format}"))
    if format == "parquet":
        return pa.concat_tables(map(pq.read_table, paths)).to_pylist()
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


@pytest.fixture
def tokenizer(tmp_path):
    """One token for each byte, so that any text can be decoded again."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    alphabet = [*map(chr, printable), *(chr(256 + n) for n in range(256 - len(printable)))]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
    definition = {
        "version": "1.0",
        "added_tokens": [{"id": 256, "content": "<|endoftext|>", "special": True, **flags}],
        "pre_tokenizer": level,
        "decoder": level,
        "model": {"type": "BPE", "vocab": {c: n for n, c in enumerate(alphabet)}, "merges": []},
    }
    (path := tmp_path / "tokenizer.json").write_text(json.dumps(definition))
    return path


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_the_mix_is_written_in_order_with_checksums_and_a_card(demo, tmp_path, format, monkeypatch):
    monkeypatch.setattr(documents, "_CHUNK_BYTES", 300_000)
    cli(demo, "export", tmp_path, "--format", format, "--set", "export.shard_megabytes=1")
    assert read(tmp_path, format) == sql(demo, "SELECT * EXCLUDE (metadata) FROM mixed ORDER BY position")
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert manifest["recipe"]["filter"]["min_words"] == 30 and len(manifest["files"]) == 4
    for file in manifest["files"]:
        assert hashlib.sha256((tmp_path / file["name"]).read_bytes()).hexdigest() == file["sha256"]
    assert f"| mixed | {manifest['rows']:,} |" in (tmp_path / "README.md").read_text()


@pytest.mark.parametrize("view", ["raw", "deduplicated", "ledger", "signals", "cuts"])
def test_any_view_can_be_exported(demo, tmp_path, view):
    cli(demo, "export", tmp_path, "--view", view)
    expected = [{k: v for k, v in row.items() if k != "metadata"} for row in sql(demo, f"FROM {view} ORDER BY doc_key")]
    assert sorted(read(tmp_path), key=lambda row: row["doc_key"]) == expected


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_every_row_and_key_comes_back_and_only_when_asked(folder, tmp_path, format):
    records = [{"text": f"page {n}", "note": "late" if n else None, "n": n, "source": "theirs"} for n in range(1001)]
    records[-1] |= {"new/key": {"tags": ["a"], "score": 0.5}}
    run_without_dagster(folder, {"web/1": write_jsonl(tmp_path / "in.jsonl", records)}, KEEP_ALL)
    cli(folder, "export", tmp_path / "out", "--view", "raw", "--format", format)
    assert "note" not in read(tmp_path / "out", format)[0]
    cli(folder, "export", tmp_path / "out", "--view", "raw", "--format", format, "--with-metadata")
    for row, record in zip(read(tmp_path / "out", format), records, strict=True):
        assert (row["source"], row["metadata_source"]) == ("web", record.pop("source"))
        assert row.get("new/key") == record.get("new/key") and all(row.get(k) == v for k, v in record.items())


def test_parquet_columns_come_back_as_they_were(folder, tmp_path):
    table = pa.table(
        {
            "text": ["one page", "another page"],
            "when": pa.array([datetime.datetime(2024, 1, 2, 3, 4, 5), None], pa.timestamp("us")),
            "day": [datetime.date(2024, 1, 2), datetime.date(1999, 1, 1)],
            "score": pa.array([0.1, float("inf")], pa.float32()),
            "small": pa.array([1, 2], pa.int8()),
            "price": [Decimal("1.50"), Decimal("2.25")],
            "hash": pa.array([2**64 - 1, 0], pa.uint64()),
            "blob": [b"\x00\xff", b"a"],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    run_without_dagster(folder, {"web/1": tmp_path / "in.parquet"}, KEEP_ALL)
    cli(folder, "export", tmp_path / "out", "--view", "filtered", "--with-metadata")
    assert pq.read_table(tmp_path / "out" / "part-00000.parquet").select(table.column_names) == table


def test_a_field_of_different_types_in_different_files_loses_nothing(folder, tmp_path):
    pq.write_table(pa.table({"text": ["one page"], "n": pa.array([1], pa.int8())}), tmp_path / "a.parquet")
    paths = {
        "a/1": tmp_path / "a.parquet",
        "b/1": write_jsonl(tmp_path / "b.jsonl", [{"text": "more", "n": 1000.5}]),
    }
    run_without_dagster(folder, paths, KEEP_ALL)
    cli(folder, "export", tmp_path / "out", "--view", "raw", "--with-metadata")
    assert [row["n"] for row in read(tmp_path / "out")] == [1, 1000.5]


def test_tokens_are_budgeted_and_decode_to_the_mix(folder, tmp_path, tokenizer):
    texts = [page["text"] + " <|endoftext|> é" for page in pages(60)]
    mix = {"unit": "tokens", "tokenizer": str(tokenizer), "total": 20_000}
    experiment, _ = run_without_dagster(folder, {"web/1": write_jsonl(tmp_path / "in.jsonl", texts)}, {"mix": mix})
    mixed = [row["text"] for row in sql(folder, "SELECT text FROM mixed ORDER BY position")]
    taken = experiment.results.stages["mix"].facts["sources"]["web"]["taken"]
    assert taken == len("".join(mixed).encode()) and 20_000 <= taken < 20_000 + max(map(len, mixed))
    assert "Counting tokens" not in run_without_dagster(folder, changes={"filter": {"min_words": 9}}, experiment="b")[1]

    cli(folder, "run", "--set", "export.format=tokens")
    shards = folder.experiment("baseline") / "training_shards"
    tokens, index = (
        np.memmap(shards / "part-00000.bin", np.uint16, "r"),
        (shards / "part-00000.idx").read_bytes(),
    )
    count = len(mixed)
    assert struct.unpack_from("<9sQBQQ", index) == (b"MMIDIDX\x00\x00", 1, 8, count, count + 1)
    sizes, offsets = (
        np.frombuffer(index, "<i4", count, 34),
        np.frombuffer(index, "<i8", count, 34 + 4 * count),
    )
    sequences = [tokens[offset // 2 :][:size].tolist() for offset, size in zip(offsets, sizes, strict=True)]
    decode = Tokenizer.from_file(str(tokenizer)).compile().decode
    assert [decode(ids[:-1]) for ids in sequences] == mixed
    assert np.array_equal(np.flatnonzero(tokens == 256) + 1, np.cumsum(sizes))
    assert np.frombuffer(index, "<i8", offset=34 + 12 * count).tolist() == list(range(count + 1))


def test_hugging_face_datasets_loads_a_parquet_export(demo, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    datasets = pytest.importorskip("datasets")
    cli(demo, "export", tmp_path / "out", "--with-metadata")
    loaded = datasets.load_dataset(str(tmp_path / "out"), split="train", cache_dir=str(tmp_path / "cache"))
    assert loaded.to_list() == read(tmp_path / "out")


@pytest.mark.parametrize("name", ["README.md", "manifest.json", "part-00000.parquet", "part-00002.parquet"])
def test_no_file_of_someone_else_is_overwritten(demo, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(CorpusError, match="not written by an export"):
        cli(demo, "export", tmp_path, "--set", "export.shard_megabytes=1")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "mine")]


def test_an_export_replaces_an_earlier_one_and_leaves_other_files(demo, tmp_path):
    (tmp_path / "notes.txt").touch()
    cli(demo, "export", tmp_path, "--set", "export.shard_megabytes=1")
    cli(demo, "export", tmp_path, "--format", "jsonl")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "README.md",
        "manifest.json",
        "notes.txt",
        "part-00000.jsonl",
    ]


def test_an_interrupted_export_has_no_manifest_and_can_be_done_again(demo, tmp_path, monkeypatch):
    cli(demo, "export", tmp_path)
    write_json = destination._write_json

    def die_before_the_manifest(path, content):
        if path.name == "manifest.json":
            raise KeyboardInterrupt
        write_json(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(destination, "_write_json", die_before_the_manifest)
        assert cli(demo, "export", tmp_path, "-e", "strict").exit_code != 0
    assert not (tmp_path / "manifest.json").exists()
    cli(demo, "export", tmp_path, "-e", "strict")
    assert json.loads((tmp_path / "manifest.json").read_text())["rows"] == len(read(tmp_path))


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_deep_fields_and_long_integers_come_back_unchanged(folder, tmp_path, format):
    deep = json.loads("[" * 100 + "1" + "]" * 100)
    records = [{"text": "one", "deep": deep, "mixed": 2**53 + 1}, {"text": "two", "deep": [], "mixed": 0.5}]
    run_without_dagster(folder, {"web/1": write_jsonl(tmp_path / "in.jsonl", records)}, KEEP_ALL)
    cli(folder, "export", tmp_path / "out", "--view", "raw", "--format", format, "--with-metadata")
    parse = json.loads if format == "parquet" else lambda value: value
    rows = read(tmp_path / "out", format)
    assert [{"text": r["text"], "deep": parse(r["deep"]), "mixed": parse(r["mixed"])} for r in rows] == records


def test_a_view_in_many_parts_keeps_its_order(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(documents, "_CHUNK_BYTES", 200_000)
    cli(demo, "export", tmp_path, "--view", "filtered", "--set", "export.shard_megabytes=1")
    in_order = sql(demo, "SELECT doc_key FROM ledger WHERE fate != 'filtered' ORDER BY source, record")
    assert [row["doc_key"] for row in read(tmp_path)] == [row["doc_key"] for row in in_order]


def test_addresses_in_urls_are_redacted_and_the_card_says_what_was(folder, tmp_path):
    link = "https://guest@site.org/@/stop.html?to=jo%40site.org"
    records = [{"id": link, "url": link, "text": "One of two"}, {"id": "<1.2@site.org>", "text": "Two of two"}]
    run_without_dagster(folder, {"web/default": write_jsonl(tmp_path / "in.jsonl", records)}, KEEP_ALL)
    safe = "https://guest@site.org/@/stop.html?to=email@example.com"
    for view, url, kinds in (("filtered", safe, "email, ip"), ("raw", link, "nothing")):
        cli(folder, "export", tmp_path / view, "--view", view)
        assert [(row["id"], row["url"]) for row in read(tmp_path / view)] == [(url, url), ("<1.2@site.org>", None)]
        assert f"| web | {kinds} |" in (tmp_path / view / "README.md").read_text()


def test_the_manifest_and_the_card_say_when_results_are_stale(folder, tmp_path):
    run_without_dagster(folder, {"web/default": write_jsonl(tmp_path / "a.jsonl", pages(9))})
    run_without_dagster(folder, {"news/default": write_jsonl(tmp_path / "b.jsonl", pages(9, 9))}, experiment="new")
    for experiment, is_stale in (("baseline", True), ("new", False)):
        cli(folder, "export", tmp_path / experiment, "--experiment", experiment)
        assert bool(json.loads((tmp_path / experiment / "manifest.json").read_text())["stale"]) == is_stale
        assert ("were stale" in (tmp_path / experiment / "README.md").read_text()) == is_stale
