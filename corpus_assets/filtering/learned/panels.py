"""Who is judged by which models, and which documents set the standard."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from corpus_assets.errors import CorpusError, did_you_mean
from corpus_assets.filtering.learned.model import Model
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.store.corpus import Shard
from corpus_assets.store.files import fingerprint

ENOUGH_DOCUMENTS = 1000


@dataclass
class Panel:
    """Shards whose sources ask for the same models. A classifier stands under the language None."""

    step: str  # whose signal is the score
    shards: list[Shard]
    settings: FilterSettings  # of any one of the sources
    models: dict[str | None, Model] = field(default_factory=dict)
    languages: dict[int, Counter[str]] = field(default_factory=dict)  # each shard's documents
    cuts: dict[str | None, set[float]] = field(default_factory=lambda: defaultdict(set))  # to show

    @property
    def sources(self) -> list[str]:
        return sorted({shard.source for shard in self.shards})

    def models_for(self, shard: Shard) -> dict[str | None, Model]:
        """Only those that it needs, so that a model for another language does not rescore it."""
        return {
            language: model
            for language, model in self.models.items()
            if language is None or language in self.languages[shard.id]
        }


def panels(
    step: str, shards: Sequence[Shard], judged: Mapping[str, FilterSettings], keys: Sequence[str]
) -> Iterator[Panel]:
    """The judged sources' shards, grouped by the values of the settings that choose their models."""
    choices = {source: fingerprint([getattr(s, key) for key in keys]) for source, s in judged.items()}
    for choice in dict.fromkeys(choices.values()):
        alike = [shard for shard in shards if choices.get(shard.source) == choice]
        yield Panel(step, alike, judged[alike[0].source])


def check_references(settings: Mapping[str, FilterSettings]) -> None:
    """Refuse what is missing before any text is measured."""
    for own in settings.values():
        own.check_models()
        in_use = {"quality_sources": own.judges_quality, "perplexity_sources": own.judges_perplexity}
        named = [(key, name) for key in in_use if in_use[key] for name in getattr(own, key) or ()]
        for key, name in named:
            if name not in settings:
                raise CorpusError(
                    f"filter.{key} names {name}, which is not a source of this experiment. "
                    f"{did_you_mean(name, settings)} To add it, run with {name}=PATH, "
                    "and list it in any filter.batches."
                )


def earliest(shards: Sequence[Shard], documents: Mapping[int, int]) -> Iterator[Shard]:
    """Each source's first snapshots, until they hold enough documents. Later ones then change nothing."""
    found: Counter[str] = Counter()
    for (source, _), batch in groupby(shards, lambda shard: (shard.source, shard.snapshot)):
        if found[source] < ENOUGH_DOCUMENTS:
            for shard in batch:
                found[source] += documents[shard.id]
                yield shard
