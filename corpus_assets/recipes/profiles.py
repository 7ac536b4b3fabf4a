"""Profiles: the overrides that suit a kind of text. They only ever turn things off."""

from typing import Any

from corpus_assets.recipes.settings import FilterSettings, checks
from corpus_assets.recipes.signals import LINE_EDITS

_FIT_FOR_CODE = {
    "blocked_domains",
    "blocked_urls",
    "min_words",
    "max_words",
    "min_characters",
    "max_characters",
}
_UNFIT_FOR_BOOKS = (
    "max_words",
    "max_characters",
    "ban_short_punctuated_line",
    "min_punctuated_line_ratio",
    "max_short_line_ratio",
    "max_newline_ratio",
)


def _code(settings: FilterSettings) -> dict[str, Any]:
    prose_rules = checks().keys() - _FIT_FOR_CODE
    return dict.fromkeys([*prose_rules, *LINE_EDITS, "repair_encoding"]) | {
        "cut_passages": False,
        "redact": [kind for kind in settings.redact or () if kind != "ip"],
    }


def _books(settings: FilterSettings) -> dict[str, Any]:
    return dict.fromkeys([*_UNFIT_FOR_BOOKS, *LINE_EDITS])


PROFILES = {"code": _code, "books": _books}
