"""Typed run config, derived from the recipe. It holds only changes, so its fields have no values of their own."""

import json
import types
from typing import Annotated, Any, Literal, Optional, Union, get_args, get_origin

import dagster as dg
from pydantic import ConfigDict, Field, create_model

from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.recipes.recipe import Recipe
from corpus_assets.recipes.section import Section, allowed_range


class _Strict(dg.Config):
    model_config = ConfigDict(extra="forbid")


def config_of(section: type[Section], **more_fields: Any) -> type[dg.Config]:
    fields: dict[str, Any] = {}
    for name, field in section.model_fields.items():
        choices = ", ".join(_choices(field.annotation))
        bounds = f"From: {choices}" if choices else allowed_range(field).capitalize()
        default = json.dumps(field.get_default(call_default_factory=True))
        description = " ".join(filter(None, [field.description, bounds and f"{bounds}.", f"Default: {default}."]))
        fields[name] = (Optional[_plain(field.annotation)], Field(None, description=description))  # noqa: UP045
    name = section.__name__.removesuffix("Recipe").removesuffix("Settings")
    return create_model(f"{name}Config", __base__=_Strict, **more_fields, **fields)


def _plain(annotation: Any) -> Any:
    """The type without bounds and without None. The recipe checks the bounds, and says more when it refuses."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, types.UnionType):
        return _plain(arguments[0])
    if origin is list:
        return list[_plain(arguments[0])]  # type: ignore[misc]
    return {dict: dict[str, Any], Literal: str}.get(origin, annotation)


def _choices(annotation: Any) -> list[str]:
    arguments = get_args(annotation)
    return list(arguments) if get_origin(annotation) is Literal else [c for a in arguments for c in _choices(a)]


RawConfig = config_of(
    ReaderSettings,
    paths=(
        list[str] | None,
        Field(None, description="Files, folders, globs or URLs, besides those under raw/."),
    ),
)
CONFIGS = {name: config_of(type(section)) for name, section in Recipe()}
ExportConfig = CONFIGS["export"]
