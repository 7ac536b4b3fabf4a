"""The stage behind `deduplicated_corpus`."""

from corpus_assets.dedup.documents import remove_duplicates
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.workers import Job


def deduplicate_corpus(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    settings = recipe.dedup
    warnings = [
        f"dedup.prefer names {name}, which is not a source."
        for name in settings.prefer
        if name not in corpus.sources
    ]
    if not (settings.exact or settings.threshold):
        return corpus.decided("deduplicated", corpus.blocks, warnings=warnings)
    blocks, signatures, facts = remove_duplicates(job, corpus, settings)
    if cut_short := facts["searches_cut_short"]:
        warnings.append(
            f"{cut_short:,} documents are so like so many others that only their closest candidates "
            "were checked. They were kept, and a few may be duplicates."
        )
    return corpus.decided(
        "deduplicated", blocks, files={"signatures": signatures}, facts=facts, warnings=warnings
    )
