"""Estimating an interpolated modified Kneser-Ney model (Chen and Goodman 1998), without pruning."""

import numpy as np

from corpus_assets.errors import CorpusError
from corpus_assets.models.index import Index
from corpus_assets.models.ngrams import BACKOFF, ORDER, PROBABILITY, NgramModel, halves, lengthen
from corpus_assets.models.scanning import check_training_size, chunks
from corpus_assets.models.vocabulary import START, Vocabulary
from corpus_assets.store.arrays import frozen
from corpus_assets.text.buffers import Texts

# For counts of 0, 1, 2 and more, when the text is too small or too regular to estimate them. As in KenLM.
_FALLBACK_DISCOUNTS = np.array([0, 0.5, 1, 1.5])
_NEVER = -99  # ARPA's log10 of zero


def estimate(texts: Texts, vocabulary: Vocabulary | None = None) -> NgramModel:
    """A 5-gram model of the documents' lines, over the given vocabulary or else over their own terms.

    Perplexities compare only between models with one vocabulary. That of the held-out text is the one
    to give: it leaves nothing there unknown.
    """
    check_training_size(texts)
    known = vocabulary or Vocabulary.of(texts)
    longer, counts = _count(texts, known)

    # Unigrams are interpolated with the uniform distribution, which is all that an unseen word gets.
    probabilities, freed = _discount(counts.pop(0), np.zeros(len(known.terms.keys), np.uint32), 1)
    probabilities += freed / known.size
    weights = [_as_weights(probabilities)]
    weights[0][START, PROBABILITY] = _NEVER
    for index in longer:
        contexts, suffixes = halves(index.keys)
        own, freed = _discount(counts.pop(0), contexts, len(probabilities))
        weights[-1][:, BACKOFF] = np.log10(freed)
        own += freed[contexts] * probabilities[suffixes]
        probabilities = own
        weights.append(_as_weights(probabilities))
    return NgramModel(known, tuple(longer), tuple(map(frozen, weights)), vocabulary is not None)


def _count(texts: Texts, vocabulary: Vocabulary) -> tuple[list[Index], list[np.ndarray]]:
    """The n-grams from bigrams up, and Kneser-Ney's counts from unigrams up."""
    rows = np.concatenate([vocabulary.sentences(chunk).words for chunk in chunks(texts)])
    if not len(rows):
        raise CorpusError("A language model cannot be trained on text without words. Give it other text.")
    # A gap before each sentence keeps n-grams from spanning two.
    ends = np.arange(len(rows), dtype=np.uint32) + np.cumsum(rows == START, dtype=np.uint32)
    longer, counts = [], [np.zeros(len(vocabulary.terms.keys), np.uint32)]
    for _ in range(ORDER - 1):
        ends, keys = lengthen(ends, rows)
        index, rows = Index.of(keys)
        # A shorter n-gram counts the distinct words before it. One that opens a sentence has none,
        # and keeps its number of occurrences.
        preceded = np.bincount(halves(index.keys[1:])[1], minlength=len(counts[-1]))
        np.copyto(counts[-1], preceded, casting="unsafe", where=preceded > 0)
        longer.append(index)
        counts.append(np.bincount(rows, minlength=len(index.keys)).astype(np.uint32))
    return longer, counts


def _discount(counts: np.ndarray, contexts: np.ndarray, context_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The share of its context that each n-gram keeps, and the share that each context frees."""
    taken = _discounts(counts)[np.minimum(counts, 3)]
    totals = np.bincount(contexts, counts, context_count)
    freed: np.ndarray = np.bincount(contexts, taken, context_count)
    unused = totals == 0
    totals[unused] = freed[unused] = 1
    freed /= totals
    kept = np.subtract(counts, taken, out=taken)
    kept /= totals[contexts]
    return kept, freed


def _discounts(counts: np.ndarray) -> np.ndarray:
    seen = np.array([np.count_nonzero(counts == times) for times in (1, 2, 3, 4)])
    if not seen.all():
        return _FALLBACK_DISCOUNTS
    times = np.arange(1, 4)
    discounts = times - (times + 1) * seen[0] / (seen[0] + 2 * seen[1]) * seen[1:] / seen[:-1]
    # Rounding must not pass off a discount of zero, which would leave unseen words nothing.
    return np.append(0, discounts) if discounts.min() > 1e-9 else _FALLBACK_DISCOUNTS


def _as_weights(probabilities: np.ndarray) -> np.ndarray:
    weights = np.zeros((len(probabilities), 2), np.float32)
    weights[:, PROBABILITY] = np.log10(probabilities)
    return weights
