import io
import json
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.batch import ingest
from corpus_assets.ingest.reading import read_documents, read_records
from corpus_assets.store.database import query, scan


def parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


def test_gives_the_same_documents_as_json_lines(read):
    records = [
        {
            "ID": n,
            "url": f"https://e.org/{n}" * (n % 2),
            "meta": {"body": "é" * n or None, "n": n},
            "a": "So.",
        }
        for n in range(300)
    ]
    for fields in (["meta.body"], ["meta.body", "a"]):
        content = parquet(pa.Table.from_pylist(records), row_group_size=70)
        pairs = zip(
            read("a.parquet", content, text_field=fields),
            read("a.jsonl", records, text_field=fields),
            strict=True,
        )
        assert all(ours | {"file": "a.jsonl"} == theirs for ours, theirs in pairs)


@pytest.mark.parametrize(
    "column",
    [
        pa.array([datetime(2020, 1, 2, 3, 4, 5, 6), None]),
        pa.array([1234567891234567891, 0], pa.timestamp("ns")),
        pa.array([datetime(2020, 1, 2), None], pa.timestamp("us", "Europe/Paris")),
        pa.array([date(2020, 1, 2), None]),
        pa.array([time(1, 2, 3), None]),
        pa.array([timedelta(1, 2), None]),
        pa.array([b'\x00\xff"a\\', b""]),
        pa.array([Decimal("1234567890123456789012.50"), None]),
        pa.array([0.1, float("nan")], pa.float32()),
        pa.array([float("inf"), -float("inf")]),
        pa.array([2**64 - 1, 0], pa.uint64()),
        pa.array([-5, None], pa.int8()),
        pa.array([None, None]),
        pa.array(["x:NaN,", "b"]).dictionary_encode(),
        pa.array([[b"\xff"], []]),
        pa.array([{"price": Decimal("12345678901234567890.1"), "s": "[NaN]", "f": [float("nan")]}, None]),
        pa.array([[(1, "a")], []], pa.map_(pa.int32(), pa.string())),
    ],
    ids=lambda column: str(column.type),
)
def test_typed_columns_cast_back_from_the_metadata(job, save, stored, column):
    columns = {"text": ["a", "b"], "it's": column}
    batch = ingest(job, "web", "default", [save("a.parquet", parquet(columns))]).batch
    for metadata in stored(batch, "metadata"):
        json.loads(metadata, parse_constant=pytest.fail)
    back = query(
        f"""SELECT json_transform(metadata, $types)."it's"::VARCHAR FROM {scan(batch.shards[0].file)}""",
        types=json.dumps(batch.files[0].columns),
    )
    original = query("""SELECT "it's"::VARCHAR FROM original""", original=pa.table(columns))
    assert back.column(0).to_pylist() == original.column(0).to_pylist()


def test_types_that_duckdb_lacks_keep_their_values(read):
    embedding = pa.array([[0.5, 2]], pa.list_(pa.float16(), 2))
    columns = {
        "text": pa.array(["a"], pa.string_view()),
        "e": embedding,
        "d": pa.array([Decimal(10**50)], pa.decimal256(60)),
    }
    [row] = read("a.parquet", parquet(columns))
    assert (row["text"], json.loads(row["metadata"])) == ("a", {"e": [0.5, 2], "d": str(10**50)})


def test_null_and_undecodable_text_is_unreadable(read):
    rows = read("a.parquet", parquet({"content": [b"a", None, b"caf\xe9", b"d"], "n": [1, 2, 3, 4]}))
    assert [(row["text"], row["metadata"]) for row in rows] == [
        ("a", '{"n":1}'),
        *[(None, None)] * 2,
        ("d", '{"n":4}'),
    ]
    assert "null" in rows[1]["error"]
    assert "UTF-8" in rows[2]["error"]


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        (parquet({"text": ["a"]})[:-20], {}, "cut off or is not Parquet"),
        (parquet({"body": ["a"], "meta": [{"n": 1}]}), {}, r"the fields are: body, meta\.n"),
        (parquet({"text": ["a"]}), {"url_field": "link"}, "no field link"),
        (parquet({"text": [["a"]]}), {}, "not text"),
        (b"version https://git-lfs.github.com/spec/v1\n", {}, "git lfs pull"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_named(read, content, settings, cause):
    with pytest.raises(CorpusError, match=rf"a\.parquet: .*{cause}"):
        read("a.parquet", content, **settings)


def test_whole_records_need_no_text_field(save):
    path = save("a.parquet", parquet({"q": ["Why?"], "choices": [["a", "b"]]}))
    assert [record.fields for record in read_records(str(path))] == [{"q": "Why?", "choices": ["a", "b"]}]


def test_large_rows_after_small_ones_are_not_unpacked_all_at_once(save):
    texts = ["a"] * 100 + [f"{n}" + "b" * 2**20 for n in range(40)]
    path = save("a.parquet", parquet({"text": texts}, row_group_size=100))
    tables = list(read_documents(str(path)))
    assert [text for table in tables for text in table["text"].to_pylist()] == texts
    assert max(table.nbytes for table in tables) < 10 * 2**20
