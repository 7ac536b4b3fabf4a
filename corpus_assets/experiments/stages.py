"""The stages in order, and what each depends on."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.batches import Batch
from corpus_assets.store.files import content_digest, fingerprint


class Stage(NamedTuple):
    asset: str
    function: str  # (job, corpus, recipe) -> corpus; imported when first needed, as kernels are slow to load
    version: int  # raise it whenever the same input would give another result


# By the name of each one's recipe section.
STAGES = {
    "filter": Stage("filtered_corpus", "corpus_assets.filtering.stage:filter_corpus", 2),
    "dedup": Stage("deduplicated_corpus", "corpus_assets.dedup.stage:deduplicate_corpus", 2),
    "decontaminate": Stage(
        "decontaminated_corpus", "corpus_assets.dedup.decontamination.stage:decontaminate_corpus", 2
    ),
    "mix": Stage("mixed_corpus", "corpus_assets.mixing.stage:mix_corpus", 2),
    "evaluate": Stage("mix_evaluation", "corpus_assets.mixing.evaluation:evaluate_mix", 1),
}
MAIN_STAGES = ("filter", "dedup", "decontaminate", "mix")


def settings_key(stage: str, recipe: Recipe) -> str:
    """Changes with the stage's version, its settings, and the content of the files that they name."""
    section = getattr(recipe, stage)
    files = [content_digest(path) for path in section.user_paths()]
    return fingerprint(STAGES[stage].version, section.model_dump(exclude={"follow"}), files)


def matches(batch: Batch, pattern: str) -> bool:
    """A pattern is SOURCE/SNAPSHOT with wildcards, or a source alone."""
    return fnmatchcase(batch.name if "/" in pattern else batch.source, pattern)


def selected_batches(batches: Sequence[Batch], recipe: Recipe) -> list[Batch]:
    patterns = ["*"] if recipe.filter.batches is None else recipe.filter.batches
    return [batch for batch in batches if batch.shards and any(matches(batch, p) for p in patterns)]
