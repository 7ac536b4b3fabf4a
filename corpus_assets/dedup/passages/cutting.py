"""Cutting one shard: its new text, the documents that go, and which first copies came through whole."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpus_assets.dedup.passages import ranges, record
from corpus_assets.dedup.passages.grouping import Repeats, read_repeats
from corpus_assets.dedup.passages.minimums import Minimums, drop_reasons
from corpus_assets.dedup.passages.parts import Part
from corpus_assets.dedup.passages.search import Answers
from corpus_assets.recipes.dedup import PASSAGE_RULES
from corpus_assets.store.corpus import Shard
from corpus_assets.store.folder import DataFolder
from corpus_assets.text.buffers import Texts
from corpus_assets.text.words import count_words

MOST_REPEATED, _SHOWN_CHARACTERS = 10, 300
_SUBSTRINGS = "substring_length"


class Cuts(NamedTuple):
    """Sorted by start. Those of different rules may overlap."""

    rules: np.ndarray  # indices into PASSAGE_RULES
    starts: np.ndarray  # bytes
    ends: np.ndarray
    first_places: np.ndarray  # of the window that each opens with, or -1 if no copy is kept


class Outcome(NamedTuple):
    changes: pa.Table  # row, text, words, bytes and reasons of the documents that were cut
    by_rule: np.ndarray  # for each rule, its cuts and their bytes
    bytes_cut: int
    most_repeated: list[dict[str, Any]]


def cut_shard(
    parts: list[Part], answers: Answers, keep_first: bool, minimums: Minimums, folder: DataFolder
) -> tuple[Shard, Outcome]:
    """The shard with a layer of its cut text, and the outcome without that text."""
    shard = parts[0].shard
    tables, by_rule, bytes_cut, passages = zip(
        *(_cut_part(part, answers, keep_first, minimums) for part in parts), strict=True
    )
    changes = pa.concat_tables(tables)
    if len(changes):
        shard = shard.but(layers=(*shard.layers, record.store_text(folder, shard, changes)))
    repeated = most_repeated([passage for some in passages for passage in some])
    return shard, Outcome(changes.drop_columns("text"), np.sum(by_rule, axis=0), sum(bytes_cut), repeated)


def most_repeated(passages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(passages, key=lambda passage: (-passage["copies"], passage["place"]))[:MOST_REPEATED]


def _cut_part(part: Part, answers: Answers, keep_first: bool, minimums: Minimums) -> Outcome:
    texts, rows = part.texts(), part.load("rows")
    spans = {rule: part.load(rule) for rule in answers}
    repeats = {rule: read_repeats(answers[rule], part) for rule in answers}
    cuts = _all_cuts(texts, {rule: _cuts_of(rule, spans[rule], repeats[rule], keep_first) for rule in answers})

    documents = ranges.documents_at(texts, cuts.starts)
    openings = np.flatnonzero(np.diff(documents, prepend=np.int32(-1)))
    changed = documents[openings]
    left = ranges.without(texts, changed, cuts.starts, cuts.ends)
    words = count_words(left)
    dropped, reasons = drop_reasons(left, words, np.bitwise_or.reduceat(1 << cuts.rules, openings), minimums)

    starts, ends = (ranges.in_characters(texts, documents, at) for at in (cuts.starts, cuts.ends))
    record.save_cuts(part, rows.astype(np.int32)[documents], cuts.rules, starts, ends, cuts.first_places)
    for rule in answers if keep_first else ():
        _save_whole_copies(part, texts, rule, spans[rule], repeats[rule].first, cuts, changed[dropped])

    changes = {"row": rows[changed], "text": left.to_arrow(), "words": words, "bytes": left.sizes}
    by_rule = [_count_and_size(cuts, rule) for rule in range(len(PASSAGE_RULES))]
    return Outcome(
        changes=pa.table(changes | {"reasons": reasons}),
        by_rule=np.array(by_rule),
        bytes_cut=int(texts.sizes[changed].sum() - left.sizes.sum()),
        most_repeated=[p for rule in answers for p in _describe(part, texts, rule, spans[rule], repeats[rule])],
    )


def _cuts_of(rule: str, spans: np.ndarray, repeats: Repeats, keep_first: bool) -> Cuts:
    opens, starts, ends = ranges.merge_windows(spans, repeats.later if keep_first else repeats.every)
    places = repeats.first_places[opens] if keep_first else np.full(len(starts), -1)
    return Cuts(np.full(len(starts), PASSAGE_RULES.index(rule), np.int8), starts, ends, places)


def _all_cuts(texts: Texts, of_rule: dict[str, Cuts]) -> Cuts:
    """Cuts of lines and sentences take white space with them. Those of substrings are exact."""
    groups = []
    if prose := [cuts for rule, cuts in of_rule.items() if rule != _SUBSTRINGS]:
        groups.append(_merged(prose))
        ranges.take_gaps(texts, groups[0].starts, groups[0].ends)
    if _SUBSTRINGS in of_rule:
        groups.append(of_rule[_SUBSTRINGS])
    return _merged(groups)


def _merged(groups: list[Cuts]) -> Cuts:
    if len(groups) == 1:
        return groups[0]
    order = np.argsort(np.concatenate([cuts.starts for cuts in groups]), kind="stable")
    return Cuts(*(np.concatenate(column)[order] for column in zip(*groups, strict=True)))


def _count_and_size(cuts: Cuts, rule: int) -> tuple[int, int]:
    own = cuts.rules == rule
    return int(own.sum()), (cuts.ends - cuts.starts).sum(where=own)


def _save_whole_copies(
    part: Part, texts: Texts, rule: str, spans: np.ndarray, first: np.ndarray, cuts: Cuts, dropped: np.ndarray
) -> None:
    """A first copy counts as kept only if no cut touches it and its document stays."""
    starts, ends, _ = spans.take(first, axis=0).T
    documents = ranges.documents_at(texts, starts)
    cut_until = np.maximum.accumulate(np.append(np.int32(0), cuts.ends))[np.searchsorted(cuts.starts, ends)]
    whole = (cut_until <= starts) & ~np.isin(documents, dropped, kind="table")
    characters = ranges.in_characters(texts, documents[whole], starts[whole])
    record.save_kept(part, rule, len(spans), first[whole], part.load("rows")[documents[whole]], characters)


def _describe(part: Part, texts: Texts, rule: str, spans: np.ndarray, repeats: Repeats) -> list[dict[str, Any]]:
    """The part's most repeated passages. Overlapping windows are one, shown by its commonest run."""
    openings = np.flatnonzero(ranges.merge_windows(spans, repeats.first)[0])
    peaks, stops = np.maximum.reduceat(repeats.copies, openings), np.append(openings[1:], len(repeats.first))
    found = []
    for passage in np.argsort(-peaks, kind="stable")[:MOST_REPEATED]:
        members = slice(openings[passage], stops[passage])
        commonest = repeats.first[members][repeats.copies[members] == peaks[passage]]
        _, (start, *_), (end, *_) = ranges.merge_windows(spans, commonest[:_SHOWN_CHARACTERS])
        text = texts.data[start : min(end, start + 4 * _SHOWN_CHARACTERS)].tobytes().decode(errors="ignore")
        about = {"rule": rule, "copies": int(peaks[passage]), "text": text[:_SHOWN_CHARACTERS]}
        found.append(about | {"place": (part.number, int(start))})
    return found
