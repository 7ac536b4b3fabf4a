"""The `dedup` and `decontaminate` sections."""

from functools import cache
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from corpus_assets.errors import CorpusError
from corpus_assets.recipes.section import Section, UserFile

SLOTS = 64
PASSAGE_RULES = ("lines", "sentence_span", "substring_length")
_WANTED_RECALL, _LEAST_RECALL, _MOST_SLOTS = 0.999, 0.5, 16_384


class Banding(NamedTuple):
    bands: int
    rows: int

    @classmethod
    @cache
    def choose(cls, threshold: float, bands: int | None, rows: int | None, slots: int = SLOTS) -> "Banding":
        """Fill in what is not given, and refuse a banding that would miss most pairs."""
        if bands or rows:
            bands = bands or max(1, slots // (rows or 1))
            banding = cls(bands, rows or max(1, slots // bands))
        else:
            options = [cls(slots // rows, rows) for rows in range(slots, 0, -1)]
            banding = next((b for b in options if b.recall(threshold) >= _WANTED_RECALL), options[-1])
        if banding.recall(threshold) < _LEAST_RECALL:
            raise CorpusError(
                f"{banding.bands} bands of {banding.rows} rows have a recall of "
                f"{100 * banding.recall(threshold):.2g}% for pairs at the threshold of {threshold}. "
                "Use more bands or fewer rows, or leave both unset."
            )
        if banding.slots > _MOST_SLOTS:
            raise CorpusError(f"bands times rows_per_band must be at most {_MOST_SLOTS}.")
        return banding

    @property
    def slots(self) -> int:
        """The signature's length. At least 64, so that most bandings share their signatures."""
        return max(SLOTS, self.bands * self.rows)

    def recall(self, similarity: float) -> float:
        """The chance that a pair this similar shares a band."""
        return 1 - (1 - similarity**self.rows) ** self.bands


class DedupRecipe(Section):
    exact: bool = Field(True, description="Remove exact copies, by SHA-256. Near-dedup always removes them.")
    threshold: float | None = Field(
        0.8, gt=0, le=1, description="Remove a document at this Jaccard similarity. null: no near-dedup."
    )
    shingle_size: int = Field(5, ge=1, le=100, description="Terms in a shingle.")
    bands: int | None = Field(
        None, ge=1, le=1024, description="LSH bands. null: chosen to find 99.9% of pairs at the threshold."
    )
    rows_per_band: int | None = Field(None, ge=1, le=128, description="Slots in a band. null: as for bands.")
    linkage: Literal["kept", "transitive"] = Field(
        "kept", description="Compare with survivors only, or keep one of each connected set of similar pairs."
    )
    scope: Literal["global", "source", "snapshot"] = Field(
        "global", description="Compare across the corpus, or within each source or snapshot."
    )
    prefer: list[str] = Field([], description="Sources whose copies win, in order.")
    newest_first: bool = Field(False, description="Let a later snapshot's copy win.")
    lines: bool = Field(False, description="Cut lines that stand earlier in the corpus.")
    line_keys: Literal["c4", "ccnet"] = Field(
        "c4", description="Lines match when trimmed and lower-cased (c4), or also with digits as 0 (ccnet)."
    )
    sentence_span: int | None = Field(
        None, ge=1, le=100, description="Cut repeated runs of this many sentences. C4's paper has 3."
    )
    substring_length: int | None = Field(
        None, ge=2, le=10_000, description="Cut repeated runs of this many terms. Lee et al. have 50."
    )
    keep_first_copy: bool = Field(True, description="Keep the first copy of a line, span or substring.")

    @property
    def banding(self) -> Banding | None:
        if self.threshold is None:
            return None
        return Banding.choose(self.threshold, self.bands, self.rows_per_band)

    @property
    def cuts_passages(self) -> bool:
        return any(getattr(self, rule) for rule in PASSAGE_RULES)

    @model_validator(mode="after")
    def _banding_finds_pairs(self) -> Self:
        _ = self.banding
        return self


class DecontaminateRecipe(Section):
    eval_sets: list[UserFile] = Field([], description="Files or folders of evaluation items, one set each.")
    fields: list[str] | None = Field(
        None, min_length=1, description="The fields of an item to look for. null: every text field."
    )
    ngram_size: int = Field(13, ge=2, le=100, description="Terms in an n-gram.")
    min_overlap: float = Field(
        0.5, ge=0, le=1, description="The share of a field's n-grams that removes a document. 0: any one."
    )
