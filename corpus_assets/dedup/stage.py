"""The stage behind `deduplicated_corpus`."""

from pathlib import Path
from typing import Any

from corpus_assets.dedup.documents import remove_duplicates
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.workers import Job


def deduplicate_corpus(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    settings, blocks = recipe.dedup, list(corpus.blocks)
    files: dict[str, list[Path]] = {}
    facts: dict[str, Any] = {}
    warnings = [
        f"dedup.prefer names {name}, which is not a source." for name in settings.prefer if name not in corpus.sources
    ]
    if settings.exact or settings.threshold:
        blocks, files["signatures"], facts = remove_duplicates(job, corpus, settings)
        if cut_short := facts["searches_cut_short"]:
            warnings.append(
                f"{cut_short:,} documents are so like so many others that only their closest candidates "
                "were checked. They were kept, and a few may be duplicates."
            )
    if settings.cuts_passages:
        from corpus_assets.dedup.passages.removal import cut_passages

        blocks, files["cuts"], facts["passages"] = cut_passages(job, corpus.but(blocks=tuple(blocks)), recipe)
    return corpus.decided("deduplicated", blocks, files=files, facts=facts, warnings=warnings)
