import gzip
import json

import numpy as np
import pytest
from fastwarc.warc import ArchiveIterator, WarcRecordType
from hypothesis import given
from hypothesis import strategies as st

from corpus_assets.errors import CorpusError
from corpus_assets.models.classifier import Features, QualityClassifier, train_classifier
from corpus_assets.text.buffers import Texts
from corpus_assets_tests.reference.prose import prose
from corpus_assets_tests.reference.terms import terms

GOOD, BAD = prose(100, seed=0, stem="good"), prose(100, seed=1, stem="bad")


def train(positives, negatives):
    return train_classifier(Texts.of(positives), Texts.of(negatives))


@given(st.lists(st.text("abA 語.\n")))
def test_a_document_has_a_feature_for_each_distinct_term(documents):
    sizes = np.diff(Features.of(Texts.of(documents)).offsets)
    assert sizes.tolist() == [len(set(terms(text))) for text in documents]


def test_new_documents_score_as_their_kind():
    model = train(GOOD, BAD)
    assert model.held_out_auc == 1
    assert model.score(Texts.of(prose(50, seed=2, stem="good"))).mean() > 0.9
    assert model.score(Texts.of(prose(50, seed=3, stem="bad"))).mean() < 0.1


def test_the_commoner_kind_gets_no_head_start():
    model = train(prose(100, seed=0), prose(2000, seed=1))
    assert model.score(Texts.of(prose(500, seed=2))).mean() == pytest.approx(0.5, abs=0.15)


def test_copies_of_training_documents_do_not_raise_the_auc():
    alike = prose(600, seed=0, words=5000)
    assert train(alike[:300] * 5, alike[300:] * 5).held_out_auc == pytest.approx(0.5, abs=0.15)


def test_documents_without_terms_score_zero():
    model = train(GOOD, BAD)
    assert model.score(Texts.of(["", None, "..."])).tolist() == [0, 0, 0]
    assert model.score(Texts.of([])).tolist() == []


@pytest.mark.parametrize("examples", [1, 100])
def test_a_saved_classifier_is_reproducible_and_scores_the_same(examples, tmp_path):
    model, again = (train(GOOD[:examples], BAD[:examples]) for _ in range(2))
    assert model.save(tmp_path / "a").read_bytes() == again.save(tmp_path / "b").read_bytes()
    loaded = QualityClassifier.load(tmp_path / "a")
    assert loaded.held_out_auc == (None if examples == 1 else 1)
    assert np.array_equal(loaded.score(Texts.of(GOOD + BAD)), model.score(Texts.of(GOOD + BAD)))


def test_a_kind_without_examples_is_refused():
    with pytest.raises(CorpusError, match="no negative example"):
        train(GOOD, ["", "?"])


def test_wikipedia_is_told_from_web_pages(real_data):
    with gzip.open(real_data / "sources/wikipedia.jsonl.gz") as file:
        wikipedia = [json.loads(line)["text"] for line in file]
    with gzip.open(real_data / "pages/pages.warc.wet.gz") as file:
        pages = [record.reader.read().decode() for record in ArchiveIterator(file, WarcRecordType.conversion)]
    assert train(wikipedia, pages).held_out_auc >= 0.95
