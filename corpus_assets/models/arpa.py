"""Writing an n-gram model as ARPA text, which KenLM and SRILM read."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus_assets.models.ngrams import BACKOFF, ORDER, PROBABILITY, NgramModel, halves
from corpus_assets.store.files import atomically
from corpus_assets.text.buffers import Texts

_LINES_AT_ONCE = 2**16


def write_arpa(model: NgramModel, path: Path) -> Path:
    with atomically(path) as temporary, temporary.open("wb") as file:
        file.write(b"\\data\\\n")
        file.writelines(b"ngram %d=%d\n" % entry for entry in enumerate(model.counts, 1))
        for n, count in enumerate(model.counts, 1):
            file.write(b"\n\\%d-grams:\n" % n)
            for first in range(1, count + 1, _LINES_AT_ONCE):
                lines = _lines(model, n, np.arange(first, min(first + _LINES_AT_ONCE, count + 1)))
                file.write(lines.data[: lines.offsets[-1]].data)
        file.write(b"\n\\end\\\n")
    return path


def _lines(model: NgramModel, n: int, rows: np.ndarray) -> Texts:
    spellings = model.vocabulary.spellings.to_arrow()
    ngrams = _joined(" ", *map(spellings.take, _words(model, n, rows)))
    weights = model.weights[n - 1][rows]
    fields = [weights[:, PROBABILITY], ngrams] + [weights[:, BACKOFF]] * (n < ORDER)
    return Texts.of(_joined("\n", _joined("\t", *fields), ""))


def _words(model: NgramModel, n: int, rows: np.ndarray) -> list[np.ndarray]:
    """The n-grams' first words, their second words, and so on."""
    parts = [rows]
    for index in reversed(model.longer[: n - 1]):
        contexts, suffixes = zip(*(halves(index.keys[part]) for part in parts), strict=True)
        parts = [*contexts, suffixes[-1]]
    return parts


def _joined(separator: str, *columns: object) -> pa.Array:
    return pc.binary_join_element_wise(*(pc.cast(part, pa.large_string()) for part in (*columns, separator)))
