"""The main job on lists of strings: filter, deduplicate, mix."""

from collections.abc import Iterable
from dataclasses import dataclass

from corpus_assets.dedup.api import MinHashDeduplicator
from corpus_assets.errors import CorpusError
from corpus_assets.filtering.api import RuleFilter, Rules
from corpus_assets.mixing.api import temperature_mix
from corpus_assets.text.buffers import listed


@dataclass(frozen=True)
class CleaningResult:
    mix: list[str]
    counts: dict[str, int]  # documents in the mix, by source
    clusters: list[list[int]]  # of duplicates, as indices into the input, survivor first
    funnel: dict[str, int]  # documents after each step: raw, filtered, deduplicated, mixed
    reasons: list[list[str]]  # the rules that each input document failed


class CorpusCleaner:
    """Applies the basic rules unless given others, removes duplicates, and mixes what is left by source."""

    def __init__(
        self,
        rules: RuleFilter | Rules = None,
        *,
        deduplicator: MinHashDeduplicator | None = None,
        threshold: float | None = 0.8,
        mix_total: int | None = None,
        mix_temperature: float = 1.0,
        seed: int = 0,
    ) -> None:
        self.filter = rules if isinstance(rules, RuleFilter) else RuleFilter(rules)
        self.deduplicator = deduplicator or MinHashDeduplicator()
        self.threshold, self.mix_total, self.mix_temperature, self.seed = (
            threshold,
            mix_total,
            mix_temperature,
            seed,
        )

    def clean(self, docs: Iterable[str], source_tags: Iterable[str] | None = None) -> CleaningResult:
        documents = listed(docs)
        if isinstance(source_tags, str):
            raise CorpusError("Pass a source tag for each document, not a single string.")
        tags = ["default"] * len(documents) if source_tags is None else list(source_tags)
        if len(tags) != len(documents):
            raise CorpusError(f"There are {len(documents)} documents and {len(tags)} source tags.")
        reasons = self.filter.reasons_of_all(documents)
        passed = [index for index, failed in enumerate(reasons) if not failed]
        _, kept, clusters = self.deduplicator.deduplicate([documents[index] for index in passed], self.threshold)
        sources: dict[str, list[str]] = {tag: [] for tag in tags}
        for index in kept:
            sources[tags[passed[index]]].append(documents[passed[index]])
        mix, counts = temperature_mix(sources, self.mix_total, self.mix_temperature, seed=self.seed)
        funnel = {
            "raw": len(documents),
            "filtered": len(passed),
            "deduplicated": len(kept),
            "mixed": len(mix),
        }
        clusters = [[passed[index] for index in cluster] for cluster in clusters]
        return CleaningResult(mix, counts, clusters, funnel, reasons)
