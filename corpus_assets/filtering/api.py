"""The filter for strings in memory: the stage's steps and rules, without a data folder."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpus_assets.errors import CorpusError
from corpus_assets.filtering.documents import in_parts
from corpus_assets.filtering.learned.model import Scorers, own_classifier, own_language_models
from corpus_assets.filtering.steps import CLASSIFIER, PERPLEXITY, function, needed_steps
from corpus_assets.recipes.filter import overridden
from corpus_assets.recipes.recipe import Recipe, load_recipe
from corpus_assets.recipes.rules import EMPTY
from corpus_assets.recipes.settings import BASIC, FilterSettings, checks
from corpus_assets.text.buffers import listed, to_strings

Rules = Mapping[str, Any] | str | Path | Recipe | FilterSettings | None
# The settings that make sense only for a corpus, and what to use in their place.
_NEEDS_A_CORPUS = {
    "pareto_alpha": "min_quality_score",
    "perplexity_buckets": "max_perplexity",
    "quality_sources": "quality_examples or quality_model",
    "perplexity_sources": "perplexity_models",
}


class RuleFilter:
    """Says which rules a text fails.

    `settings` maps keys of the recipe's `filter` section to values, and whatever it leaves out is off.
    Without it, the nine basic rules apply. It may also name a preset or a recipe file, or be a recipe's
    `filter.for_source(name)`.
    """

    def __init__(self, settings: Rules = None) -> None:
        self.settings = _resolved(settings)
        self.rules = self.settings.rules()
        self._scorers = _scorers(self.settings)
        steps = needed_steps(self.settings)
        steps += [CLASSIFIER] * self.settings.judges_quality + [PERPLEXITY] * self.settings.judges_perplexity
        self._measures = [function(step.measure) for step in steps]
        self._reads_urls = any(step.reads_urls for step in steps)
        self._tables = {s.name: function(s.prepare)(*s.values(self.settings)) for s in steps if s.prepare}

    def reasons(self, text: str, url: str | None = None) -> list[str]:
        """The key of every rule that the text fails, in order. It passes if there is none."""
        return self.reasons_of_all([text], [url])[0]

    def reasons_of_all(self, texts: Iterable[str], urls: Iterable[str | None] | None = None) -> list[list[str]]:
        """The reasons of each text. Much faster than a call for each."""
        signals = self.signals(texts, urls)
        reasons: list[list[str]] = [[] for _ in signals["blank"]]
        for rule in self.rules:
            for document in rule.fails(signals[rule.signal]).nonzero()[0].tolist():
                reasons[document].append(rule.key)
        for document in signals["raw_blank"].nonzero()[0].tolist():
            reasons[document] = [EMPTY.key]
        return reasons

    def signals(self, texts: Iterable[str], urls: Iterable[str | None] | None = None) -> dict[str, np.ndarray]:
        """What the rules look at: an array for each signal, with NaN where one does not apply."""
        strings, addresses = to_strings(listed(texts)), None
        if self._reads_urls:
            addresses = pa.array([None] * len(strings) if urls is None else list(urls), pa.large_string())
            if len(addresses) != len(strings):
                raise CorpusError(f"There are {len(strings)} texts and {len(addresses)} URLs. Give one for each.")
        found = [
            {name: values for measure in self._measures for name, values in measure(documents).items()}
            for documents in in_parts(strings, addresses, self.settings, self._tables, self._scorers)
        ]
        return found[0] if len(found) == 1 else {name: np.concatenate([f[name] for f in found]) for name in found[0]}


def _resolved(settings: Rules) -> FilterSettings:
    if isinstance(settings, str | Path | Recipe):
        return (settings if isinstance(settings, Recipe) else load_recipe(settings)).filter.for_source("default")
    if isinstance(settings, FilterSettings):
        return settings
    if not isinstance(settings, Mapping | None):
        raise CorpusError(f"Rules are a mapping of settings or a preset's name, not {type(settings).__name__}.")
    defaults = FilterSettings.checked({})
    if settings is None:
        settings = {key: getattr(defaults, key) for key, check in checks().items() if check.paper == BASIC}
    given = FilterSettings.checked(settings)
    off = defaults.model_copy(update=dict.fromkeys([*checks(), "repair_encoding", "redact"]))
    return overridden(off, {key: getattr(given, key) for key in settings})


def _scorers(settings: FilterSettings) -> Scorers:
    quality, perplexity = settings.judges_quality, settings.judges_perplexity
    for key, other in _NEEDS_A_CORPUS.items():
        if getattr(settings, key) and (perplexity if key.startswith("perplexity") else quality):
            raise CorpusError(
                f"{key} needs a corpus, and RuleFilter sees texts alone. Use {other}, or `corpus-assets run`."
            )
    settings.check_models()
    scorers = Scorers.of(
        own_classifier(settings) if quality else None, own_language_models(settings) if perplexity else {}
    )
    if quality and settings.quality_examples:
        from corpus_assets.filtering.learned.samples import sample_examples
        from corpus_assets.models.classifier import train_classifier

        good, rest = sample_examples(settings)
        return scorers._replace(classifier=train_classifier(good.texts, rest.texts))
    return scorers
