import numpy as np
import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.models.perplexity import Likelihoods, compare, perplexity


def held_out(seed, documents=200):
    """Documents from a population whose perplexity is 100."""
    random = np.random.default_rng(seed)
    tokens = random.integers(50, 500, documents)
    return Likelihoods(-random.normal(2, 0.3, documents) * tokens, tokens)


def shifted(scores, per_token):
    noise = np.random.default_rng(1).normal(0, 0.01, len(scores.tokens))
    return Likelihoods(scores.log10 + (per_token + noise) * scores.tokens, scores.tokens)


def test_perplexity_weighs_tokens_and_not_documents():
    scores = Likelihoods(np.array([-3.0, -5.0, 0.0]), np.array([3, 1, 0]))
    assert perplexity(scores) == (pytest.approx(100), None, None)


def test_the_interval_usually_holds_the_truth_even_for_few_documents():
    estimates = [perplexity(held_out(seed, documents=10)) for seed in range(100)]
    assert 89 <= sum(low <= 100 <= high for _, low, high in estimates) <= 99


def test_the_interval_follows_the_seed():
    assert perplexity(held_out(0), seed=1) == perplexity(held_out(0), seed=1) != perplexity(held_out(0), seed=2)


def test_pairing_finds_a_gain_that_the_separate_intervals_hide():
    worse = held_out(0)
    better = shifted(worse, 0.005)
    assert perplexity(worse).low < perplexity(better).value
    ratio, within_noise = compare(better, worse)
    assert not within_noise
    assert ratio.low < 10**-0.005 < ratio.high < 1


def test_equally_good_models_are_within_noise():
    assert compare(held_out(0), shifted(held_out(0), 0)).within_noise
    assert compare(held_out(0), held_out(0)) == ((1, 1, 1), True)


def test_a_few_documents_prove_nothing():
    assert compare(held_out(0, 3), shifted(held_out(0, 3), 1)).within_noise


def test_scores_of_different_text_are_not_compared():
    with pytest.raises(CorpusError, match="same held-out text"):
        compare(held_out(0), held_out(1))


def test_an_empty_set_is_refused():
    with pytest.raises(CorpusError, match="no words"):
        perplexity(held_out(0, documents=0))
