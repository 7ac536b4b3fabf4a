"""Some documents, with each scan of them made once and shared by the steps that need it."""

from functools import cached_property

import numpy as np

from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel
from corpus_assets.text.lines import Lines, count_breaks, split_lines
from corpus_assets.text.spans import count_characters
from corpus_assets.text.words import Tokens, count_tokens, flag_bytes, tokenize

Columns = dict[str, np.ndarray]


class Pages:
    def __init__(self, texts: Texts) -> None:
        self.texts = texts

    def __len__(self) -> int:
        return len(self.texts.offsets) - 1

    def counters(self, *names: str) -> np.ndarray:
        """A record of zeros for each document, so that a kernel can count by name."""
        return np.zeros(len(self), [(name, np.int64) for name in names])

    @cached_property
    def flags(self) -> np.ndarray:
        return flag_bytes(self.texts)

    @cached_property
    def _counts(self) -> np.ndarray:
        return count_tokens(self.texts, self.flags)

    @property
    def word_counts(self) -> np.ndarray:
        return self._counts[0]

    @property
    def token_counts(self) -> np.ndarray:
        return self._counts[1]

    @cached_property
    def tokens(self) -> Tokens:
        return tokenize(self.texts, self.flags)

    @cached_property
    def lines(self) -> Lines:
        return split_lines(self.texts)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each document's `characters` and line `breaks`. A CRLF is one of each."""
        lengths = self.counters("characters", "breaks")
        _measure_lengths(*self.texts, lengths)
        return lengths


@kernel
def _measure_lengths(data: np.ndarray, offsets: np.ndarray, lengths: np.ndarray) -> None:
    for document in range(len(lengths)):
        start, end = offsets[document], offsets[document + 1]
        breaks, pairs = count_breaks(data, start, end)
        lengths[document].breaks = breaks
        lengths[document].characters = count_characters(data, start, end) - pairs


def ratio(count: np.ndarray, total: np.ndarray) -> np.ndarray:
    return count / np.maximum(total, 1)
