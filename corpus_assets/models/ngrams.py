"""A back-off n-gram language model: how it is laid out, stored, and scores text."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy import uint64

from corpus_assets.models.index import Index
from corpus_assets.models.perplexity import Likelihoods
from corpus_assets.models.scanning import chunks
from corpus_assets.models.vocabulary import START, UNKNOWN, Vocabulary
from corpus_assets.store.arrays import load_arrays, save_arrays
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel
from corpus_assets.text.prefetch import AHEAD, prefetch

ORDER = 5
PROBABILITY, BACKOFF = 0, 1
_ONE = uint64(1)


@dataclass(frozen=True, eq=False)
class NgramModel:
    """A longer n-gram's key is two rows of the order below: itself less its last word, and less its first."""

    vocabulary: Vocabulary
    longer: tuple[Index, ...]  # bigrams and up
    weights: tuple[np.ndarray, ...]  # unigrams and up: float32 log10 PROBABILITY and BACKOFF, by row
    fixed_vocabulary: bool

    @property
    def counts(self) -> list[int]:
        """How many n-grams each order has."""
        return [len(weights) - 1 for weights in self.weights]

    def score(self, texts: Texts) -> Likelihoods:
        """Every term and each line's end is predicted, but for terms outside a fixed vocabulary.

        Scoring those would reward a model for the share of its training text that was unknown.
        """
        parts = [self._score_chunk(chunk) for chunk in chunks(texts)]
        return Likelihoods(*map(np.concatenate, zip(*parts, strict=True)))

    def _score_chunk(self, texts: Texts) -> Likelihoods:
        words, offsets = self.vocabulary.sentences(texts)
        log10 = np.zeros(len(words) + 1, np.float32)
        # The n-grams found so far: where each ends, and its row. Each order overrides the one below.
        ends, rows = np.arange(len(words), dtype=np.uint32), words
        _weigh(self.weights[0], ends, rows, log10)
        for index, weights in zip(self.longer, self.weights[1:], strict=True):
            ends, keys = lengthen(ends, rows)
            rows = index.find(keys)
            found = _drop_absent(ends, rows)
            ends, rows = ends[:found], rows[:found]
            _weigh(weights, ends, rows, log10)
        result = Likelihoods(np.zeros(len(offsets) - 1), np.zeros(len(offsets) - 1, np.int64))
        _add_up(words, offsets, log10, UNKNOWN if self.fixed_vocabulary else START, *result)
        return result

    def save(self, path: Path) -> Path:
        arrays = self.vocabulary.spellings._asdict() | {"fixed": np.array([self.fixed_vocabulary], np.uint8)}
        indexes = (self.vocabulary.terms, *self.longer)
        for n, (index, weights) in enumerate(zip(indexes, self.weights, strict=True), 1):
            arrays |= {f"keys{n}": index.keys, f"slots{n}": index.slots, f"weights{n}": weights}
        return save_arrays(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "NgramModel":
        arrays, orders = load_arrays(path), range(1, ORDER + 1)
        terms, *longer = (Index(arrays[f"keys{n}"], arrays[f"slots{n}"]) for n in orders)
        weights = tuple(arrays[f"weights{n}"] for n in orders)
        vocabulary = Vocabulary(terms, Texts(arrays["data"], arrays["offsets"]))
        return cls(vocabulary, tuple(longer), weights, bool(arrays["fixed"][0]))


def lengthen(ends: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two n-grams that end on neighbouring words make a longer one. Give each one's end and key."""
    longer_ends, keys = np.empty_like(ends), np.empty(len(ends), np.uint64)
    count = _pair_neighbours(ends, rows, longer_ends, keys)
    return longer_ends[:count], keys[:count]


def halves(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each key's context and of its suffix."""
    return (keys >> uint64(32)).astype(np.uint32), keys.astype(np.uint32)


@kernel
def _pair_neighbours(ends: np.ndarray, rows: np.ndarray, longer_ends: np.ndarray, keys: np.ndarray) -> uint64:
    count = uint64(0)
    for i in range(1, len(ends)):
        longer_ends[count], keys[count] = ends[i], uint64(rows[i - 1]) << uint64(32) | uint64(rows[i])
        count += uint64(ends[i] - ends[i - 1] == _ONE)
    return count


@kernel
def _drop_absent(ends: np.ndarray, rows: np.ndarray) -> uint64:
    count = uint64(0)
    for i in range(len(ends)):
        row = rows[i]
        ends[count], rows[count] = ends[i], row
        count += uint64(row != 0)
    return count


@kernel
def _weigh(weights: np.ndarray, ends: np.ndarray, rows: np.ndarray, log10: np.ndarray) -> None:
    for i in range(len(ends)):
        if i + AHEAD < len(ends):
            prefetch(weights, rows[i + AHEAD] * weights.shape[1])
        log10[ends[i]] = weights[rows[i], PROBABILITY]
    # The next word pays the back-off now, and is let off if the next order finds it.
    for i in range(len(ends)):
        log10[ends[i] + _ONE] += weights[rows[i], BACKOFF]


@kernel
def _add_up(
    words: np.ndarray, offsets: np.ndarray, log10: np.ndarray, skip: int, sums: np.ndarray, tokens: np.ndarray
) -> None:
    for document in range(len(sums)):
        total, count = 0.0, 0
        for i in range(uint64(offsets[document]), uint64(offsets[document + 1])):
            if words[i] != START and words[i] != skip:
                total += log10[i]
                count += 1
        sums[document], tokens[document] = total, count
