"""The `mix` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from corpus_assets.recipes.section import Section, user_path


class MixRecipe(Section):
    temperature: float = Field(
        1.0, ge=0.01, le=1000, description="A source's share is size^(1/T). Above 1 favours small sources."
    )
    total: int | None = Field(
        None, ge=1, le=10**18, description="The mix's size, in units. null: until the first source runs out."
    )
    unit: Literal["words", "documents", "bytes", "tokens"] = Field(
        "words", description="What sizes, shares and the total count."
    )
    tokenizer: str | None = Field(None, description="A Hugging Face name or a tokenizer.json, to count tokens.")
    max_epochs: float = Field(1, gt=0, le=1000, description="How many times a source may be gone through.")
    weights: dict[str, Annotated[float, Field(ge=0, le=10**18)]] | None = Field(
        None, description="Fixed shares for every source, in place of the temperature."
    )
    method: Literal["temperature", "unimax"] = Field(
        "temperature", description="unimax gives each source an equal share, up to max_epochs."
    )
    exclude: list[str] = Field([], description="Sources to leave out of the mix, such as reference text.")
    seed: int = Field(0, ge=0, lt=2**63, description="Decides which documents are taken, and their order.")

    @field_validator("tokenizer")
    @classmethod
    def _file_or_name(cls, tokenizer: str | None) -> str | None:
        return user_path(tokenizer) if tokenizer and tokenizer.endswith(".json") else tokenizer

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        if self.unit == "tokens" and not self.tokenizer:
            raise ValueError("unit: tokens needs mix.tokenizer, such as openai-community/gpt2.")
        if self.weights is not None and self.method == "unimax":
            raise ValueError("weights and method: unimax both set the shares. Choose one.")
        if self.weights is not None and not any(self.weights.values()):
            raise ValueError("weights must give some source more than 0.")
        return self
