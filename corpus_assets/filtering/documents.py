"""Documents on their way through the edits, and the functions that the steps name to measure them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from corpus_assets.filtering import blocklists, mojibake
from corpus_assets.filtering.language import identify
from corpus_assets.filtering.learned.model import Scorers
from corpus_assets.filtering.line_edits import edit_lines, measure_edited
from corpus_assets.filtering.pages import Columns, Pages, ratio
from corpus_assets.filtering.patterns import patterns, rewrite_lines
from corpus_assets.filtering.quality import measure_quality
from corpus_assets.filtering.redaction import KINDS
from corpus_assets.filtering.repetition import count_repeated_phrases, measure_repetition
from corpus_assets.filtering.stopwords import measure_stopwords
from corpus_assets.recipes.settings import FilterSettings
from corpus_assets.text.buffers import Texts
from corpus_assets.text.words import parts

_HINTS = {name: patterns(*kind.hints) for name, kind in KINDS.items()}
_NO_MODELS = Scorers()


@dataclass
class Documents:
    """The text as read, repaired, with its lines edited, and redacted. Each is made when first asked for."""

    raw: Pages
    urls: pa.Array | None
    settings: FilterSettings
    tables: Mapping[str, np.ndarray]  # what was prepared for each step, by its name
    scorers: Scorers

    @property
    def repaired(self) -> Pages:
        return self.repair[0]

    @cached_property
    def edited(self) -> Pages:
        return self.line_edits[0] if self.settings.edits_lines else self.repaired

    @property
    def final(self) -> Pages:
        return self.redaction[0]

    @cached_property
    def repair(self) -> tuple[Pages, np.ndarray]:
        if not self.settings.repair_encoding:
            return self.raw, np.zeros(len(self.raw), bool)
        return mojibake.repair(self.raw)

    @cached_property
    def line_edits(self) -> tuple[Pages, Columns]:
        return edit_lines(self.repaired, self.settings)

    @cached_property
    def redaction(self) -> tuple[Pages, Columns]:
        pages, counts = self.edited, dict.fromkeys(KINDS, np.zeros(len(self.raw), np.int64))
        for name in sorted(set(self.settings.redact or ())):
            pages, counts[name] = rewrite_lines(pages, _HINTS[name], KINDS[name].replace)
        return pages, counts

    @cached_property
    def languages(self) -> Columns:
        return identify(self.repaired)


def in_parts(
    texts: pa.Array,
    urls: pa.Array | None,
    settings: FilterSettings,
    tables: Mapping[str, np.ndarray],
    scorers: Scorers = _NO_MODELS,
) -> Iterator[Documents]:
    """The documents in runs small enough for all steps to find them in the processor's cache."""
    first = 0
    for part in map(Pages, parts(Texts.of(texts))):
        yield Documents(part, None if urls is None else urls.slice(first, len(part)), settings, tables, scorers)
        first += len(part)


def size(documents: Documents) -> Columns:
    raw, edited, final = documents.raw, documents.edited, documents.final
    final_words = edited.word_counts.copy()
    if final is not edited:  # few documents are redacted, so only those are counted again
        redacted = np.any(list(documents.redaction[1].values()), axis=0)
        final_words[redacted] = Pages(Texts.of(final.texts.to_arrow().take(np.flatnonzero(redacted)))).word_counts
    return {
        "raw_words": raw.word_counts,
        "raw_bytes": raw.texts.sizes,
        "words": documents.repaired.word_counts,
        "final_words": final_words,
        "final_bytes": final.texts.sizes,
        "raw_blank": (raw.token_counts == 0).astype(np.int64),
        "blank": (edited.token_counts == 0).astype(np.int64),
        "repaired": documents.repair[1].astype(np.int64),
    } | {f"redacted_{kind}": counts for kind, counts in documents.redaction[1].items()}


def domains(documents: Documents) -> Columns:
    return {"blocked_domain": blocklists.blocked_domains(documents.urls, documents.tables["domains"])}


def urls(documents: Documents) -> Columns:
    return {"blocked_url": blocklists.blocked_urls(documents.urls, documents.tables["urls"])}


def language(documents: Documents) -> Columns:
    return documents.languages


def garbled(documents: Documents) -> Columns:
    pages = documents.repaired
    return {"mojibake_ratio": ratio(mojibake.count_garbled(pages), pages.lengths["characters"])}


def stopwords(documents: Documents) -> Columns:
    return measure_stopwords(documents.repaired, documents.languages)


def quality(documents: Documents) -> Columns:
    return measure_quality(documents.repaired)


def repetition(documents: Documents) -> Columns:
    return measure_repetition(documents.repaired)


def phrases(documents: Documents) -> Columns:
    words = documents.settings.repeated_phrase_words
    assert words
    return {"repeated_phrases": count_repeated_phrases(documents.repaired, words)}


def line_edits(documents: Documents) -> Columns:
    return documents.line_edits[1]


def edited(documents: Documents) -> Columns:
    return measure_edited(documents.edited)


def blocked_words(documents: Documents) -> Columns:
    table = documents.tables["blocked_words"]
    return {"blocked_word_count": blocklists.count_blocked_words(documents.edited.texts, table)}


def quality_score(documents: Documents) -> Columns:
    return {"quality_score": documents.scorers.classifier.score(documents.repaired.texts)}


def perplexity(documents: Documents) -> Columns:
    texts, labels = documents.repaired.texts.to_arrow(), documents.languages["language"]
    values, models = np.full(len(texts), np.nan), documents.scorers.by_language
    for language in models.keys() & set(labels):
        rows = np.flatnonzero(labels == language)
        values[rows] = models[language].score(Texts.of(texts.take(rows))).perplexities
    return {"perplexity": values}
