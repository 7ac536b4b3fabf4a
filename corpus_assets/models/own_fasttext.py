"""A user's own fastText classifier, such as DCLM's, as a quality score."""

import mmap
import re
import struct
from pathlib import Path

import numpy as np

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.text.buffers import Texts

_MAGIC = 793712314
# Magic, dimensions, words and labels. What is skipped is the version and training settings.
_HEADER = struct.Struct("<i4xi52x4xii16x")
_ENTRY = rb"([^\0]*+)\0.{9}"  # a word or label, then its count and kind
_PREFIX = "__label__"


class FastTextClassifier:
    def __init__(self, path: Path, label: str) -> None:
        """`path` is a .bin or .ftz file. `label` names the good class, with or without `__label__`."""
        import fasttext

        labels = _labels(path)
        self._label = label if label in labels else _PREFIX + label
        if self._label not in labels:
            known = (name.removeprefix(_PREFIX) for name in labels)
            raise CorpusError(f"{path} has no label {label}. {did_you_mean(label, known)}")
        try:
            self._model = fasttext.load_model(str(path))
        except ValueError as error:
            raise CorpusError(f"fastText cannot load {path}: {error}") from error

    def score(self, texts: Texts) -> np.ndarray:
        """Each document's probability of the label, read whole and as one line. 0 if it is blank."""
        return np.array([self._score(text.as_py()) for text in texts.to_arrow()], np.float64)

    def _score(self, text: str) -> float:
        if not (line := " ".join(text.strip().splitlines())):
            return 0
        probabilities = dict(zip(*self._model.predict(line, k=-1, on_unicode_error="replace"), strict=True))
        # fastText adds 0.00001 to every probability, and may leave out the least likely labels.
        return min(probabilities.get(self._label, 0), 1)


def _labels(path: Path) -> list[str]:
    """Read from the file, since fastText cannot list them, and hangs or scores wrongly if it is cut short."""
    problem = f"{path} is not a whole fastText classifier. Name a supervised model's .bin or .ftz file."
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        magic, dimensions, words, labels = _HEADER.unpack_from(content)
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, struct.error) as error:
        raise CorpusError(problem) from error
    if magic != _MAGIC or min(dimensions, words + 1, labels) < 1:
        raise CorpusError(problem)
    entries = re.compile(b"(?:%b){%d}+(?P<labels>(?:%b){%d})" % (_ENTRY, words, _ENTRY, labels), re.DOTALL)
    dictionary = entries.match(content, _HEADER.size)
    # The file ends with a matrix of a row for each label, which can be quantized only from 256 rows up.
    shape = content[-4 * labels * dimensions - 16 :][:16]
    if not dictionary or (labels < 256 and shape != struct.pack("<qq", labels, dimensions)):
        raise CorpusError(problem)
    return [name.decode(errors="replace") for name in re.findall(_ENTRY, dictionary["labels"], re.DOTALL)]
