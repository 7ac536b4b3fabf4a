"""Perplexity of documents and of a held-out set, and whether two models differ by more than noise."""

from typing import NamedTuple

import numpy as np

from corpus_assets.errors import CorpusError

CONFIDENCE = 0.95
MIN_DOCUMENTS = 10  # resampling fewer says too little about their spread
_RESAMPLES = 2000


class Likelihoods(NamedTuple):
    """What a language model makes of each document."""

    log10: np.ndarray  # float64: its log-probability
    tokens: np.ndarray  # int64: how many predictions that covers

    @property
    def perplexities(self) -> np.ndarray:
        """NaN where there was nothing to predict."""
        return 10 ** (-self.log10 / np.where(self.tokens > 0, self.tokens, np.nan))


class Estimate(NamedTuple):
    """A value and its confidence interval, which is None below MIN_DOCUMENTS."""

    value: float
    low: float | None
    high: float | None


class Comparison(NamedTuple):
    ratio: Estimate  # the first model's perplexity over the second's: below 1, the first is better
    within_noise: bool


def perplexity(held_out: Likelihoods, seed: int = 0) -> Estimate:
    """The perplexity of all the tokens together, with a bootstrap interval over documents."""
    log10, tokens = (column[held_out.tokens > 0] for column in held_out)
    if not (count := len(tokens)):
        raise CorpusError("The held-out text has no words to predict. Name a set that has some.")
    value = float(10 ** (-log10.sum() / tokens.sum()))
    if count < MIN_DOCUMENTS:
        return Estimate(value, None, None)
    random = np.random.default_rng(seed)
    samples = (random.integers(count, size=count) for _ in range(_RESAMPLES))
    resampled = [10 ** (-log10[sample].sum() / tokens[sample].sum()) for sample in samples]
    tail = _tail(count)
    return Estimate(value, *np.quantile(resampled, [tail, 1 - tail]).tolist())


def compare(first: Likelihoods, second: Likelihoods, seed: int = 0) -> Comparison:
    """Two models on the same documents. Pairing cancels how hard each document is for both."""
    if not np.array_equal(first.tokens, second.tokens):
        raise CorpusError(
            "These scores cover different tokens, so they do not compare. "
            "Evaluate both on the same held-out text, with one vocabulary."
        )
    ratio = perplexity(Likelihoods(first.log10 - second.log10, first.tokens), seed)
    return Comparison(ratio, ratio.low is None or ratio.high is None or ratio.low <= 1 <= ratio.high)


def _tail(count: int) -> float:
    """The share of resamples to cut from each end. Plain percentiles are too narrow for a small set."""
    from scipy.special import ndtr, stdtrit

    return float(ndtr(np.sqrt(count / (count - 1)) * stdtrit(count - 1, (1 - CONFIDENCE) / 2)))
