"""The stage behind `decontaminated_corpus`."""

from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.workers import Job


def decontaminate_corpus(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    if not recipe.decontaminate.eval_sets:
        return corpus.decided("decontaminated", corpus.blocks, facts={"eval_sets": []})
    raise NotImplementedError
