from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_assets.errors import CorpusError
from corpus_assets.models import scanning
from corpus_assets.models.arpa import write_arpa
from corpus_assets.models.kneser_ney import estimate
from corpus_assets.models.ngrams import NgramModel
from corpus_assets.models.perplexity import perplexity
from corpus_assets.models.vocabulary import Vocabulary
from corpus_assets.text.buffers import Texts
from corpus_assets_tests.reference.kneser_ney import KneserNey
from corpus_assets_tests.reference.prose import prose
from corpus_assets_tests.reference.terms import terms

PIECES = ["a ", "A ", "b ", "c ", "d", "É ", "語", "\n", "\r\n", ". ", "<s>"]
DOCUMENTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=8)
TRAINING = {
    "prose": [*prose(60, seed=0, words=40), "ΟΔΌΣ İz 日本語 <unk>"],
    "one word": ["w0"],
    "one line repeated": ["w0 w1 w2 w3 w4 w5"] * 50,
}


def train(documents, vocabulary_text=None):
    vocabulary = None if vocabulary_text is None else Vocabulary.of(Texts.of(vocabulary_text))
    return estimate(Texts.of(documents), vocabulary)


def assert_scores_as_reference(training, documents, vocabulary_text=None):
    reference = KneserNey(training, vocabulary_text)
    expected = [reference.score(text) for text in documents]
    scores = train(training, vocabulary_text).score(Texts.of(documents))
    assert scores.tokens.tolist() == [tokens for _, tokens in expected]
    assert scores.log10 == pytest.approx([log10 for log10, _ in expected], abs=1e-4)


def read_arpa(path):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n") if "\t" in line]
    probabilities = {tuple(row[1].split()): 10 ** float(row[0]) for row in rows}
    backoffs = {tuple(row[1].split()): 10 ** float(row[2]) for row in rows if len(row) == 3}
    return probabilities, backoffs


@given(DOCUMENTS, DOCUMENTS, st.none() | DOCUMENTS)
def test_scores_match_plain_kneser_ney(training, others, vocabulary_text):
    assert_scores_as_reference([*training, "a"], training + others, vocabulary_text)


def test_estimated_discounts_match_plain_kneser_ney():
    training = prose(200, seed=0, words=3000)
    assert [0, 0.5, 1, 1.5] not in KneserNey(training).discounts
    assert_scores_as_reference(training, prose(30, seed=1, words=3000))


@pytest.mark.parametrize("vocabulary_text", [None, ["w0 w1 w2 unseen"]])
@pytest.mark.parametrize("training", TRAINING.values(), ids=TRAINING)
def test_every_context_sums_to_one(training, vocabulary_text, tmp_path):
    probabilities, backoffs = read_arpa(write_arpa(train(training, vocabulary_text), tmp_path / "m.arpa"))
    words = [ngram[0] for ngram in probabilities if len(ngram) == 1]
    followers = defaultdict(dict)
    for ngram, probability in probabilities.items():
        followers[ngram[:-1]][words.index(ngram[-1])] = probability

    def distribution(context):
        result = distribution(context[1:]) * backoffs[context] if context else np.zeros(len(words))
        result[list(followers[context])] = list(followers[context].values())
        return result

    assert [distribution(context).sum() for context in [(), *backoffs]] == pytest.approx(
        np.ones(len(backoffs) + 1), abs=1e-5
    )


@pytest.mark.parametrize("vocabulary_text", [None, ["w0 w1 w2 unseen"]])
@pytest.mark.parametrize("training", TRAINING.values(), ids=TRAINING)
def test_kenlm_gives_our_scores_from_our_arpa(training, vocabulary_text, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model = train(training, vocabulary_text)
    theirs = kenlm.Model(str(write_arpa(model, tmp_path / "m.arpa")))
    documents = [*training, *prose(30, seed=1), "οδός iZ 日本 unseen"]
    expected = [
        sum(
            log10
            for line in text.split("\n")
            for log10, _, unknown in theirs.full_scores(" ".join(terms(line)))
            if not (unknown and vocabulary_text)
        )
        for text in documents
    ]
    assert model.score(Texts.of(documents)).log10 == pytest.approx(expected, abs=0.001)


@given(st.lists(st.text()))
def test_vocabulary_spells_each_term_once(documents):
    spellings = Vocabulary.of(Texts.of(documents)).spellings.to_arrow().to_pylist()
    assert spellings[4:] == list(dict.fromkeys(term for text in documents for term in terms(text)))


def test_a_model_does_not_win_by_training_on_unknown_words():
    known, clean = prose(300, seed=0), prose(100, seed=1)
    held_out = Texts.of(prose(20, seed=2) + prose(200, seed=3, stem="rare"))
    with_junk = train(clean + prose(500, seed=4, stem="junk"), known)
    assert perplexity(train(clean, known).score(held_out)).value < perplexity(with_junk.score(held_out)).value
    # Were unknown words scored, the junk would pay.
    lenient = [replace(model, fixed_vocabulary=False) for model in (with_junk, train(clean, known))]
    assert lenient[0].score(held_out).log10.sum() > lenient[1].score(held_out).log10.sum()


def test_documents_without_terms_have_no_perplexity():
    perplexities = train(["a b"]).score(Texts.of(["", None, "...\n", "a"])).perplexities
    assert np.isnan(perplexities).tolist() == [True, True, True, False]


def test_a_score_does_not_depend_on_the_neighbours(monkeypatch):
    monkeypatch.setattr(scanning, "_CHUNK_BYTES", 10_000)
    model, documents = train(prose(100, seed=0)), pa.array(prose(700, seed=1))
    assert len(list(scanning.chunks(Texts.of(documents)))) > 1
    apart = [model.score(Texts.of(documents[at : at + 70])).log10 for at in range(0, len(documents), 70)]
    assert np.array_equal(np.concatenate(apart), model.score(Texts.of(documents)).log10)


@pytest.mark.parametrize("vocabulary_text", [None, ["w0 w1"]])
@pytest.mark.parametrize("training", TRAINING.values(), ids=TRAINING)
def test_a_saved_model_is_reproducible_and_scores_the_same(training, vocabulary_text, tmp_path):
    model, texts = train(training, vocabulary_text), Texts.of(prose(20, seed=1))
    loaded = NgramModel.load(model.save(tmp_path / "first"))
    assert np.array_equal(loaded.score(texts), model.score(texts))
    again = train(training, vocabulary_text).save(tmp_path / "second")
    assert again.read_bytes() == (tmp_path / "first").read_bytes()
    assert write_arpa(loaded, tmp_path / "a").read_bytes() == write_arpa(model, tmp_path / "b").read_bytes()


def test_a_truncated_model_is_refused(tmp_path):
    path = train(["a b"]).save(tmp_path / "model")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(CorpusError, match="corrupt"):
        NgramModel.load(path)


@pytest.mark.parametrize("documents", [[], ["", "...\n"]])
def test_text_without_words_is_refused(documents):
    with pytest.raises(CorpusError, match="without words"):
        train(documents)


def test_too_much_text_is_refused(monkeypatch):
    monkeypatch.setattr(scanning, "MAX_TRAINING_BYTES", 5)
    with pytest.raises(CorpusError, match="sample"):
        train(["a b c d"])
