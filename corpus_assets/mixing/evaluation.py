"""The stage behind `mix_evaluation`: train a small n-gram model on the mix, and score held-out text."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from corpus_assets.dedup.decontamination.items import Items
from corpus_assets.dedup.decontamination.removal import remove_contaminated
from corpus_assets.errors import CorpusError
from corpus_assets.ingest.reading import read_documents
from corpus_assets.mixing.quotas import Quotas, Supply
from corpus_assets.models.kneser_ney import estimate
from corpus_assets.models.perplexity import Likelihoods, perplexity
from corpus_assets.models.vocabulary import Vocabulary
from corpus_assets.recipes.dedup import DecontaminateRecipe
from corpus_assets.recipes.mix import MixRecipe
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.store.corpus import Corpus
from corpus_assets.store.database import query, scan, write
from corpus_assets.store.files import fingerprint
from corpus_assets.store.workers import Job
from corpus_assets.text.buffers import Texts

MOST_HELD_OUT_CHARACTERS = 200_000_000
# Stricter than for test questions, as a part of a held-out document is enough to flatter a model.
_OVERLAP = DecontaminateRecipe(min_overlap=0.1)


def evaluate_mix(job: Job, corpus: Corpus, recipe: Recipe) -> Corpus:
    sets, budget = _held_out(recipe.evaluate.held_out), recipe.evaluate.budget
    held_out = [text for texts in sets.values() for text in texts]
    numbers = list(range(len(held_out)))
    items = Items(["held out"], list(map(str, numbers)), [0] * len(numbers), ["text"] * len(numbers), held_out, numbers)
    blocks, matches, _ = remove_contaminated(job, corpus, items, _OVERLAP)
    clean = corpus.decided("clean", blocks)
    training, words = _training_text(corpus, clean, budget, set(held_out))

    # The vocabulary is the held-out text's own, so every experiment has the same and no scored word is unknown.
    texts = Texts.of(held_out)
    scores = estimate(Texts.of(training), Vocabulary.of(texts)).score(texts)
    file = write(
        job.folder.derived("likelihoods", fingerprint([c.tolist() for c in scores])),
        pa.table(scores._asdict()),
    )
    ends = np.cumsum([len(texts) for texts in sets.values()])
    of_sets = zip(sets, *(np.split(column, ends[:-1]) for column in scores), strict=True)
    before, after = (sum(t.size.documents for t in c.tallies if t.fate == "contaminated") for c in (corpus, clean))
    facts = {
        "sets": [_describe(*of_set) for of_set in of_sets],
        "trained_on": words,
        "kept_out": after - before,
    }
    short = f"The mix gives {words:,} of the {budget:,} words of evaluate.budget, so its score may not compare."
    return corpus.but(
        files={"likelihoods": (file,), "matches": tuple(matches)},
        facts=facts,
        warnings=(short,) * (words < budget),
    )


def stored_likelihoods(evaluation: Corpus) -> Likelihoods:
    return Likelihoods(*(column.to_numpy() for column in query(f"FROM {scan(evaluation.files['likelihoods'])}")))


def _held_out(paths: Sequence[str]) -> dict[str, list[str]]:
    sets: dict[str, list[str]] = {}
    characters = 0
    for path in dict.fromkeys(paths):
        texts = sets[str(path) if Path(path).name in sets else Path(path).name] = []
        for documents in read_documents(path):
            new = documents["text"].drop_null().to_pylist()
            texts += new
            if (characters := characters + sum(map(len, new))) > MOST_HELD_OUT_CHARACTERS:
                raise CorpusError(f"evaluate.held_out has over {MOST_HELD_OUT_CHARACTERS:,} characters. Name less.")
    return sets


def _training_text(mix: Corpus, clean: Corpus, budget: int, held_out: set[str]) -> tuple[list[str], int]:
    """Each source's share of the budget, from the start of the mix. A long document cannot crowd others out."""
    shards = {shard.id: shard for shard in mix.shards}
    sources = pa.table({"shard": list(shards), "source": [shard.source for shard in shards.values()]})
    usable = f"""
        FROM {scan(mix.files["mix"])} JOIN {scan(clean.decisions)} USING (shard, row) JOIN sources USING (shard)
        WHERE fate IS NULL AND words > 0
    """
    found = query(f"SELECT source, sum(words)::BIGINT AS words {usable} GROUP BY source", sources=sources)
    quotas = _word_quotas(dict(zip(*found.to_pydict().values(), strict=True)), mix, budget)
    picks = query(
        f"""
        SELECT shard, row, words,
               least(words, quota + words - sum(words) OVER (PARTITION BY source ORDER BY position))::BIGINT AS wanted
        FROM ({usable}) JOIN quotas USING (source)
        QUALIFY wanted > 0
        ORDER BY shard, row, position
        """,
        sources=sources,
        quotas=pa.table({"source": list(quotas), "quota": list(quotas.values())}),
    ).to_pylist()
    training = []
    for shard, group in groupby(picks, lambda pick: pick["shard"]):
        of_shard = list(group)
        texts = shards[shard].texts(np.array([pick["row"] for pick in of_shard])).to_pylist()
        # The comparison catches held-out documents too short to have been matched by their n-grams.
        training += [
            t[: len(t) * p["wanted"] // p["words"]] for t, p in zip(texts, of_shard, strict=True) if t not in held_out
        ]
    return training, sum(pick["wanted"] for pick in picks)


def _word_quotas(usable: dict[str, int], mix: Corpus, budget: int) -> dict[str, int]:
    """The mix's shares of the budget. A source that is mostly held out passes on what it cannot give."""
    if not usable:
        raise CorpusError("The mix has no text to train on, once held-out text is kept out of it.")
    weights = {source: float(mix.funnel["mixed"][source].words) for source in sorted(usable)}
    quotas = Quotas.of({s: Supply(1, words) for s, words in usable.items()}, MixRecipe(weights=weights, total=budget))
    ends = np.round(np.cumsum([quotas.drawn_by(source, quotas.end()) for source in weights])).astype(int)
    return dict(zip(weights, np.diff(ends, prepend=0).tolist(), strict=True))


def _describe(name: str, log10: np.ndarray, tokens: np.ndarray) -> dict[str, Any]:
    value, low, high = perplexity(Likelihoods(log10, tokens))
    return {"name": name, "documents": len(tokens), "perplexity": value, "low": low, "high": high}
