import fasttext
import pytest
from hypothesis import given

from corpus_assets.filtering.language import identify
from corpus_assets.filtering.language_model import load_model, model_path
from corpus_assets.filtering.pages import Pages
from corpus_assets.recipes.languages import LANGUAGES
from corpus_assets.text.buffers import Texts
from corpus_assets_tests.awkward_text import texts
from corpus_assets_tests.filtering.examples import CHINESE, ENGLISH, FRENCH, GERMAN

LIBRARY = fasttext.load_model(str(model_path()))


def language_of(text, **options):
    found = identify(Pages(Texts.of([text])), **options)
    return found["language"][0], found["language_score"][0]


@given(texts)
def test_a_whole_text_gets_the_fasttext_librarys_answer(text):
    text = "".join(max(character, " ") for character in text)
    text += " words" * sum(map(str.isupper, text))  # text mostly in capitals is read in lower case
    (label,), (score,) = LIBRARY.predict(text)
    assert language_of(text, window=10**6) == (
        label.removeprefix("__label__"),
        pytest.approx(score, abs=1e-3),
    )


def test_a_menu_at_the_top_does_not_decide():
    assert language_of((ENGLISH + "\n") * 8 + GERMAN * 40)[0] == "de"


def test_english_in_capitals_is_english():
    assert language_of(ENGLISH.upper())[0] == "en"


def test_the_answer_does_not_depend_on_what_was_read_before():
    first = language_of(FRENCH * 20)
    identify(Pages(Texts.of([CHINESE * 50, " ".join(f"w{number}" for number in range(100_000))])), 10**7)
    assert language_of(FRENCH * 20) == first


def test_recipes_know_exactly_the_models_labels():
    assert set(load_model().labels) == LANGUAGES
