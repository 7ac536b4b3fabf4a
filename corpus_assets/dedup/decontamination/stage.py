"""The stage behind `decontaminated_corpus`."""

from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.workers import Job


def decontaminate_corpus(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    if not recipe.decontaminate.eval_sets:
        return corpus.decided("decontaminated", corpus.blocks, facts={"eval_sets": []})
    from corpus_assets.dedup.decontamination.items import read_items
    from corpus_assets.dedup.decontamination.removal import remove_contaminated

    blocks, matches, sets = remove_contaminated(job, corpus, read_items(recipe.decontaminate), recipe.decontaminate)
    warnings = [
        f"{about['unprotected']:,} of {about['items']:,} items of {about['name']} cannot be looked for: "
        "they are too short, or hold only digits and text that many items share."
        for about in sets
        if about["unprotected"]
    ]
    return corpus.decided(
        "decontaminated", blocks, files={"matches": matches}, facts={"eval_sets": sets}, warnings=warnings
    )
