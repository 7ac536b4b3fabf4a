"""Language identification: lid.176 in a kernel, on a sample that grows while the answer is unsure.

The model averages a vector for each word and for each of its character n-grams. So a word's sum can be
remembered, and a sample can be extended without reading it again.
"""

import threading
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy import float32, uint32, uint64

from corpus_assets.filtering.language_model import BUCKETS, DIMENSIONS, load_model
from corpus_assets.filtering.pages import Columns, Pages
from corpus_assets.text.bits import BLOCK, add_row, bits_between, count_bits, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.spans import count_flagged, hash_span
from corpus_assets.text.words import LETTER, UPPER

WINDOW = 64  # bytes
# After this many windows, stop if the top label has this score.
STOPS = np.array([(4, 0.92), (8, 0.82), (16, 0.74), (32, 0.68), (64, 0.5), (256, 0.0)])

_SLOTS, _ONE, _SPACE = 2**15, uint64(1), 32
_FNV_START, _FNV_PRIME = uint32(2166136261), uint32(16777619)
_local = threading.local()


class _Tables(NamedTuple):
    vectors: np.ndarray
    bucket_runs: np.ndarray
    word_keys: np.ndarray  # the vocabulary, as an open-addressing table
    word_rows: np.ndarray
    seen_keys: np.ndarray  # the words last met, with their sums and how many vectors are in each
    seen_sums: np.ndarray
    seen_counts: np.ndarray


def identify(pages: Pages, window: int = WINDOW) -> Columns:
    model = load_model()
    labels, scores = np.empty(len(pages), np.int64), np.empty(len(pages))
    forks, chances = np.empty(len(model.labels), np.int64), np.empty(len(model.labels))
    tree = model.nodes, model.children, forks, chances
    _identify(
        *_without_shouting(pages),
        window,
        STOPS,
        _tables(),
        *tree,
        np.empty((1, DIMENSIONS), float32),
        labels,
        scores,
    )
    return {"language": model.labels[labels], "language_score": np.minimum(scores, 1)}


def _without_shouting(pages: Pages) -> Texts:
    """The model mistakes the language of text in capitals, so such a document is read in lower case."""
    shouts = np.empty(len(pages), bool)
    _find_shouting(pages.flags, pages.texts.offsets, shouts)
    if not shouts.any():
        return pages.texts
    texts = pages.texts.to_arrow()
    return Texts.of(pc.replace_with_mask(texts, shouts, pc.utf8_lower(texts.filter(shouts))))


@kernel
def _find_shouting(flags: np.ndarray, offsets: np.ndarray, shouts: np.ndarray) -> None:
    for document in range(len(shouts)):
        start, end = offsets[document], offsets[document + 1]
        shouts[document] = 2 * count_flagged(flags, start, end, UPPER) > count_flagged(flags, start, end, LETTER)


def _tables() -> _Tables:
    """One set for each thread, since kernels write to it without the interpreter's lock."""
    if not hasattr(_local, "tables"):
        model = load_model()
        keys, rows = np.zeros(_SLOTS, uint64), np.full(_SLOTS, len(model.vectors) - 1, np.uint16)
        _index_words(*Texts.of(word.decode() for word in model.words), keys, rows)
        seen = np.zeros(_SLOTS, uint64), np.zeros((_SLOTS, DIMENSIONS), float32), np.zeros(_SLOTS, np.int32)
        _local.tables = _Tables(model.vectors, model.bucket_runs, keys, rows, *seen)
    return _local.tables


@kernel
def _index_words(data: np.ndarray, offsets: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    for word in range(len(offsets) - 1):
        key = hash_span(data, offsets[word], offsets[word + 1])
        slot = _slot(keys, key)
        keys[slot], rows[slot] = key, word


@step
def _slot(keys: np.ndarray, key: uint64) -> uint64:
    slot = key % uint64(_SLOTS)
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + _ONE) % uint64(_SLOTS)
    return slot


@kernel
def _identify(
    data: np.ndarray,
    offsets: np.ndarray,
    window: int,
    stops: np.ndarray,
    tables: _Tables,
    nodes: np.ndarray,
    children: np.ndarray,
    forks: np.ndarray,
    chances: np.ndarray,
    total: np.ndarray,
    labels: np.ndarray,
    scores: np.ndarray,
) -> None:
    for document in range(len(labels)):
        text = data[offsets[document] : offsets[document + 1]]
        windows = len(text) // window + 1
        stride, read, count = _stride(windows), 0, 1
        for i in range(DIMENSIONS):
            total[0, i] = tables.vectors[0, i]  # the end-of-line word
        for stop in range(len(stops)):
            while read < min(stops[stop, 0], windows):
                at = (read + 1) * stride % windows * window
                count += _add_words(text, _word_edge(text, at), _word_edge(text, at + window), tables, total)
                read += 1
            labels[document], scores[document] = _top_label(total, count, nodes, children, forks, chances)
            if read == windows or scores[document] >= stops[stop, 1]:
                break


@step
def _stride(windows: int) -> int:
    """A step near the golden ratio that visits every window once, so any first few are evenly spread."""
    stride = np.int64(windows * 0.618)
    while True:
        divisor, rest = stride, windows
        while rest:
            divisor, rest = rest, divisor % rest  # type: ignore[assignment]
        if divisor == 1:
            return stride  # type: ignore[return-value]
        stride += 1


@step
def _word_edge(text: np.ndarray, at: int) -> int:
    """The next space, or in text without one nearby, the next character."""
    if at == 0 or at >= len(text):
        return min(at, len(text))
    distance = take_bit(bits_between(text, at, 0, _SPACE, 0))[0]
    if distance < BLOCK // 2:
        return at + distance
    while text[at] & 0xC0 == 0x80:
        at += 1
    return at


@step
def _add_words(text: np.ndarray, start: int, end: int, tables: _Tables, total: np.ndarray) -> int:
    """Add the vectors of the words in a range to `total`, and return how many vectors that was."""
    count = 0
    for block in range(start, end + 1, BLOCK):
        spaces = bits_between(text, block, 0, _SPACE, 0)
        if end - block < BLOCK:
            spaces |= _ONE << uint64(end - block)
        while spaces and start <= end:
            bit, spaces = take_bit(spaces)
            if start < block + bit:
                key = hash_span(text, start, block + bit)
                slot = key % uint64(_SLOTS)
                if tables.seen_keys[slot] != key:
                    _remember(text, start, block + bit, key, slot, tables)
                add_row(total, 0, tables.seen_sums, slot)
                count += tables.seen_counts[slot]
            start = block + bit + 1
    return count


@step
def _remember(text: np.ndarray, start: int, end: int, key: uint64, slot: uint64, tables: _Tables) -> None:
    """Sum the vectors of a word and of the n-grams of `<word>`, which fastText hashes with FNV-1a."""
    vectors, sums, unknown = tables.vectors, tables.seen_sums, len(tables.vectors) - 1
    row = uint64(tables.word_rows[_slot(tables.word_keys, key)])
    count = np.int64(row != unknown)
    for i in range(DIMENSIONS):
        sums[slot, i] = 0
    add_row(sums, slot, vectors, row)
    # The hashes of the last one, two, three and four characters.
    one = two = three = _fnv(_FNV_START, np.uint8(60))  # <
    at, characters = start, 1
    while at <= end:
        one, two, three, four = _FNV_START, one, two, three
        while True:
            byte = text[uint64(at)] if at < end else np.uint8(62)  # >
            one, two, three, four = _fnv(one, byte), _fnv(two, byte), _fnv(three, byte), _fnv(four, byte)
            at += 1
            if at >= end or text[uint64(at)] & 0xC0 != 0x80:
                break
        characters += 1
        for gram, whole in ((two, characters >= 2), (three, characters >= 3), (four, characters >= 4)):
            row = _row_of(tables.bucket_runs, gram, whole, uint64(unknown))
            count += row != unknown
            add_row(sums, slot, vectors, row)
    tables.seen_keys[slot], tables.seen_counts[slot] = key, count


@step
def _row_of(runs: np.ndarray, gram: uint32, is_whole: bool, unknown: uint64) -> uint64:
    bucket = uint64(uint32(gram) % uint32(BUCKETS))
    run, bit = bucket >> uint64(5), _ONE << (bucket & uint64(31))
    mask = uint64(runs[run, 1])
    row, is_known = runs[run, 0] + uint64(count_bits(mask & bit - _ONE)), (mask & bit != 0) & is_whole
    return unknown - (unknown - row) * uint64(is_known)  # a branch here could not be predicted


@step
def _fnv(value: uint32, byte: np.uint8) -> uint32:
    return uint32(uint32(value ^ uint32(np.int8(byte))) * _FNV_PRIME)  # fastText's bytes are signed


@step
def _top_label(
    total: np.ndarray,
    count: int,
    nodes: np.ndarray,
    children: np.ndarray,
    forks: np.ndarray,
    chances: np.ndarray,
) -> tuple[int, float]:
    """Search the tree of labels, likelier branch first, leaving those that cannot beat the best so far."""
    labels, best, best_chance = len(children) + 1, 0, 0.0
    forks[0], chances[0], waiting = 2 * labels - 2, 1.0, 1
    while waiting:
        waiting -= 1
        node, chance = forks[waiting], chances[waiting]
        if chance <= best_chance:
            continue
        if node < labels:
            best, best_chance = node, chance
            continue
        logit = 0.0
        for i in range(DIMENSIONS):
            logit += nodes[node - labels, i] * total[0, i]
        likelier, share = np.int64(logit > 0), 1 / (1 + np.exp(-abs(logit) / count))
        forks[waiting], chances[waiting] = children[node - labels, 1 - likelier], chance * (1 - share + 1e-5)
        forks[waiting + 1], chances[waiting + 1] = children[node - labels, likelier], chance * (share + 1e-5)
        waiting += 2
    return best, best_chance
