"""Finding the windows that repeat, for each rule that is on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from corpus_assets.dedup.passages.anchors import find_anchors
from corpus_assets.dedup.passages.grouping import group, read_repeats, save_fingerprints
from corpus_assets.dedup.passages.parts import Part
from corpus_assets.dedup.passages.prose import line_windows, sentence_windows
from corpus_assets.dedup.passages.substrings import term_windows
from corpus_assets.dedup.passages.windows import Windows
from corpus_assets.recipes.dedup import DedupRecipe
from corpus_assets.store.workers import Job

# For each rule, the files that say which of its windows repeat.
Answers = dict[str, list[Path]]


def find_repeats(job: Job, parts: list[Part], recipe: DedupRecipe) -> Answers:
    """Each part is left with the spans of its windows, saved under the rule's name."""
    size = sum(part.bytes for part in parts)

    def search(name: str, fingerprint: Callable[..., int], *settings: Any) -> list[Path]:
        count = sum(job.map(f"Fingerprinting {name}", fingerprint, [(part, *settings) for part in parts], size=size))
        return group(job, name, parts, count)

    found: Answers = {}
    if recipe.lines:
        found["lines"] = search("lines", _fingerprint_lines, recipe.line_keys == "ccnet")
    if recipe.sentence_span:
        found["sentence_span"] = search("sentences", _fingerprint_sentences, recipe.sentence_span)
    if width := recipe.substring_length:
        anchors = search("anchors", _fingerprint_anchors, width)
        found["substring_length"] = search("substrings", _fingerprint_substrings, width, anchors)
    return found


def _fingerprint_lines(part: Part, digits_as_zero: bool) -> int:
    return _save(part, "lines", line_windows(part.texts(), digits_as_zero))


def _fingerprint_sentences(part: Part, width: int) -> int:
    return _save(part, "sentence_span", sentence_windows(part.texts(), width))


def _fingerprint_anchors(part: Part, width: int) -> int:
    hashes, stretches = find_anchors(part.texts(), width)
    part.save("stretches", stretches)
    # 64 bits do here: a false match only sends a few windows on to be compared.
    # The top bits of a minimum are mostly 0, so lower ones must choose the split.
    return save_fingerprints(part, hashes, hashes << np.uint64(24))


def _fingerprint_substrings(part: Part, width: int, anchors: list[Path]) -> int:
    """Only the windows whose anchor repeats."""
    chosen = part.load("stretches").take(read_repeats(anchors, part).every, axis=0)
    return _save(part, "substring_length", *term_windows(part.texts(), width, chosen))


def _save(part: Part, rule: str, windows: Windows, copies: np.ndarray | None = None) -> int:
    part.save(rule, windows.spans)
    return save_fingerprints(part, windows.low, windows.high, copies)
