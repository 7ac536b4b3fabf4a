import numba
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings

from corpus_assets.text.buffers import Texts
from corpus_assets.text.lines import split_lines
from corpus_assets.text.sentences import scan_sentences
from corpus_assets.text.words import count_words, flag_bytes, tokenize
from corpus_assets_tests import awkward_text
from corpus_assets_tests.reference import words as reference


def pieces(texts, found):
    strings = [bytes(texts.data[a:b]).decode() for a, b in zip(found.starts, found.ends, strict=True)]
    return [strings[a:b] for a, b in zip(found.offsets, found.offsets[1:], strict=False)]


@numba.njit
def _scan_sentences(text, starts, ends):
    return scan_sentences(text, starts, ends)


def sentences(text):
    data = Texts.of([text]).data
    starts, ends = np.zeros((2, len(data) // 2 + 1), np.int64)
    return [bytes(data[starts[i] : ends[i]]).decode() for i in range(_scan_sentences(data, starts, ends))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't go... well-known and/or", "Don't go ... well - known and / or"),
        ("1,000.5 at 10:30, a@b.org", "1,000.5 at 10:30 , a@b.org"),
        ("(https://a.org/b-c?d=1).", "( https://a.org/b-c?d=1 ) ."),
        ("日本語abc l’été -- हिन्दी", "日 本 語 abc l’été -- हिन्दी"),
    ],
)
def test_marks_are_split_off_unless_they_stand_inside_a_word(text, expected):
    texts = Texts.of([text])
    assert pieces(texts, tokenize(texts, flag_bytes(texts))) == [expected.split()]


@settings(max_examples=300)
@given(awkward_text.batches)
def test_tokens_words_and_lines_equal_the_reference(batch):
    texts, expected = Texts.of(batch), [reference.tokens_and_words(text) for text in batch]
    assert pieces(texts, tokenize(texts, flag_bytes(texts))) == [tokens for tokens, _ in expected]
    assert count_words(texts).tolist() == [len(words) for _, words in expected]
    assert pieces(texts, split_lines(texts)) == [reference.lines(text) for text in batch]


def test_words_are_counted_in_slices_nulls_no_documents_and_many_parts():
    assert count_words(Texts.of(pa.array(["a", "b c", None, "d e f"])[1:])).tolist() == [2, 0, 3]
    assert count_words(Texts.of([])).tolist() == []
    assert count_words(Texts.of(["ab " * size for size in range(1500)])).tolist() == list(range(1500))


def test_initials_abbreviations_and_ellipses_end_no_sentence():
    expected = ['Mr. J. Doe paid 3.50, e.g. "now."', "Well... why?", "好。", "是", "Next line"]
    assert sentences('Mr. J. Doe paid 3.50, e.g. "now." Well... why? 好。是\nNext line') == expected


@given(awkward_text.texts)
def test_sentences_equal_the_reference(text):
    assert sentences(text) == reference.sentences(text)
