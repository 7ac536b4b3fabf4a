import numpy as np
import pytest
from hypothesis import given, settings, strategies

from corpus_assets.filtering.line_edits import edit_lines, measure_edited
from corpus_assets.filtering.pages import Pages
from corpus_assets.filtering.quality import measure_quality
from corpus_assets.filtering.repetition import count_repeated_phrases, measure_repetition
from corpus_assets.filtering.stopwords import measure_stopwords
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.text.buffers import Texts
from corpus_assets_tests.awkward_text import batches, texts
from corpus_assets_tests.reference import signals as reference

few_words = strategies.lists(strategies.sampled_from(["a", "bé", "c"]), max_size=150).map(" ".join)


def pages(*batch):
    return Pages(Texts.of(batch))


def assert_measures(columns, batch, meaning):
    for number, text in enumerate(batch):
        measured = {name: values[number] for name, values in columns.items()}
        assert measured == pytest.approx({k: float(v) for k, v in meaning(text).items()}, nan_ok=True)


@settings(max_examples=200)
@given(batches)
def test_quality_and_stop_words_equal_the_reference(batch):
    found = pages(*batch)
    english = {"language": np.full(len(batch), "en"), "language_score": np.ones(len(batch))}
    columns = measure_quality(found) | measure_stopwords(found, english) | {"words": found.word_counts}
    assert_measures(columns, batch, reference.quality)


@given(strategies.lists(texts | few_words, min_size=1, max_size=3), strategies.integers(1, 6))
def test_repetition_equals_the_reference(batch, n):
    assert_measures(measure_repetition(pages(*batch)), batch, reference.repetition)
    assert count_repeated_phrases(pages(*batch), n).tolist() == [reference.repeated_phrases(t, n) for t in batch]


@given(batches)
def test_measures_of_edited_text_equal_the_reference(batch):
    assert_measures(measure_edited(pages(*batch)), batch, reference.edited)


@settings(max_examples=200)
@given(batches, strategies.sampled_from([70, 1000]), strategies.booleans(), strategies.integers(1, 5))
def test_line_edits_equal_the_reference(batch, longest, unfinished, fewest):
    changes = {"max_line_word_length": longest, "drop_unfinished_lines": unfinished, "min_line_words": fewest}
    edited, counts = edit_lines(pages(*batch), C4.model_copy(update=changes))
    for number, text in enumerate(batch):
        expected, lines = reference.c4_lines(text, longest, unfinished, fewest)
        assert edited.texts.to_arrow()[number].as_py() == expected
        found = {name[:-6]: column[number] for name, column in counts.items() if name.endswith("_lines")}
        assert found == {name: lines[name] for name in found}


C4 = load_recipe("c4").filter.for_source("web")


@given(texts)
def test_crlf_and_lf_give_the_same_signals(text):
    text = text.replace("\r", "")
    both = pages(text, text.replace("\n", "\r\n"))
    for name, (lf, crlf) in (measure_quality(both) | measure_repetition(both) | measure_edited(both)).items():
        assert lf == pytest.approx(crlf, nan_ok=True), name


def test_a_repeat_of_ten_words_in_a_hundred_scores_as_in_datatrove():
    words = [f"w{number:03}" for number in range(100)]
    words[50:60] = words[:10]
    assert measure_repetition(pages(" ".join(words)))["duplicate_5gram_ratio"] == [40 / 499]


def test_blank_lines_between_paragraphs_are_no_duplicates():
    text = "\n\n \n".join(f"Paragraph number {number}." for number in range(6))
    assert measure_quality(pages(text))["duplicate_line_ratio"] == [0]


def test_edits_that_keep_short_lines_keep_indents_and_blank_lines():
    only = FilterSettings(remove_citations=True, drop_javascript_lines=True)
    edited, counts = edit_lines(pages(" One[1].\n\nUse JavaScript\n\n  Two.\n", "a\r\n"), only)
    assert edited.texts.to_arrow().to_pylist() == [" One.\n\n  Two.\n", "a\r\n"]
    assert (counts["citation_bytes"][0], counts["javascript_bytes"][0]) == (3, 14)
