import numba
import numpy as np
import pytest
from datasketch import MinHash, MinHashLSH
from hypothesis import given
from hypothesis import strategies as st

from corpus_assets import CorpusError, MinHashDeduplicator
from corpus_assets.dedup import minhash
from corpus_assets.dedup.candidates import bands_and_sketches, most_disagreements
from corpus_assets.dedup.minhash import permutations, shingle_sets, sign
from corpus_assets.dedup.similarity import parities_of, similarity_at_most
from corpus_assets.recipes.dedup import Banding
from corpus_assets.text.buffers import Texts
from corpus_assets_tests.corpora import words
from corpus_assets_tests.reference.terms import jaccard, shingles

texts = st.text() | st.text("ab AB.é日", min_size=10)


def pair(shared, own, seed):
    """Two texts whose similarity is shared / (shared + 2 * own)."""
    common = words(shared + 4, seed)
    return [" ".join(common + words(own, (seed, side))) for side in "ab"]


@given(texts, st.sampled_from([16, 64, 112]), st.integers(1, 5))
def test_signatures_equal_datasketchs_on_the_same_shingle_hashes(text, slots, size):
    expected = MinHash(slots, hashfunc=int, scheme="affine32")
    for shingle in shingle_sets(Texts.of([text]), size).hashes.tolist():
        expected.update(shingle >> 32)
    if expected.is_empty():  # a shorter text is its own shingle
        expected = MinHash(slots, scheme="affine32")
        expected.update(text.encode())
    assert MinHashDeduplicator(slots, shingle_size=size).signature(text) == expected


def test_texts_shorter_than_a_shingle_have_signatures_of_their_own():
    cat, dog, again = map(MinHashDeduplicator().signature, ("cat", "dog", "cat"))
    assert (cat.jaccard(dog), cat.jaccard(again)) == (0, 1)


@given(texts, texts, st.integers(1, 3))
def test_jaccard_is_exact(a, b, size):
    expected = 1.0 if not b else jaccard(shingles(a, size), shingles(a + b, size))
    assert MinHashDeduplicator(shingle_size=size).jaccard(a, a + b) == expected


@numba.njit
def _at_most(sets, parities):
    return similarity_at_most(sets, parities, 0, 1)


@given(st.integers(0, 3000), st.integers(1, 3000) | st.integers(1, 30))
def test_the_quick_bound_is_never_below_the_similarity_and_is_close_for_small_differences(shared, own):
    sets, exact = shingle_sets(Texts.of(pair(shared, own, seed=0)), 5), shared / (shared + 2 * own)
    bound = _at_most(sets, parities_of(sets))
    assert exact <= bound <= (exact + 0.05 if own <= 30 and shared >= 200 else 1)


@pytest.mark.parametrize(("shared", "own"), [(40, 80), (100, 50), (160, 20)])
def test_agreement_approximates_jaccard(shared, own):
    dedup = MinHashDeduplicator()
    pairs = [pair(shared, own, seed) for seed in range(60)]
    estimates = [dedup.signature(a).jaccard(dedup.signature(b)) for a, b in pairs]
    assert np.mean(estimates) == pytest.approx(shared / (shared + 2 * own), abs=0.025)


def test_a_near_copy_shares_a_band_with_its_original_in_datasketchs_index():
    dedup, index = MinHashDeduplicator(), MinHashLSH(num_perm=64, params=(16, 4))
    original, near_copy = pair(180, 10, 0)
    index.insert("original", dedup.signature(original))
    index.insert("other", dedup.signature(" ".join(words(190, 1))))
    assert index.query(dedup.signature(near_copy)) == ["original"]


def test_pairs_on_the_threshold_become_candidates():
    both = [text for seed in range(2000) for text in pair(80, 10, seed)]
    keys, sketches = bands_and_sketches(sign(Texts.of(both), 5, permutations(64)), Banding(16, 4), 0)
    differing = np.bitwise_count(np.bitwise_or.reduce(sketches[::2] ^ sketches[1::2], axis=1))
    found = (keys[::2] == keys[1::2]).any(axis=1) & (differing <= most_disagreements(0.8))
    assert found.mean() >= 0.998


def test_the_default_banding_at_0_8_is_16_by_4():
    assert Banding.choose(0.8, None, None) == (16, 4)


def test_a_banding_that_would_miss_most_pairs_is_refused_with_its_recall():
    with pytest.raises(CorpusError, match=r"recall of 0\.002%"):
        MinHashDeduplicator(780, 13, 60).deduplicate(["text"], threshold=0.8)


def test_the_densest_texts_are_signed_within_their_scratch_space(monkeypatch):
    def sign_with_a_guard(*arguments):
        *others, mixed, signatures = arguments
        guarded = np.zeros(len(mixed) + 8, np.uint32)
        kernel(*others, guarded[: len(mixed)], signatures)
        assert guarded.any() and not guarded[len(mixed) :].any()

    kernel = minhash._sign
    monkeypatch.setattr(minhash, "_sign", sign_with_a_guard)
    for terms in range(1, 40):
        sign(Texts.of([" ".join("a" * terms)]), 1, permutations(64))
