"""The `export` and `evaluate` sections, whose assets are made only on request."""

from typing import Literal

from pydantic import Field

from corpus_assets.recipes.section import Section, UserFile

Format = Literal["parquet", "jsonl", "tokens"]


class ExportRecipe(Section):
    format: Format | None = Field(None, description="The files to write. null: none. tokens needs mix.tokenizer.")
    with_metadata: bool = Field(False, description="Add the input's other fields as columns. Not redacted.")
    shard_megabytes: int = Field(256, ge=1, le=100_000, description="About how much text goes in one file.")
    end_of_text: str | None = Field(
        None, description="The token after each document. null: the tokenizer's, such as <|endoftext|>."
    )


class EvaluateRecipe(Section):
    held_out: list[UserFile] = Field([], description="Files or folders of text to score, one set each.")
    budget: int = Field(
        2_000_000, ge=100, le=50_000_000, description="Words of the mix that the proxy model is trained on."
    )
