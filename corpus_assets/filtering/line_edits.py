"""C4's line rules, and the measures that C4 and FineWeb take of what they leave."""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from corpus_assets.filtering.line_shapes import count_line_shapes, ends_in_dots
from corpus_assets.filtering.pages import Columns, Pages, ratio
from corpus_assets.filtering.patterns import holds, lines_with, patterns
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.recipes.signals import LINE_EDITS, SIGNALS_BY_STEP
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.lines import LF, trim
from corpus_assets.text.sentences import sentence_end
from corpus_assets.text.spans import copy_span
from corpus_assets.text.unicode import SPACE, ascii_table, decode, kind_of

_LOREM_IPSUM, _JAVASCRIPT, _CURLY = map(patterns, (b"lorem ipsum", b"javascript", b"{"))
_POLICY = patterns(
    b"terms of use", b"privacy policy", b"cookie policy", b"uses cookies", b"use of cookies", b"use cookies"
)
# A line without any of these needs no search, and has no citation.
_SUSPECT = np.concatenate([_LOREM_IPSUM, _JAVASCRIPT, _CURLY, _POLICY, patterns(b"[")])
_SUSPECT.flags.writeable = False
_EDIT, _CITATION_NEEDED = (np.frombuffer(mark, np.uint8) for mark in (b"[edit]", b"[citation needed]"))
_IS_SPACE = ascii_table(str.isspace)
_FINISHES = ascii_table(lambda character: character in '.?!"')


class _Edits(NamedTuple):
    """The settings as a kernel takes them: numbers, with 0 for off."""

    max_line_word_length: int
    remove_citations: int
    drop_unfinished_lines: int
    min_line_words: int
    drop_javascript_lines: int
    drop_policy_lines: int


def edit_lines(pages: Pages, settings: FilterSettings) -> tuple[Pages, Columns]:
    edits = _Edits(**{key: int(getattr(settings, key) or 0) for key in LINE_EDITS})
    counts = pages.counters(*SIGNALS_BY_STEP["line_edits"])
    data, offsets = np.empty_like(pages.texts.data), np.zeros_like(pages.texts.offsets)
    suspects = np.zeros(len(pages.lines.starts), bool)
    suspects[lines_with(pages, _SUSPECT)] = True
    _edit(*pages.texts, *pages.lines, suspects, edits, data, offsets, counts)
    data.flags.writeable = offsets.flags.writeable = False
    edited = Pages(Texts(data[: offsets[-1]], offsets))
    return edited, {name: counts[name] for name in SIGNALS_BY_STEP["line_edits"]}


@kernel
def _edit(
    data: np.ndarray,
    offsets: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    first_lines: np.ndarray,
    suspects: np.ndarray,
    edits: _Edits,
    out: np.ndarray,
    out_offsets: np.ndarray,
    all_counts: np.ndarray,
) -> None:
    # A blank line fails these two rules, so with them the text becomes trimmed lines, as in C4.
    # The other edits leave indents and blank lines as they are.
    tidy = edits.drop_unfinished_lines != 0 or edits.min_line_words != 0
    for document in range(len(all_counts)):
        filled, passed = out_offsets[document], offsets[document]
        for line in range(first_lines[document], first_lines[document + 1]):
            at = filled
            if not tidy and (filled > out_offsets[document] or passed == offsets[document]):
                at = copy_span(data, passed, starts[line], out, at)
            elif filled > out_offsets[document]:
                out[at] = LF
                at += 1
            passed = ends[line]
            end = _edit_line(data, starts[line], passed, suspects[line], edits, out, at, all_counts[document])
            if end > at:
                filled = end
        out_offsets[document + 1] = filled if tidy else copy_span(data, passed, offsets[document + 1], out, filled)


@step
def _edit_line(
    data: np.ndarray,
    start: int,
    end: int,
    suspect: bool,
    edits: _Edits,
    out: np.ndarray,
    at: int,
    counts: np.record,
) -> int:
    """Write the line to `out` from `at`, and return where it ends: at `at` if it is dropped."""
    size = end - start
    if 0 < edits.max_line_word_length < size and _has_long_word(data, start, end, edits.max_line_word_length):
        counts.long_word_lines += 1
        counts.long_word_bytes += size
        return at
    if suspect and edits.remove_citations:
        end = _copy_without_citations(data, start, end, out, at)
    else:
        end = copy_span(data, start, end, out, at)
    counts.citation_lines += end - at < size
    counts.citation_bytes += size - (end - at)
    size = end - at
    if edits.drop_unfinished_lines and (size == 0 or not _FINISHES[out[end - 1]] or ends_in_dots(out, at, end)):
        counts.unfinished_lines += 1
        counts.unfinished_bytes += size
        return at
    if not _has_words(out, at, end, edits.min_line_words):
        counts.few_words_lines += 1
        counts.few_words_bytes += size
        return at
    if not suspect:
        return end
    counts.lorem_ipsum_lines += holds(out, at, end, _LOREM_IPSUM)
    if edits.drop_javascript_lines and holds(out, at, end, _JAVASCRIPT):
        counts.javascript_lines += 1
        counts.javascript_bytes += size
        return at
    counts.curly_bracket_lines += holds(out, at, end, _CURLY)
    if edits.drop_policy_lines and holds(out, at, end, _POLICY):
        counts.policy_lines += 1
        counts.policy_bytes += size
        return at
    return end


@step
def _copy_without_citations(data: np.ndarray, start: int, end: int, out: np.ndarray, at: int) -> int:
    while start < end:
        citation = _citation_length(data, start, end) if data[uint64(start)] == 91 else 0  # [
        out[uint64(at)] = data[uint64(start)]
        start, at = start + max(citation, 1), at + (citation == 0)
    return at


@step
def _citation_length(data: np.ndarray, start: int, end: int) -> int:
    at = start + 1
    while at < end and 48 <= data[at] <= 57:
        at += 1
    if at < end and data[at] == 93:  # ]
        return at + 1 - start
    return _matched(data, start, end, _EDIT) + _matched(data, start, end, _CITATION_NEEDED)


@step
def _matched(data: np.ndarray, start: int, end: int, mark: np.ndarray) -> int:
    for i in range(len(mark)):
        if start + i == end or data[start + i] != mark[i]:
            return 0
    return len(mark)


@step
def _has_long_word(text: np.ndarray, start: int, end: int, longest: int) -> bool:
    at, length = uint64(start), 0
    while at < end and length <= longest:
        point, at = decode(text, at)
        length = (length + 1) * (kind_of(point) & SPACE == 0)
    return length > longest


@step
def _has_words(text: np.ndarray, start: int, end: int, wanted: int) -> bool:
    at, was_space = uint64(start), True
    while at < end and wanted > 0:
        point, at = decode(text, at)
        is_space = _IS_SPACE[point] != 0 if point < 0x80 else kind_of(point) & SPACE != 0
        wanted -= was_space & (not is_space)
        was_space = is_space
    return wanted <= 0


def measure_edited(pages: Pages) -> Columns:
    lines, sentences = count_line_shapes(pages), np.zeros(len(pages), np.int64)
    _count_sentences(pages.texts.data, *pages.lines, sentences)
    characters, breaks = pages.lengths["characters"], pages.lengths["breaks"]
    return {
        "characters": characters,
        "sentences": sentences,
        "punctuated_line_ratio": ratio(lines["punctuated"], lines["lines"]),
        "short_line_ratio": ratio(lines["short"], lines["lines"]),
        "edited_duplicate_char_ratio": ratio(lines["repeated_line_characters"], characters - breaks),
        "newline_ratio": ratio(breaks, pages.token_counts),
    }


@kernel
def _count_sentences(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray, offsets: np.ndarray, counts: np.ndarray
) -> None:
    for document in range(len(counts)):
        for line in range(offsets[document], offsets[document + 1]):
            at, end = starts[line], ends[line]
            while at < end:
                at = trim(data, sentence_end(data, at, end), end)[0]
                counts[document] += 1
