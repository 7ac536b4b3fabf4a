"""A language model's words, and text as sentences of their numbers."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.models.index import Index
from corpus_assets.models.scanning import Terms, check_training_size, room_for
from corpus_assets.store.arrays import frozen
from corpus_assets.text.buffers import Texts

# A word's number is its row in the index. These three come before the terms, and are their own keys.
UNKNOWN, START, END = 1, 2, 3
_MARKS = ["", "<unk>", "<s>", "</s>"]


class Sentences(NamedTuple):
    """Document i is `words[offsets[i]:offsets[i + 1]]`: START, terms and END for each line with a term."""

    words: np.ndarray  # uint32
    offsets: np.ndarray  # int64


class Vocabulary(NamedTuple):
    terms: Index  # of their hashes
    spellings: Texts  # by row

    @classmethod
    def of(cls, texts: Texts) -> "Vocabulary":
        """Every term of the documents."""
        check_training_size(texts)
        spans = np.zeros((room_for(texts), 2), np.int64)
        marks = np.array([UNKNOWN, START, END], np.uint64)
        index, rows = Index.of(np.concatenate([marks, Terms.of(texts, spans).hashes]))
        is_new = np.diff(np.maximum.accumulate(rows))[len(marks) - 1 :] > 0
        # First uses lie in order, so their bounds cut the text into terms and the stretches between.
        pieces = Texts(texts.data, np.append(0, spans[: len(is_new)][is_new])).to_arrow()
        terms = pc.replace_substring(pc.utf8_lower(pieces[1::2]), "ς", "σ")
        return cls(index, Texts.of(pa.concat_arrays([pa.array(_MARKS, terms.type), terms])))

    @property
    def size(self) -> int:
        """How many words can be predicted: the terms, UNKNOWN and END."""
        return len(self.terms.keys) - 2

    def sentences(self, texts: Texts) -> Sentences:
        first, last = texts.offsets[0], texts.offsets[-1]
        breaks = first + np.flatnonzero(texts.data[first:last] == ord("\n"))
        lines = frozen(np.sort(np.concatenate([texts.offsets, breaks]), kind="stable"))
        hashes, bounds = Terms.of(Texts(texts.data, lines))
        has_terms = np.diff(bounds) > 0
        edges = np.column_stack([bounds[:-1], bounds[1:]])[has_terms]
        numbers = np.maximum(self.terms.find(hashes), UNKNOWN)
        words = np.insert(numbers, edges.ravel(), np.tile([START, END], len(edges)))
        marks_before = 2 * np.append(0, np.cumsum(has_terms))
        return Sentences(words, (bounds + marks_before)[np.searchsorted(lines, texts.offsets)])
