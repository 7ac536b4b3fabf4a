"""WET, WARC, and files that are one document each."""

import gzip
import json

import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.batch import ingest
from corpus_assets.ingest.formats import warc

PAGE = "<html><head>{}</head><body><nav><a href=/>Home</a></nav><main><p>Привет, мир.</p></main></body></html>"


def record(content, kind="conversion", media="text/plain", error=0):
    header = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:1>\r\nWARC-Target-URI: https://e.org/\r\n"
        f"WARC-Date: 2024-05-18\r\nContent-Type: {media}\r\nContent-Length: {len(content) + error}\r\n\r\n"
    )
    return header.encode() + content + b"\r\n\r\n"


def response(body, media="text/html", status="200 OK", headers=""):
    head = f"HTTP/1.1 {status}\r\nContent-Type: {media}\r\n{headers}\r\n"
    return record(head.encode() + body, "response", "application/http; msgtype=response")


def texts(rows):
    return [row["text"] for row in rows]


def test_wet_gives_text_id_url_and_headers(read):
    [row] = read("a.warc.wet.gz", gzip.compress(record(b"x", "warcinfo")) + gzip.compress(record(b"Hello")))
    assert (row["record"], row["id"], row["url"], row["text"]) == (1, "<urn:1>", "https://e.org/", "Hello")
    assert json.loads(row["metadata"])["WARC-Date"] == "2024-05-18"


def test_a_stray_byte_spoils_one_record(read):
    content = record(b"a") + record(b"b\x94") + record(b"c")
    assert texts(read("a.wet", content)) == ["a", None, "c"]
    assert texts(read("a.wet", content, encoding="cp1252")) == ["a", "b”", "c"]


def test_a_record_past_the_limit_is_passed_over(read, monkeypatch):
    monkeypatch.setattr(warc, "MAX_RECORD_BYTES", 100)
    assert texts(read("a.wet", record(b"a") + record(b"b" * 101) + record(b"c"))) == ["a", None, "c"]


def test_no_cut_in_a_plain_file_passes_for_a_whole_record(read):
    last = record(b"the end")
    for length in range(len("WARC/1.0\r\n"), len(last) - 4):
        rows = read("a.wet", record(b"a") + last[:length])
        assert texts(rows) == ["a", None], length
        assert "cut off" in rows[1]["error"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(record(bytes(range(32, 127))) * 9)[:-30], "cut off"),
        (record(b"a").replace(b"\r\n", b"\n"), "line ends were converted"),
        (record(b"abcdef", error=-3) + record(b"b"), "Content-Length"),
        (record(b"a", error=9999) + record(b"b"), "Content-Length"),
        (record(b"a").replace(b"Content-Length", b"Size") + record(b"b"), "Content-Length"),
        (b"<html>503 Slow Down</html>", "does not start with a WARC header"),
        (b"", "holds no record"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(CorpusError, match=cause):
        read("a.wet.gz", content)


def test_responses_give_main_text_in_their_own_charset(read):
    packed = gzip.compress(PAGE.format("").encode())
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    responses = [
        response(PAGE.format("").encode()),
        response(PAGE.format('<meta charset="utf-8">').encode("koi8-r"), "Text/HTML; charset=KOI8-R"),
        response(PAGE.format('<meta charset="windows-1251">').encode("cp1251")),
        response(PAGE.format("").encode(), "text/html; charset=nonsense"),
        response(chunked, headers="Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n"),
    ]
    assert texts(read("a.warc", b"".join(responses))) == ["Привет, мир."] * 5


def test_an_encoding_applies_only_to_records_that_are_not_utf8(read):
    content = record("café".encode()) + record(b"th\xe9") + response(b"<p>th\xe9</p>") + response("<p>aé".encode()[:-1])
    assert texts(read("a.warc", content)) == ["café", None, None, "a"]
    assert texts(read("a.warc", content, encoding="cp1252"))[:3] == ["café", "thé", "thé"]


@pytest.mark.parametrize(
    ("declared", "actual", "named"),
    [("iso-8859-1", "utf-8", None), ("windows-1251", "cp1251", "cp1252"), ("utf-8", "cp1251", "cp1251")],
)
def test_a_saved_page_is_read_in_the_charset_that_it_is_in(read, declared, actual, named):
    page = PAGE.format(f'<meta charset="{declared}">').encode(actual)
    assert texts(read("a.html", page, encoding=named)) == ["Привет, мир."]


def test_stray_closing_tags_do_not_hide_a_pages_depth(read):
    with pytest.raises(CorpusError, match="nested too deeply"):
        read("a.html", "</div>" * 40_000 + "<div>" * 40_000)


def test_other_responses_are_accounted_for(read):
    others = [
        response(b"\x89PNG", "image/png"),
        response(b"Gone", status="404 Not Found"),
        response(b"\x1f\x8b\x08 not gzip", headers="Content-Encoding: gzip\r\n"),
        record(b"", "revisit"),
    ]
    rows = read("a.warc", b"".join([record(b"GET /", "request"), *others, response(b"<p>Hello</p>")]))
    assert texts(rows) == [None] * 4 + ["Hello"]
    assert all(
        cause in row["error"] for cause, row in zip(["image/png", "404", "malformed", "revisit"], rows[:4], strict=True)
    )


def test_pages_that_would_take_minutes_are_passed_over(read):
    pages = [b"<div>" * 40_000, b"<br>" * 1_000_001, b"<div>a</div>" * 10_000]
    deep, wide, long = read("a.warc", b"".join(map(response, pages)))
    assert "nested too deeply" in deep["error"]
    assert "limit" in wide["error"]
    assert long["text"].count("a") == 10_000


def test_a_folder_of_files_gives_a_document_each(job, save, stored):
    save("a.txt", "\ufeffOne\r\ntwo")
    save("notes/b.md.gz", gzip.compress(b"# Title"))
    save("notes/c.HTML", PAGE.format('<meta charset="windows-1251">').encode("cp1251"))
    batch = ingest(job, "docs", "default", [save("README.md", "Read me").parent]).batch
    assert stored(batch, "id") == ["README.md", "a.txt", "notes/b.md.gz", "notes/c.HTML"]
    assert stored(batch) == ["Read me", "One\ntwo", "# Title", "Привет, мир."]


def test_a_text_file_in_another_encoding_is_named_and_read_on_request(read):
    with pytest.raises(CorpusError, match=r"a\.txt.*not UTF-8.*--encoding"):
        read("a.txt", b"caf\xe9")
    assert texts(read("a.txt", b"caf\xe9", encoding="latin-1")) == ["café"]


@pytest.mark.parametrize(("name", "rows", "unreadable"), [("wet", 289, 1), ("warc", 39, 0), ("corpora", 2228, 0)])
def test_real_files_have_a_row_for_each_record(job, real_data, name, rows, unreadable):
    shards = ingest(job, "web", "default", [real_data / name]).batch.shards
    assert (sum(s.rows for s in shards), sum(s.unreadable for s in shards)) == (rows, unreadable)


def test_real_damaged_files_are_refused_with_their_causes(job, real_data):
    with pytest.raises(CorpusError, match=r"(?s)lf-line-ends.*line ends.*wrong-lengths.*Content-Length"):
        ingest(job, "web", "default", [real_data / "wet-damaged"])


def test_a_figure_keeps_its_code_table_and_caption_but_not_its_picture(read):
    figures = (
        "<figure><pre><code>print(1)</code></pre></figure><figure><table><tr><td>Price</td></tr></table></figure>"
        "<figure><img alt='logo' src='a.png'><figcaption>A map</figcaption></figure><svg><text>icon</text></svg>"
    )
    (page,) = read("a.html", f"<html><body><article><p>Run:</p>{figures}<p>Done.</p></article></body></html>")
    assert page["text"].split() == ["Run:", "print(1)", "Price", "A", "map", "Done."]
