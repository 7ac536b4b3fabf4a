"""How a batch's files are read. These settings belong to the batch, not to an experiment."""

import codecs
from typing import Annotated, Any

from pydantic import Field, field_validator

from corpus_assets.recipes.section import Section

FieldName = Annotated[str, Field(min_length=1)]


class ReaderSettings(Section):
    text_field: list[FieldName] | None = Field(
        default=None,
        min_length=1,
        description="The fields that hold the text, joined by a blank line. A dot goes into a nested field. "
        "null: text, content, contents or raw_content.",
    )
    id_field: FieldName | None = Field(
        default=None,
        description="The field that holds the id. null: id, else one made from file and record number.",
    )
    url_field: FieldName | None = Field(
        default=None, description="The field that holds the URL. null: url or metadata.url."
    )
    encoding: str | None = Field(
        default=None, description="The files' encoding, such as cp1252 or utf-16. null: UTF-8."
    )
    skip_damaged: bool = Field(
        default=False, description="Go on past a damaged file, and record it as one unreadable row."
    )
    max_files: int | None = Field(
        default=None,
        ge=1,
        description="Read only the first files of a folder, glob or list such as wet.paths.gz.",
    )

    @field_validator("text_field", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, names: Any) -> Any:
        return [names] if isinstance(names, str) else names

    @field_validator("encoding")
    @classmethod
    def _is_an_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError(f"{name} is not an encoding. Try utf-8, utf-16, cp1252 or shift_jis.") from None
        return codecs.lookup(name).name
