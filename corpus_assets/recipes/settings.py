"""Every rule and edit of the filter. Rules stand in the order in which failures are listed."""

from functools import cache
from typing import Any, Literal

from pydantic import Field, field_validator

from corpus_assets.errors import CorpusError
from corpus_assets.recipes.languages import check_languages
from corpus_assets.recipes.rules import EMPTY, Check, Rule, at_least, at_most, ban, rule
from corpus_assets.recipes.section import Section, UserFile
from corpus_assets.recipes.signals import LINE_EDITS

BASIC, GOPHER, C4 = "basic", "Gopher (Rae et al. 2021)", "C4 (Raffel et al. 2020)"
FINEWEB, CCNET = "FineWeb (Penedo et al. 2024)", "CCNet (Wenzek et al. 2019)"
STRICT, MOJIBAKE = "stricter than C4", "encoding"
GPT3 = "GPT-3 (Brown et al. 2020)"
QUALITY_RULES = ("min_quality_score", "pareto_alpha")
PERPLEXITY_RULES = ("max_perplexity", "perplexity_buckets")
CLASSIFIERS = ("quality_sources", "quality_examples", "quality_model")
PersonalData = list[Literal["email", "ip", "phone"]]
_USUALLY_REDACTED: PersonalData = ["email", "ip"]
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
    blocked_urls: list[UserFile] | None = ban("blocked_url", FINEWEB, "Files of URL prefixes whose pages are dropped.")
    languages: list[str] | None = rule(
        Check("language", "not in", CCNET), "Languages to keep, by the top label.", ["en"], min_length=1
    )
    min_language_score: float | None = at_least("language_score", CCNET, "Least probability of the top language.", le=1)
    max_mojibake_ratio: float | None = at_most(
        "mojibake_ratio", MOJIBAKE, "Largest share of characters that are garbled beyond repair.", 0.02, le=1
    )

    min_words: int | None = at_least("words", BASIC, "Fewest words.", 30, le=_MOST)
    max_symbol_ratio: float | None = at_most(
        "symbol_ratio", BASIC, "Largest share of characters that are symbols or punctuation.", 0.2, le=1
    )
    max_caps_ratio: float | None = at_most("caps_ratio", BASIC, "Largest share of words in capitals.", 0.2, le=1)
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
    ban_ellipsis_ending: bool | None = ban("ellipsis_ending", BASIC, "Drop a text that ends in an ellipsis.", True)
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
    min_characters: int | None = at_least("characters", CCNET, "Fewest characters after line edits.", le=_MOST)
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

    min_quality_score: float | None = at_least("quality_score", GPT3, "Least score of the classifier.", le=1)
    pareto_alpha: float | None = ban(
        "pareto_shortfall", GPT3, "Keep a document with probability (2 - its score)^-alpha.", ge=0.1, le=1000
    )
    max_perplexity: float | None = rule(Check("perplexity", ">", CCNET), "Highest perplexity.", ge=1)
    perplexity_buckets: list[Literal["head", "middle", "tail"]] | None = rule(
        Check("perplexity_bucket", "not in", CCNET), "Buckets of perplexity to keep.", min_length=1
    )

    quality_sources: list[str] | None = Field(
        None, min_length=1, description="Curated sources to train the classifier on, against those it judges."
    )
    quality_examples: UserFile | None = Field(
        None, description="A file or folder of labelled documents to train the classifier on."
    )
    quality_model: UserFile | None = Field(None, description="Your own fastText classifier, .bin or .ftz.")
    quality_label: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="The good label in quality_model or quality_examples. null: examples have 1 and 0.",
    )
    quality_label_field: str = Field("label", description="The field of quality_examples that holds the label.")
    pareto_seed: int = Field(0, ge=0, lt=2**63, description="Decides each document's Pareto draw.")
    perplexity_sources: list[str] | None = Field(
        None, min_length=1, description="Sources of clean text, to train a 5-gram model for each language."
    )
    perplexity_models: dict[str, UserFile] | None = Field(
        None, description="Your own KenLM files by language, such as {en: en.arpa.bin}."
    )
    perplexity_tokenizers: dict[str, UserFile] | None = Field(
        None, description="The SentencePiece files of perplexity_models, by language."
    )
    head_percentile: float = Field(30, gt=0, le=100, description="Where the head bucket ends.")
    middle_percentile: float = Field(60, gt=0, le=100, description="Where the middle bucket ends.")
    min_reference_words: int = Field(
        50_000, ge=1, le=_MOST, description="Fewest words of perplexity_sources that give a language a model."
    )
    training_words: int = Field(
        2_500_000,
        ge=100,
        le=10**8,
        description="Most words to train on, of each language or kind of example.",
    )
    training_seed: int = Field(0, ge=0, lt=2**63, description="Decides which documents are trained on.")

    repair_encoding: bool | None = Field(True, description="Repair mojibake before anything is measured.")
    max_line_word_length: int | None = Field(
        None, ge=1, le=_MOST, description="Drop a line with more characters than this between white space."
    )
    remove_citations: bool | None = Field(None, description="Delete `[12]`, `[]`, `[edit]` and `[citation needed]`.")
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
    redact: PersonalData | None = Field(_USUALLY_REDACTED, description="Personal data to replace with placeholders.")
    cut_passages: bool = Field(True, description="Let dedup cut repeated lines, spans and substrings.")
    profile: Literal["code", "books"] | None = Field(
        None, description="Overrides that suit a kind of text. A source of that name gets them unasked."
    )

    _known_languages = field_validator("languages")(check_languages)

    @field_validator("perplexity_models", "perplexity_tokenizers", mode="before")
    @classmethod
    def _by_known_language(cls, files: Any) -> Any:
        if not isinstance(files, dict):
            return files
        check_languages(list(map(str, files)))
        # Mappings are merged into the record, so null is how a language is taken out.
        return {language: file for language, file in files.items() if file is not None} or None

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

    def check_models(self) -> None:
        """Not part of validation: a preset has rules and no models, and overrides are only partial."""
        named = [f"filter.{key}" for key in CLASSIFIERS if getattr(self, key)]
        if self.judges_quality and not named:
            raise CorpusError(
                "The quality rules need a classifier. Name curated sources, as in "
                "filter.quality_sources=[wikipedia], or set filter.quality_examples or filter.quality_model."
            )
        if self.judges_quality and named[1:]:
            raise CorpusError(f"{' and '.join(named)} each give a classifier. Set all but one to null.")
        if self.judges_perplexity and not (self.perplexity_sources or self.perplexity_models):
            raise CorpusError(
                "The perplexity rules need a language model. Name sources of clean text, as in "
                "filter.perplexity_sources=[wikipedia], or set filter.perplexity_models."
            )
        if self.quality_model and not self.quality_label:
            raise CorpusError("filter.quality_model needs filter.quality_label: its good label, such as hq.")
        for language in self.perplexity_tokenizers or ():
            if language not in (self.perplexity_models or ()):
                raise CorpusError(f"filter.perplexity_tokenizers.{language} needs filter.perplexity_models.{language}.")
        if self.perplexity_buckets and self.head_percentile > self.middle_percentile:
            raise CorpusError("filter.head_percentile must not be above filter.middle_percentile.")

    @property
    def judges_quality(self) -> bool:
        return any(getattr(self, key) is not None for key in QUALITY_RULES)

    @property
    def judges_perplexity(self) -> bool:
        return any(getattr(self, key) is not None for key in PERPLEXITY_RULES)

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
