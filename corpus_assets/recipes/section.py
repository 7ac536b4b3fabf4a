"""What all parts of a recipe have in common."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator
from pydantic.fields import FieldInfo

from corpus_assets.errors import CorpusError, did_you_mean


class UserPath(str):
    """A file or folder that the user named. Results depend on its content, not on where it lies."""


def user_path(path: str) -> UserPath:
    # Absolute, so that the record means the same to a schedule that starts in another folder.
    return UserPath(Path(path).expanduser().absolute())


UserFile = Annotated[str, AfterValidator(user_path)]
_LIST_TYPES = ("list[", "typing.Optional[list[")  # for which a lone item will do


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
            if value and isinstance(value, str) and str(cls.model_fields[key].annotation).startswith(_LIST_TYPES):
                values = values | {key: [value]}
        return values

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        """Validate, and refuse a wrong key or value with its name and what is allowed."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            raise CorpusError("\n".join(_explain(cls, problem) for problem in error.errors())) from None

    def user_paths(self) -> list[UserPath]:
        """Every file or folder that this section names."""
        return list(_user_paths(self))


def allowed_range(field: FieldInfo) -> str:
    words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    bounds = ((word, getattr(bound, name, None)) for bound in field.metadata for name, word in words.items())
    return " and ".join(f"{word} {value:,}" for word, value in bounds if value is not None)


def _explain(model: Any, problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "value_error":
        return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
    field = None
    for name in problem["loc"]:
        field = getattr(model, "model_fields", {}).get(name)
        model = field and field.annotation
    wanted = problem["msg"].replace("Input should", "It must").partition(", unable")[0]
    if field and (bounds := allowed_range(field)):
        wanted = f"It must be {'a whole' if 'int' in str(model) else 'a'} number, {bounds}"
    return f"{key} cannot be {json.dumps(problem['input'], default=str, ensure_ascii=False)}. {wanted}."


def _user_paths(value: object) -> Iterator[UserPath]:
    if isinstance(value, UserPath):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from _user_paths(list(dict(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _user_paths(item)
