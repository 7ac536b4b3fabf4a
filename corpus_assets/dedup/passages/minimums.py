"""The filter's least lengths, which must hold again after cuts."""

import numpy as np
import pyarrow as pa

from corpus_assets.filtering.line_edits import measure_edited
from corpus_assets.filtering.pages import Pages
from corpus_assets.recipes.dedup import PASSAGE_RULES
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.text.buffers import Texts
from corpus_assets.text.words import parts

Minimums = dict[str, int]  # by recipe key
_SIGNALS = {"min_words": "words", "min_sentences": "sentences", "min_characters": "characters"}


def minimums_of(settings: FilterSettings) -> Minimums:
    return {key: least for key in _SIGNALS if (least := getattr(settings, key))}


def drop_reasons(left: Texts, words: np.ndarray, cut_by: np.ndarray, minimums: Minimums) -> tuple[np.ndarray, pa.Array]:
    """Which cut documents go, and their reasons. `cut_by` has a bit for each rule that cut a document."""
    signals = {"words": words}
    if minimums.keys() - {"min_words"}:
        measured = [measure_edited(Pages(some)) for some in parts(left)]
        signals |= {name: np.concatenate([m[name] for m in measured]) for name in ("sentences", "characters")}
    failed = [signals[_SIGNALS[key]] < least for key, least in minimums.items()]
    dropped = np.any([words == 0, *failed], axis=0)
    was_cut = [dropped & (cut_by >> bit & 1 == 1) for bit in range(len(PASSAGE_RULES))]
    applies = np.column_stack([*was_cut, *failed])
    names = pa.array([*PASSAGE_RULES, *minimums], pa.large_string()).take(np.nonzero(applies)[1])
    return dropped, pa.LargeListArray.from_arrays(np.append(0, np.cumsum(applies.sum(axis=1))), names)
