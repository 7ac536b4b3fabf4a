import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_assets.text.hashing import hash_windows
from corpus_assets.text.terms import room_for_terms, scan_terms
from corpus_assets_tests.reference.terms import term_spans, terms

texts = (
    st.text()
    | st.text("aAb1 .-\néÉΣςσ日本のカKkİi\u0301😀𠀀", min_size=30)
    | st.text("aAİiKk " + "b" * 30, min_size=60)
)


@numba.njit
def _scan(text, width, room):
    hashes, windows = np.empty(room, np.uint64), np.empty(room, np.uint64)
    starts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
    count = scan_terms(text, hashes, starts, ends)
    return (
        hashes[:count],
        starts[:count],
        ends[:count],
        windows[: hash_windows(hashes[:count], width, windows)],
    )


def scan(text, width=1):
    data = np.frombuffer(text.encode(), np.uint8)
    return _scan(data, width, room_for_terms(len(data)))


def pattern(items):
    first = {}
    return [first.setdefault(item, len(first)) for item in items]


@given(texts)
def test_terms_lie_where_the_reference_finds_them(text):
    _, starts, ends, _ = scan(text)
    expected = [(len(text[:start].encode()), len(text[:end].encode())) for start, end in term_spans(text)]
    assert list(zip(starts, ends, strict=True)) == expected


@given(texts)
def test_hashes_are_equal_exactly_when_terms_are(text):
    assert pattern(scan(text)[0]) == pattern(terms(text))


@given(st.lists(st.sampled_from(["a", "b", "c", "a" * 30])), st.integers(1, 4) | st.integers(5, 50))
def test_window_hashes_are_equal_exactly_when_windows_are(runs, width):
    words = list("".join(runs))
    windows = [tuple(words[at : at + width]) for at in range(len(words) - width + 1)]
    assert pattern(scan(" ".join(words), width)[3]) == pattern(windows)


@numba.njit
def _count_terms(text, hashes):
    return scan_terms(text, hashes, None, None)


def test_the_densest_text_is_scanned_within_its_room():
    for size in range(200):
        data, room = np.frombuffer((b"a " * size)[:size], np.uint8), room_for_terms(size)
        hashes = np.zeros(room + 64, np.uint64)
        assert _count_terms(data, hashes[:room]) == (size + 1) // 2
        assert not hashes[room:].any()


@given(st.text("aZ9éдⱥǆ𐐨", min_size=1, max_size=40))
def test_a_term_has_one_hash_in_any_case(word):
    assert len(set(scan(f"{word} {word.upper()} {word.title()}")[0])) == 1


@pytest.mark.parametrize("character", "é日𠀀😀")
def test_a_character_may_straddle_the_edge_of_a_block(character):
    for before in range(58, 66):
        text = f"{'a' * before}{character}{character}b İstanbul ISTANBUL {'x' * 16} {'X' * 17} {'x' * 17}"
        hashes, starts, ends, _ = scan(text)
        found = [text.encode()[start:end].decode() for start, end in zip(starts, ends, strict=True)]
        assert found == [text[start:end] for start, end in term_spans(text)]
        assert pattern(hashes) == pattern(terms(text))
