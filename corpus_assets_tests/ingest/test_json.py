import bz2
import gzip
import json
import lzma
import re
import tracemalloc

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_assets.errors import CorpusError
from corpus_assets.ingest import records, streams
from corpus_assets.ingest.reading import read_records

RECORDS = [{"id": n, "text": f'Café "{n}",\n[ok] \\', "lang": "fr"} for n in range(100)]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


def column(rows, name="text"):
    return [row[name] for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + LINES,
        LINES.replace("}\n", "}\r\n"),
        LINES.replace("}\n", "}\r"),
        "\n" + LINES.replace("}\n", "}\n \n").rstrip(),
        LINES.replace('"text"', '"Text"').replace('"id"', '"ID"'),
        LINES.replace('"text"', '"raw_content"'),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2).replace("\n", "\r\n"),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("block", [64, 2**20])
def test_resavings_give_the_same_documents(read, monkeypatch, content, block):
    monkeypatch.setattr(streams, "CHUNK_BYTES", block)
    rows = read("a.json", content)
    assert [(row["record"], row["id"], row["text"], row["metadata"]) for row in rows] == [
        (n + 1, str(n), record["text"], '{"lang":"fr"}') for n, record in enumerate(RECORDS)
    ]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_all_members_of_a_compressed_file_are_read(read, suffix):
    assert len(read(f"a.json.{suffix}", COMPRESSORS[suffix](LINES.encode()) * 3)) == 300


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_cut_in_half_is_named(read, suffix):
    whole = COMPRESSORS[suffix](LINES.encode())
    with pytest.raises(CorpusError, match=rf"a\.jsonl\.{suffix}: it is cut off"):
        read(f"a.jsonl.{suffix}", whole[: len(whole) // 2])


def test_content_counts_for_more_than_a_suffix(read):
    assert len(read("unpacked.jsonl.gz", LINES)) == 100
    assert len(read("part-00000", gzip.compress(LINES.encode()))) == 100


def test_an_array_that_is_cut_off_is_named(read):
    with pytest.raises(CorpusError, match="cut off"):
        read("a.json", json.dumps(RECORDS)[:-1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": null}', "null"),
        (b'{"text": ["a"]}', "does not hold text"),
        (b'{"text": "open', "JSON is invalid"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"body": "a"}', "the fields are: body"),
        (b'{"text": "caf\xe9"}', "not UTF-8.*--encoding"),
        (b'{"text": "\\ud83d"}', "surrogate"),
        (b'{"text": "a", "note": "\\ud83d"}', "surrogate"),
        (b'{"\\ud83d": "a"}', "surrogate"),
        (b'{"text": "a", "x": ' + b"[" * 300 + b"]" * 300 + b"}", "nested deeper"),
        (b'{"text": "a", "x": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested deeper"),
    ],
    ids=range(11),
)
def test_a_bad_record_has_its_cause_and_its_neighbours_are_read(read, line, cause):
    rows = read("a.jsonl", b'{"text": "a"}\n' + line + b'\n{"text": "c"}\n')
    assert column(rows) == ["a", None, "c"]
    assert re.search(cause, rows[1]["error"])


def test_nesting_up_to_the_limit_is_read(read):
    inner = "[" * (records.MAX_NESTING - 1) + "]" * (records.MAX_NESTING - 1)
    assert column(read("a.jsonl", f'{{"text": "a", "x": {inner}}}')) == ["a"]


def test_a_40_megabyte_line_is_read(read):
    assert [len(text) for text in column(read("a.jsonl", ["a", "x" * 40_000_000, "c"]))] == [1, 40_000_000, 1]


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "%s"}\n{"text": "c"}'),
        ("a.json", '[{"text": "a"}, {"text": "%s"}, {"text": "c"}]'),
        ("a.csv", 'text\na\n"%s"\nc'),
    ],
)
def test_a_record_past_the_limit_is_not_held(read, monkeypatch, name, template):
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 2**17)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 2**14)
    read(name, template % "b")
    content = (template % ("x" * 8_000_000)).encode()
    tracemalloc.start()
    rows = read(name, content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert column(rows) == ["a", None, "c"]
    assert "larger than the limit" in rows[1]["error"]
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.jsonl", '{"text": "%s"}\n{"text": "a", "x": [%s0]}'), ("a.csv", 'id,text\n1,"%s"\n2,%s')],
)
def test_values_are_limited_but_commas_in_text_are_not(read, name, template):
    many = "0," * records.MAX_VALUES
    first, second = read(name, template % (many, many))
    assert first["text"] == many
    assert "values" in second["error"]


def test_ids_of_any_type_become_text_and_may_repeat(read):
    ids = [7, "7", 1.5, True, 2**70, None, ""]
    rows = read("a.jsonl", [{"id": id, "text": "a"} for id in ids])
    assert column(rows, "id") == ["7", "7", "1.5", "true", str(2**70), "a.jsonl:6", "a.jsonl:7"]


def test_metadata_keeps_late_keys_and_long_numbers(read):
    others = [{"note": None}, {"note": "b"}, *[{}] * 998, {"new": {"hash": 2**100 + 1}}]
    rows = read("a.jsonl", [{"text": "a", **other} for other in others])
    assert [json.loads(row["metadata"]) for row in rows] == others


def test_nan_as_python_writes_it_does_not_spoil_a_record(read):
    assert column(read("a.jsonl", [{"text": "a", "score": float("nan")}]), "metadata") == ['{"score":null}']


def test_nested_text_leaves_the_metadata(read):
    record = {"meta": {"body": "a", "key": 3, "link": "https://e.org"}}
    [row] = read("a.jsonl", [record], text_field="meta.body", id_field="meta.key", url_field="meta.link")
    assert (row["text"], row["id"], row["url"]) == ("a", "3", "https://e.org")
    assert json.loads(row["metadata"]) == {"meta": {"key": 3, "link": "https://e.org"}}


def test_a_text_field_can_be_the_id_too(read):
    [row] = read("a.jsonl", [{"title": "T", "body": "b"}], text_field=["title", "body"], id_field="title")
    assert (row["id"], row["text"], row["metadata"]) == ("T", "T\n\nb", "{}")


def test_several_text_fields_are_joined(read):
    pairs = [{"q": "Why?", "a": "So."}, {"q": "Sum?", "a": 4}, {"q": "And?", "a": None}, {"q": None}]
    assert column(read("a.jsonl", pairs, text_field=["q", "a"])) == ["Why?\n\nSo.", "Sum?\n\n4", "And?", None]


@pytest.mark.parametrize(
    "settings", [{}, {"text_field": "x"}, {"text_field": ["q", "x"]}, {"text_field": "q", "id_field": "x"}]
)
def test_a_missing_field_lists_those_present(read, settings):
    with pytest.raises(CorpusError, match=r"the fields are: q, meta\.a"):
        read("a.jsonl", [{"q": "Why?", "meta": {"a": "So."}}], **settings)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_and_read_on_request(read, encoding):
    with pytest.raises(CorpusError, match=r"not UTF-8.*--encoding"):
        read("a.jsonl", LINES.encode(encoding))
    assert read("a.jsonl", LINES.encode(encoding), encoding=encoding) == read("a.jsonl", LINES)


def test_whole_records_need_no_text_field(save):
    assert list(read_records(str(save("a.jsonl", [{"q": "Why?", "n": 1}])))) == [("a.jsonl", 1, {"q": "Why?", "n": 1})]
    with pytest.raises(CorpusError, match=r"b\.jsonl: in record 2, the JSON is invalid"):
        list(read_records(str(save("b.jsonl", "{}\nno\n"))))


values = st.recursive(
    st.text('[]{},"\\ \né') | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('"],', max_size=2), inner, max_size=3),
    max_leaves=6,
)


@given(st.lists(values, min_size=1, max_size=4), st.sampled_from([None, 1]))
def test_an_array_gives_what_a_parser_gives(save, values, indent):
    array = [{"value": value} for value in values]
    path = save("a.json", json.dumps(array, indent=indent))
    assert [record.fields for record in read_records(str(path))] == array


def test_a_long_string_that_is_cut_off_is_searched_once(read):
    # Searching again from each of its quotes would outlast any test run.
    line = '{"text": "' + '\\",' * records.MAX_VALUES
    assert column(read("a.jsonl", '{"text": "a"}\n' + line)) == ["a", None]
