import pytest

from corpus_assets.errors import CorpusError
from corpus_assets.filtering.steps import CLASSIFIER, PERPLEXITY, STEPS
from corpus_assets.recipes.filter import FilterRecipe
from corpus_assets.recipes.recipe import load_recipe
from corpus_assets.recipes.settings import checks
from corpus_assets.recipes.signals import SIGNALS


def test_overrides_are_laid_over_the_profile_and_the_profile_over_the_rest():
    overrides = {"stack": {"profile": "code", "max_caps_ratio": 0.9}, "books": {"profile": None}}
    recipe = FilterRecipe(max_words=10, per_source=overrides)
    assert [rule.key for rule in recipe.for_source("stack").rules()] == [
        "min_words",
        "max_caps_ratio",
        "max_words",
        "empty",
    ]
    assert recipe.for_source("books").max_words == recipe.for_source("web").max_words == 10
    assert (recipe.for_source("code").redact, recipe.for_source("code").cut_passages) == (["email"], False)


def test_keep_all_has_no_rule_and_no_edit_for_any_source():
    for source in ("web", "code", "books"):
        settings = load_recipe("keep-all").filter.for_source(source)
        assert [rule.key for rule in settings.rules()] == ["empty"] and not settings.edits_text


def test_zero_is_a_threshold_and_null_is_off():
    keys = [rule.key for rule in FilterRecipe(max_caps_ratio=0, min_words=None).rules()]
    assert "max_caps_ratio" in keys and "min_words" not in keys


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"per_source": {"web": {"min_wrods": 1}}}, "for web, .*Did you mean min_words"),
        ({"per_source": {"web": {"max_caps_ratio": 20}}}, "max_caps_ratio .* at most 1"),
        ({"per_source": {"web": {"follow": True}}}, "whole experiment"),
        ({"languages": ["english"]}, "Did you mean en"),
        ({"min_words": False}, "null"),
    ],
)
def test_mistakes_are_refused_with_a_remedy(settings, message):
    with pytest.raises(CorpusError, match=message):
        FilterRecipe.checked(settings)


def test_each_signal_has_one_step_and_each_rule_a_signal():
    measured = [signal for step in (*STEPS, CLASSIFIER, PERPLEXITY) for signal in step.signals]
    assert sorted([*measured, "pareto_shortfall", "perplexity_bucket"]) == sorted(SIGNALS)
    assert {check.signal for check in checks().values()} <= SIGNALS.keys()
