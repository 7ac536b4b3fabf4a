"""Finding the windows that repeat, for each rule that is on."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from corpus_assets.dedup.passages import windows
from corpus_assets.dedup.passages.anchors import find_anchors, joined
from corpus_assets.dedup.passages.grouping import ROW_BYTES, group_split, read_repeats, scatter_fingerprints
from corpus_assets.dedup.passages.parts import Part
from corpus_assets.recipes.dedup import DedupRecipe
from corpus_assets.store.workers import Job

# For each rule, the files that say which of its windows repeat.
Answers = dict[str, list[Path]]


def find_repeats(job: Job, parts: list[Part], recipe: DedupRecipe) -> Answers:
    """Each part is left with the spans of its windows, saved under the rule's name."""
    size = sum(part.bytes for part in parts)

    def group(name: str, scatter: Callable[..., Path], setting: Any, size: int) -> list[Path]:
        tasks = [(part, setting) for part in parts]
        label, answers = f"Finding repeated {name}", parts[0].scratch / name
        return list(job.shuffle(label, scatter, tasks, size, group_split, answers))

    # A row is about as long as a short line, so the text's size stands for that of its fingerprints.
    found: Answers = {}
    if recipe.lines:
        found["lines"] = group("lines", _scatter_lines, recipe.line_keys == "ccnet", size)
    if recipe.sentence_span:
        found["sentence_span"] = group("sentences", _scatter_sentences, recipe.sentence_span, size)
    if width := recipe.substring_length:
        # There are about four anchors to a window's length of terms, and at least four bytes to a term.
        anchors = group("anchors", _scatter_anchors, width, size * max(1, ROW_BYTES // width))
        tasks = [(part, anchors) for part in parts]
        count = sum(job.map("Choosing windows", _choose_windows, tasks, size=size))
        found["substring_length"] = group("substrings", _scatter_terms, width, max(size, count * ROW_BYTES))
    return found


def _scatter_lines(part: Part, digits_as_zero: bool, splits: int, spill: Path) -> Path:
    return _scatter(part, "lines", windows.line_windows(part.texts(), digits_as_zero), splits, spill)


def _scatter_sentences(part: Part, width: int, splits: int, spill: Path) -> Path:
    return _scatter(part, "sentence_span", windows.sentence_windows(part.texts(), width), splits, spill)


def _scatter_anchors(part: Part, width: int, splits: int, spill: Path) -> Path:
    hashes, stretches = find_anchors(part.texts(), width)
    part.save("anchors", stretches)
    # 64 bits do here: a false match only sends a few windows on to be compared.
    # The top bits of a minimum are mostly 0, so lower ones must choose the split.
    return scatter_fingerprints(part, hashes, hashes << np.uint64(24), splits, spill)


def _choose_windows(part: Part, answers: list[Path]) -> int:
    """Save the stretches of windows whose anchor repeats, and count those windows."""
    stretches = part.load("anchors")
    repeats = read_repeats(answers, part, len(stretches))
    chosen = joined(stretches[repeats.every])
    part.save("chosen", chosen)
    return int((chosen[:, windows.STOP] - chosen[:, windows.FIRST]).sum())


def _scatter_terms(part: Part, width: int, splits: int, spill: Path) -> Path:
    found = windows.term_windows(part.texts(), width, part.load("chosen"))
    return _scatter(part, "substring_length", found, splits, spill)


def _scatter(part: Part, rule: str, found: windows.Windows, splits: int, spill: Path) -> Path:
    part.save(rule, found.spans)
    return scatter_fingerprints(part, found.low, found.high, splits, spill)
