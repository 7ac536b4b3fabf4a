"""What all parts of a recipe have in common."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from corpus_assets.errors import did_you_mean


class UserPath(str):
    """A file or folder that the user named. Results depend on its content, not on where it lies."""


# Absolute, so that the record means the same to a schedule that starts in another folder.
UserFile = Annotated[str, AfterValidator(lambda path: UserPath(Path(path).expanduser().absolute()))]


class Section(BaseModel):
    """Give every field a description and bounds. `null` turns a rule off; 0 never does."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_mistakes(cls, values: Any) -> Any:
        for key, value in values.items() if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"{key} is not a setting. {did_you_mean(str(key), cls.model_fields)}")
            # YAML reads `off` as false, which pydantic would take for the number 0.
            if isinstance(value, bool) and "bool" not in str(cls.model_fields[key].annotation):
                raise ValueError(f"{key} cannot be true or false. To turn a rule off, set it to null.")
        return values

    def user_paths(self) -> list[UserPath]:
        """Every file or folder that this section names."""
        return list(_user_paths(self))


def _user_paths(value: object) -> Iterator[UserPath]:
    if isinstance(value, UserPath):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _user_paths(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _user_paths(item)
