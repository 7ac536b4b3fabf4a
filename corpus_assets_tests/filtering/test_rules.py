import numpy as np
import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.filtering.api import RuleFilter
from corpus_assets.filtering.stage import filter_corpus
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.recipes.settings import PERPLEXITY_RULES, QUALITY_RULES, checks
from corpus_assets_tests.corpora import ledger_of, raw_of
from corpus_assets_tests.filtering.examples import CHINESE, ENGLISH, EXAMPLES, FRENCH, GERMAN

EVERY_RULE = {key: setting for key, (setting, _, _) in EXAMPLES.items()}


def preset(name, source="web"):
    return RuleFilter(load_recipe(name).filter.for_source(source))


def test_every_rule_has_an_example_but_for_those_that_need_lists_or_models():
    lists = {"blocked_domains", "blocked_urls", "blocked_words"}
    assert checks().keys() - EXAMPLES.keys() == {*lists, *QUALITY_RULES, *PERPLEXITY_RULES}


@pytest.mark.parametrize("key", EXAMPLES)
def test_a_text_on_the_threshold_passes_and_one_past_it_fails(key):
    setting, passing, failing = EXAMPLES[key]
    assert RuleFilter({key: setting}).reasons_of_all([passing, failing]) == [[], [key]]


def test_the_stage_and_the_api_give_the_same_reasons(job):
    texts = [text for _, *pair in EXAMPLES.values() for text in pair] + ["", "ก" * 40]
    recipe = load_recipe("keep-all").overlaid({"filter": EVERY_RULE})
    ledger = ledger_of(filter_corpus(job, raw_of(job, {"web": texts}, shard_rows=50), recipe))
    assert [row["reasons"] for row in ledger] == RuleFilter(EVERY_RULE).reasons_of_all(texts)


def test_every_failed_rule_is_listed_in_order():
    assert RuleFilter().reasons("BUY NOW SALE DISCOUNT BUY NOW SALE DISCOUNT...") == [
        *("min_words", "max_caps_ratio", "min_stopword_ratio"),
        *("ban_ellipsis_ending", "max_lines_with_ellipsis_ratio"),
    ]


@pytest.mark.parametrize("text", ["", "   ", "\n\r\n", "\u3000"])
def test_a_blank_text_is_empty_whatever_the_rules(text):
    assert RuleFilter({}).reasons(text) == RuleFilter(EVERY_RULE).reasons(text) == ["empty"]


def test_a_text_that_edits_leave_blank_is_empty():
    assert RuleFilter({"min_line_words": 3}).reasons("Home\nAbout us") == ["empty"]


@pytest.mark.parametrize(
    "text",
    ["...", "\U0001f600" * 100 + "a", "1.1.1." * 8000, "\0", "\ud800"],
    ids=lambda text: ascii(text[:6]),
)
def test_odd_text_gets_reasons_and_finite_signals(text):
    rules = RuleFilter(EVERY_RULE | {"redact": ["email", "ip", "phone"], "repair_encoding": True})
    assert "min_words" in rules.reasons(text)
    signals = rules.signals([text])
    assert all(np.isfinite(signals[name]) for name in signals.keys() - {"language", "stopword_ratio"})


def test_a_misspelt_rule_gets_a_suggestion():
    with pytest.raises(CorpusError, match="Did you mean min_words"):
        RuleFilter({"min_wrods": 3})


def test_no_texts_give_no_reasons():
    assert RuleFilter(EVERY_RULE).reasons_of_all([]) == []


def test_multilingual_keeps_good_prose_and_default_keeps_english():
    texts = [ENGLISH, GERMAN, FRENCH, CHINESE]
    assert preset("multilingual").reasons_of_all(texts) == [[]] * 4
    assert preset("default").reasons_of_all(texts) == [[]] + [["languages"]] * 3


def test_stop_words_follow_the_language_and_do_not_apply_without_a_list():
    nouns = "Fähre Hafen Morgengrauen Leuchtturm Möwen Straßenbahn Größe Frühstück"
    welsh = "Mae'r fferi yn gadael yr harbwr gyda'r wawr, ac mae'r rhan fwyaf o'r bobl yn cysgu."
    assert RuleFilter({"min_stopword_ratio": 0.03}).reasons_of_all([nouns, welsh]) == [
        ["min_stopword_ratio"],
        [],
    ]


def test_mojibake_is_repaired_before_it_is_judged():
    garbled, settings = FRENCH.encode().decode("latin-1"), {"max_mojibake_ratio": 0.0}
    assert RuleFilter(settings).reasons(garbled) == ["max_mojibake_ratio"]
    assert RuleFilter(settings | {"repair_encoding": True}).reasons(garbled) == []
    assert RuleFilter(settings).reasons("„Groß“, dit l'été\xa0»") == []


def test_multilingual_keeps_korean_whose_stop_words_are_endings():
    korean = (
        "나룻배는 새벽에 항구를 떠나고, 승객들은 대부분 갑판에서 잠을 잡니다. 등대지기는 날마다 날씨를 기록합니다. "
    )
    assert preset("multilingual").reasons(korean * 3) == []
