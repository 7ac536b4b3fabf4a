import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.reading import read_records

ROWS = [["1", 'Café, "hot"; good', "fr"], ["2", "Two\nlines", "en"], ["3", "text", "en"]]


def table(header=("id", "text", "lang"), rows=ROWS, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([header, *rows])
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        table(),
        table(lineterminator="\n").rstrip(),
        "\ufeff" + table(quoting=csv.QUOTE_ALL),
        table(delimiter="\t"),
        table(delimiter="|"),
        "sep=;\r\n" + table(delimiter=";"),
        "Monthly export\r\n\r\n" + table(),
        "Monthly export,,\r\nMade,today,\r\n,,\r\n" + table(),
        table().replace("\r\n", "\r\n\r\n,,\r\n"),
        table().replace("\r\n", ",,\r\n"),
        table(header=("ID", " Text ", "lang")),
        'id, text, lang\n1, "Café, ""hot""; good", fr\n2, "Two\nlines", en\n3, text, en\n',
    ],
    ids=range(12),
)
def test_resavings_give_the_same_documents(read, content):
    assert [(row["record"], row["id"], row["text"], row["metadata"]) for row in read("a.csv", content)] == [
        (int(id), id, text, f'{{"lang":"{lang}"}}') for id, text, lang in ROWS
    ]


def test_a_single_column_may_hold_bare_commas(read):
    rows = read("a.csv", "Reviews\ntext\nGood, cheap\nBad\nFine\n")
    assert [row["text"] for row in rows] == ["Good, cheap", "Bad", "Fine"]


def test_a_file_written_without_quoting_keeps_its_quotes(read):
    rows = read("a.tsv", 'id\ttext\n1\t"No," she said\n2\tA 5" nail\n')
    assert [row["text"] for row in rows] == ['"No," she said', 'A 5" nail']


def test_a_cell_that_says_text_is_not_the_header(read):
    with pytest.raises(CorpusError, match="the fields are: kind, body"):
        read("a.csv", "kind,body\ntext,Hello\nimage,Sun\n")


def test_unnamed_and_repeated_columns_are_kept(read):
    assert read("a.csv", ",text,n,n\n0,a,1,2\n")[0]["metadata"] == '{"unnamed_1":"0","n":"1","n_2":"2"}'


def test_bad_rows_have_their_causes(read):
    rows = read("a.csv", b"id,text\n1,a\n2,b,c\n3,caf\xe9\n4,d\n")
    assert [row["text"] for row in rows] == ["a", None, None, "d"]
    assert "3 cells" in rows[1]["error"]
    assert "--encoding" in rows[2]["error"]


@pytest.mark.parametrize("content", ['id,text\n1,"open\n2,b\n', 'id,text\n1,"open\n2,"b"\n3,c\n'])
def test_an_open_quote_never_swallows_rows_silently(read, content):
    with pytest.raises(CorpusError, match="not closed"):
        read("a.csv", content)


def test_utf16_is_named_and_read_on_request(read):
    with pytest.raises(CorpusError, match=r"not UTF-8.*--encoding"):
        read("a.csv", table().encode("utf-16"))
    assert read("a.csv", table().encode("utf-16"), encoding="utf-16") == read("a.csv", table())


@given(st.lists(st.text('a,;\t|" \r\né'), min_size=1, max_size=5), st.sampled_from(",;\t"))
def test_whatever_a_csv_writer_writes_comes_back(save, texts, separator):
    path = save("a.csv", table(("n", "question"), list(enumerate(texts)), delimiter=separator))
    assert [record.fields["question"] for record in read_records(str(path))] == texts


def test_quotes_escaped_by_a_backslash_are_read_or_refused(read):
    rows = read("a.csv", 'id,text\n1,"Say \\"hi\\" now"\n2,"a \\"b\\", c"\n3,"C:\\"\n')
    assert [row["text"] for row in rows] == ['Say "hi" now', 'a "b", c', "C:\\"]
    with pytest.raises(CorpusError, match="not closed"):
        read("a.csv", 'id,text\n1,"Say \\"hi\\"\nnow"\n')


def test_a_workbook_is_named_as_such(read):
    with pytest.raises(CorpusError, match="save it as CSV"):
        read("a.xlsx", b"PK\x03\x04")
