"""Every rule and edit of the filter. Rules stand in the order in which failures are listed."""

from functools import cache
from typing import Literal

from pydantic import Field, field_validator

from corpus_assets.recipes.languages import check_languages
from corpus_assets.recipes.rules import EMPTY, Check, Rule, at_least, at_most, ban, rule
from corpus_assets.recipes.section import Section, UserFile
from corpus_assets.recipes.signals import LINE_EDITS

BASIC, GOPHER, C4 = "basic", "Gopher (Rae et al. 2021)", "C4 (Raffel et al. 2020)"
FINEWEB, CCNET = "FineWeb (Penedo et al. 2024)", "CCNet (Wenzek et al. 2019)"
STRICT, MOJIBAKE = "stricter than C4", "encoding"
_MOST = 10**12


def _top_ngram(n: int) -> float | None:
    return at_most(f"top_{n}gram_ratio", GOPHER, f"Largest share of text in the most frequent {n}-gram.")


def _duplicate_ngrams(n: int) -> float | None:
    return at_most(f"duplicate_{n}gram_ratio", GOPHER, f"Largest share of text in repeated {n}-grams.", le=1)


class FilterSettings(Section):
    """What applies to one source. The defaults are the `default` preset."""

    blocked_domains: list[UserFile] | None = ban(
        "blocked_domain", FINEWEB, "Files of domains whose pages are dropped, subdomains included."
    )
    blocked_urls: list[UserFile] | None = ban(
        "blocked_url", FINEWEB, "Files of URL prefixes whose pages are dropped."
    )
    languages: list[str] | None = rule(
        Check("language", "not in", CCNET), "Languages to keep, by the top label.", ["en"], min_length=1
    )
    min_language_score: float | None = at_least(
        "language_score", CCNET, "Least probability of the top language.", le=1
    )
    max_mojibake_ratio: float | None = at_most(
        "mojibake_ratio", MOJIBAKE, "Largest share of characters that are garbled beyond repair.", 0.02, le=1
    )

    min_words: int | None = at_least("words", BASIC, "Fewest words.", 30, le=_MOST)
    max_symbol_ratio: float | None = at_most(
        "symbol_ratio", BASIC, "Largest share of characters that are symbols or punctuation.", 0.2, le=1
    )
    max_caps_ratio: float | None = at_most(
        "caps_ratio", BASIC, "Largest share of words in capitals.", 0.2, le=1
    )
    max_duplicate_line_ratio: float | None = at_most(
        "duplicate_line_ratio", BASIC, "Largest share of lines that repeat an earlier one.", 0.5, le=1
    )
    max_duplicate_paragraph_ratio: float | None = at_most(
        "duplicate_paragraph_ratio",
        BASIC,
        "Largest share of paragraphs that repeat an earlier one.",
        0.6,
        le=1,
    )
    min_stopword_ratio: float | None = at_least(
        "stopword_ratio",
        BASIC,
        "Least share of words that are stop words of the text's language.",
        0.03,
        le=1,
    )
    ban_ellipsis_ending: bool | None = ban(
        "ellipsis_ending", BASIC, "Drop a text that ends in an ellipsis.", True
    )
    max_mean_word_length: float | None = at_most("mean_word_length", BASIC, "Longest mean word length.", 12.0)
    max_lines_with_ellipsis_ratio: float | None = at_most(
        "lines_with_ellipsis_ratio", BASIC, "Largest share of lines that end in an ellipsis.", 0.2, le=1
    )

    max_duplicate_paragraph_char_ratio: float | None = at_most(
        "duplicate_paragraph_char_ratio", GOPHER, "Largest share of text in repeated paragraphs.", le=1
    )
    max_duplicate_line_char_ratio: float | None = at_most(
        "duplicate_line_char_ratio", GOPHER, "Largest share of text in repeated lines.", le=1
    )
    max_top_2gram_ratio: float | None = _top_ngram(2)
    max_top_3gram_ratio: float | None = _top_ngram(3)
    max_top_4gram_ratio: float | None = _top_ngram(4)
    max_duplicate_5gram_ratio: float | None = _duplicate_ngrams(5)
    max_duplicate_6gram_ratio: float | None = _duplicate_ngrams(6)
    max_duplicate_7gram_ratio: float | None = _duplicate_ngrams(7)
    max_duplicate_8gram_ratio: float | None = _duplicate_ngrams(8)
    max_duplicate_9gram_ratio: float | None = _duplicate_ngrams(9)
    max_duplicate_10gram_ratio: float | None = _duplicate_ngrams(10)
    max_words: int | None = at_most("words", GOPHER, "Most words.", le=_MOST)
    min_mean_word_length: float | None = at_least("mean_word_length", GOPHER, "Shortest mean word length.")
    max_hash_ratio: float | None = at_most("hash_ratio", GOPHER, "Most `#` signs for each token.", le=1)
    max_ellipsis_ratio: float | None = at_most("ellipsis_ratio", GOPHER, "Most ellipses for each token.")
    max_bullet_line_ratio: float | None = at_most(
        "bullet_line_ratio", GOPHER, "Largest share of lines that start with a bullet.", le=1
    )
    min_alphabetic_ratio: float | None = at_least(
        "alphabetic_ratio", GOPHER, "Least share of tokens that have a letter.", le=1
    )
    min_gopher_stopwords: int | None = at_least(
        "gopher_stopwords", GOPHER, "Fewest of Gopher's eight English stop words.", le=8
    )

    ban_lorem_ipsum: bool | None = ban("lorem_ipsum_lines", C4, "Drop a page with `lorem ipsum`.")
    ban_curly_bracket: bool | None = ban("curly_bracket_lines", C4, "Drop a page with `{`.")
    min_sentences: int | None = at_least("sentences", C4, "Fewest sentences after line edits.", le=_MOST)
    min_characters: int | None = at_least(
        "characters", CCNET, "Fewest characters after line edits.", le=_MOST
    )
    max_characters: int | None = at_most("characters", C4, "Most characters after line edits.", le=_MOST)
    blocked_words: list[UserFile] | None = ban(
        "blocked_word_count", C4, "Files of words and phrases whose pages are dropped."
    )
    ban_short_punctuated_line: bool | None = ban(
        "short_punctuated_lines", STRICT, "Drop a page with a line of under three words that has an end mark."
    )
    ban_javascript_line: bool | None = ban(
        "bare_javascript_lines", STRICT, "Drop a page with a line that is just `javascript`."
    )
    repeated_phrase_words: int | None = ban(
        "repeated_phrases", STRICT, "Drop a page that repeats a phrase of this many words.", ge=1, le=10_000
    )

    min_punctuated_line_ratio: float | None = at_least(
        "punctuated_line_ratio", FINEWEB, "Least share of edited lines that have an end mark.", le=1
    )
    max_short_line_ratio: float | None = at_most(
        "short_line_ratio", FINEWEB, "Largest share of edited lines of 30 characters or fewer.", le=1
    )
    max_edited_duplicate_char_ratio: float | None = at_most(
        "edited_duplicate_char_ratio", FINEWEB, "Largest share of edited text in repeated lines.", le=1
    )
    max_newline_ratio: float | None = at_most(
        "newline_ratio", FINEWEB, "Most line breaks for each token of the edited text."
    )

    repair_encoding: bool | None = Field(True, description="Repair mojibake before anything is measured.")
    max_line_word_length: int | None = Field(
        None, ge=1, le=_MOST, description="Drop a line with more characters than this between white space."
    )
    remove_citations: bool | None = Field(
        None, description="Delete `[12]`, `[]`, `[edit]` and `[citation needed]`."
    )
    drop_unfinished_lines: bool | None = Field(
        None, description='Drop a line that does not end in one of `. ? ! "`, or ends in `...`.'
    )
    min_line_words: int | None = Field(
        None, ge=1, le=_MOST, description="Drop a line with fewer words, split at white space."
    )
    drop_javascript_lines: bool | None = Field(None, description="Drop a line that mentions JavaScript.")
    drop_policy_lines: bool | None = Field(
        None, description="Drop a line that mentions terms of use, a privacy policy or the use of cookies."
    )
    redact: list[Literal["email", "ip", "phone"]] | None = Field(
        default=["email", "ip"], description="Personal data to replace with placeholders."
    )
    cut_passages: bool = Field(True, description="Let dedup cut repeated lines, spans and substrings.")
    profile: Literal["code", "books"] | None = Field(
        None, description="Overrides that suit a kind of text. A source of that name gets them unasked."
    )

    _known_languages = field_validator("languages")(check_languages)

    def rules(self) -> list[Rule]:
        """The rules that are on, in order, and last of all `empty`."""
        active = []
        for key, check in checks().items():
            value = getattr(self, key)
            if value if check.ban else value is not None:
                description = FilterSettings.model_fields[key].description or ""
                threshold = 0 if check.ban else value
                active.append(Rule(key, check.signal, check.comparison, threshold, description, check.paper))
        return [*active, EMPTY]

    @property
    def edits_lines(self) -> bool:
        return any(getattr(self, key) for key in LINE_EDITS)

    @property
    def edits_text(self) -> bool:
        return bool(self.repair_encoding or self.edits_lines or self.redact)


@cache
def checks() -> dict[str, Check]:
    """Every rule's declaration, in order, by key."""
    fields = FilterSettings.model_fields
    return {key: mark for key, field in fields.items() for mark in field.metadata if isinstance(mark, Check)}
