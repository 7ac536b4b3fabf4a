"""The share of a document's words that are stop words of its language."""

from functools import cache
from itertools import product

import numpy as np
from numpy import uint64

from corpus_assets.filtering.pages import Columns, Pages, ratio
from corpus_assets.text.buffers import Texts
from corpus_assets.text.hashsets import contains, hash_set
from corpus_assets.text.jit import kernel

# stopwords-iso's English list holds the likes of "buy" and "now", which spam is made of.
ENGLISH = """
a an the this that these those and or but nor if as than so because
about above after against among at before below between by during for from in into of off on onto out over
through to under until up upon with within without
i me my mine we us our ours you your yours he him his she her hers it its they them their theirs
who whom whose which what am is are was were be been has have had not
"""
# Below this score the model is guessing, as it does on gibberish, which must not escape the rule.
SURE_ENOUGH = 0.3
# These have lists, but Thai has no spaces between words, and Korean joins its particles to the word before.
_UNUSABLE = {"th", "ko"}


def measure_stopwords(pages: Pages, languages: Columns) -> Columns:
    labels = np.where(languages["language_score"] < SURE_ENOUGH, "en", languages["language"])
    counts = np.full(len(pages), np.nan)
    for label in set(labels.tolist()):
        if (table := _table(label)) is not None:
            _count(pages.tokens.hashes, pages.tokens.offsets, np.flatnonzero(labels == label), table, counts)
    return {"stopword_ratio": ratio(counts, pages.word_counts)}


def spellings(language: str) -> set[str]:
    """The stop words of English in any mix of cases; of others in lower case, title case and capitals."""
    if language == "en":
        words = ENGLISH.split()
        return {"".join(letters) for word in words for letters in product(*zip(word, word.upper(), strict=True))}
    import stopwordsiso

    listed = () if language in _UNUSABLE else stopwordsiso.stopwords(language)
    return {form for word in listed for form in (word, word.capitalize(), word.upper())}


@cache
def _table(language: str) -> np.ndarray | None:
    words = Pages(Texts.of(list(spellings(language))))
    single = (words.token_counts == 1) & (words.word_counts == 1)
    return hash_set(words.tokens.hashes[words.tokens.offsets[:-1][single]]) if single.any() else None


@kernel
def _count(
    hashes: np.ndarray, offsets: np.ndarray, documents: np.ndarray, table: np.ndarray, counts: np.ndarray
) -> None:
    for document in documents:
        count = 0
        for token in range(offsets[document], offsets[document + 1]):
            count += contains(table, hashes[uint64(token)])
        counts[document] = count
