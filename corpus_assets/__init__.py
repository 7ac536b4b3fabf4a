"""Raw crawls in, a filtered, deduplicated, source-weighted training mix out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpus_assets.cleaner import CleaningResult as CleaningResult
    from corpus_assets.cleaner import CorpusCleaner as CorpusCleaner
    from corpus_assets.dedup.api import MinHashDeduplicator as MinHashDeduplicator
    from corpus_assets.defs.build import build_definitions as build_definitions
    from corpus_assets.errors import CorpusError as CorpusError
    from corpus_assets.filtering.api import RuleFilter as RuleFilter
    from corpus_assets.mixing.api import temperature_mix as temperature_mix

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "CleaningResult": "cleaner",
    "CorpusCleaner": "cleaner",
    "CorpusError": "errors",
    "MinHashDeduplicator": "dedup.api",
    "RuleFilter": "filtering.api",
    "build_definitions": "defs.build",
    "temperature_mix": "mixing.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
