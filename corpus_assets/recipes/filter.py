"""The `filter` section: the settings for all sources, and what differs for some."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from corpus_assets.errors import CorpusError
from corpus_assets.recipes.profiles import PROFILES
from corpus_assets.recipes.settings import PERPLEXITY_RULES, QUALITY_RULES, FilterSettings


class FilterRecipe(FilterSettings):
    per_source: dict[str, dict[str, Any]] = Field(
        {}, description="Settings for single sources, such as {stack: {profile: code, min_words: 10}}."
    )
    batches: list[str] | None = Field(
        None, min_length=1, description="Patterns of the SOURCE/SNAPSHOT batches to read. null: all."
    )
    follow: bool = Field(False, description="Refresh this experiment when new data arrives. baseline always does.")

    @field_validator("per_source")
    @classmethod
    def _check_overrides(cls, per_source: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        return {source: _checked_overrides(source, overrides) for source, overrides in per_source.items()}

    def for_source(self, source: str) -> FilterSettings:
        """The shared settings, its profile, then its overrides. No model judges a source that it learns."""
        shared = FilterSettings.model_construct(**{key: getattr(self, key) for key in FilterSettings.model_fields})
        named = {"profile": source} if source in PROFILES else {}
        own = overridden(shared, named | self.per_source.get(source, {}))
        references = (QUALITY_RULES, own.quality_sources), (PERPLEXITY_RULES, own.perplexity_sources)
        exempt = [key for keys, sources in references if source in (sources or ()) for key in keys]
        return own.model_copy(update=dict.fromkeys(exempt))


def overridden(settings: FilterSettings, overrides: Mapping[str, Any]) -> FilterSettings:
    """Settings with a profile and valid overrides laid over them."""
    profile = overrides.get("profile", settings.profile)
    return settings.model_copy(update=(PROFILES[profile](settings) if profile else {}) | dict(overrides))


def _checked_overrides(source: str, overrides: dict[str, Any]) -> dict[str, Any]:
    for key in overrides:
        if key in FilterRecipe.model_fields and key not in FilterSettings.model_fields:
            raise ValueError(f"{key} holds for the whole experiment, and cannot be set for {source} alone.")
    try:
        checked = FilterSettings.checked(overrides)
    except CorpusError as error:
        raise ValueError(f"for {source}, {error}") from None
    return {key: getattr(checked, key) for key in overrides}
