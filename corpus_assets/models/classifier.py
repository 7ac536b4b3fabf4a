"""GPT-3's quality classifier: logistic regression on hashed terms."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.errors import CorpusError
from corpus_assets.models.scanning import Terms, check_training_size, chunks
from corpus_assets.store.arrays import frozen, load_arrays, save_arrays
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel

BUCKETS = 2**20
FOLDS = 5  # one is held out
# The penalty is on the mean loss, so that more examples do not drive all scores to 0 and 1, where
# the Pareto rule would be a plain cut.
_PENALTY = 3e-4


class Features(NamedTuple):
    """Document i has the distinct `buckets[offsets[i]:offsets[i + 1]]`, each with the value `scales[i]`."""

    buckets: np.ndarray  # uint32
    offsets: np.ndarray  # int64

    @classmethod
    def of(cls, texts: Texts) -> "Features":
        hashes, offsets = Terms.of(texts)
        features = cls(np.empty(len(hashes), np.uint32), np.zeros_like(offsets))
        _distinct_buckets(hashes, offsets, np.zeros(BUCKETS, np.uint8), *features)
        return cls(features.buckets[: features.offsets[-1]], features.offsets)

    @property
    def scales(self) -> np.ndarray:
        """What gives each document's vector a length of 1."""
        return np.maximum(np.diff(self.offsets), 1) ** -0.5

    def sums(self, by_bucket: np.ndarray) -> np.ndarray:
        sums = np.zeros(len(self.offsets) - 1)
        _sum_weights(self.buckets, self.offsets, by_bucket, sums)
        return sums


@dataclass(frozen=True, eq=False)
class QualityClassifier:
    weights: np.ndarray  # float32, by bucket
    bias: float
    held_out_auc: float | None  # None when there were too few examples to hold out both kinds

    def score(self, texts: Texts) -> np.ndarray:
        """Each document's probability of being a positive, were both kinds as common. 0 without terms."""
        return np.concatenate([self._score(Features.of(chunk)) for chunk in chunks(texts)])

    def _score(self, features: Features) -> np.ndarray:
        logits = features.sums(self.weights) * features.scales + self.bias
        return (np.diff(features.offsets) > 0) / (1 + np.exp(-logits))

    def save(self, path: Path) -> Path:
        auc = [] if self.held_out_auc is None else [self.held_out_auc]
        arrays = {"weights": self.weights, "bias": np.array([self.bias]), "auc": np.array(auc)}
        return save_arrays(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> "QualityClassifier":
        arrays = load_arrays(path)
        return cls(arrays["weights"], arrays["bias"].item(), next(iter(arrays["auc"].tolist()), None))


def train_classifier(positives: Texts, negatives: Texts) -> QualityClassifier:
    """Fit on all the examples. The AUC is that of a first fit, on the fifth that it was not shown."""
    from scipy.sparse import vstack
    from sklearn.metrics import roc_auc_score

    check_training_size(positives, negatives)
    matrices, folds = zip(_examples(positives, "positive"), _examples(negatives, "negative"), strict=True)
    matrix, held_out = vstack(matrices), np.concatenate(folds) == 0
    labels = np.repeat([True, False], list(map(len, folds)))
    auc = None
    if len(set(labels[held_out])) == len(set(labels[~held_out])) == 2:
        trial = _fit(matrix[~held_out], labels[~held_out])
        auc = float(roc_auc_score(labels[held_out], trial.decision_function(matrix[held_out])))
    final = _fit(matrix, labels)
    return QualityClassifier(frozen(final.coef_[0].astype(np.float32)), float(final.intercept_[0]), auc)


def _examples(texts: Texts, kind: str) -> tuple[Any, np.ndarray]:
    """A sparse matrix of the documents that have terms, and each one's fold."""
    from scipy.sparse import csr_matrix

    features = Features.of(texts)
    sizes = np.diff(features.offsets)
    if not sizes.any():
        raise CorpusError(f"The quality classifier has no {kind} example with words in it. Give it some.")
    matrix = csr_matrix((np.repeat(features.scales, sizes), *features), shape=(len(sizes), BUCKETS))
    # The fold follows from the content, so a copy of a training document is never held out.
    folds = features.sums(frozen(np.arange(BUCKETS, dtype=np.float32))) % FOLDS
    return matrix[sizes > 0], folds[sizes > 0]


def _fit(matrix: Any, labels: np.ndarray) -> Any:
    from sklearn.linear_model import LogisticRegression

    # The dual solver calls no BLAS, whose sums depend on the number of threads.
    solver = {"solver": "liblinear", "dual": True, "random_state": 0, "max_iter": 10_000}
    model = LogisticRegression(C=1 / (_PENALTY * len(labels)), class_weight="balanced", **solver)
    return model.fit(matrix, labels)


@kernel
def _distinct_buckets(
    hashes: np.ndarray, term_offsets: np.ndarray, seen: np.ndarray, buckets: np.ndarray, offsets: np.ndarray
) -> None:
    count = uint64(0)
    for document in range(len(offsets) - 1):
        for term in hashes[term_offsets[document] : term_offsets[document + 1]]:
            bucket = term & uint64(BUCKETS - 1)
            buckets[count] = bucket
            count += uint64(seen[bucket] == 0)
            seen[bucket] = 1
        offsets[document + 1] = count
        for used in buckets[offsets[document] : offsets[document + 1]]:
            seen[used] = 0


@kernel
def _sum_weights(buckets: np.ndarray, offsets: np.ndarray, weights: np.ndarray, sums: np.ndarray) -> None:
    for document in range(len(sums)):
        total = 0.0
        for bucket in buckets[offsets[document] : offsets[document + 1]]:
            total += weights[bucket]
        sums[document] = total
