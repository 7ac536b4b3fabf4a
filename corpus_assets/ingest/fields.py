"""Which of a record's fields are its text, id and URL."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from corpus_assets.recipes.reader import ReaderSettings

USUAL_TEXT = ("text", "content", "contents", "raw_content")
USUAL_URL = ("url", "metadata.url")
JOINED_BY = "\n\n"

FieldPath = tuple[str, ...]


class Fields(NamedTuple):
    """Each path is a key of the record and then the keys below it. An empty one is a field not found."""

    text: tuple[FieldPath, ...]
    id: FieldPath
    url: FieldPath


def find_fields(keys: Iterable[str], settings: ReaderSettings) -> Fields:
    keys = list(keys)

    def first_of(*names: str) -> FieldPath:
        return next(filter(None, (find_path(keys, name) for name in names)), ())

    text = [first_of(name) for name in settings.text_field] if settings.text_field else [first_of(*USUAL_TEXT)]
    url = first_of(settings.url_field) if settings.url_field else first_of(*USUAL_URL)
    return Fields(tuple(filter(None, text)), first_of(settings.id_field or "id"), url)


def find_path(keys: Iterable[str], name: str) -> FieldPath:
    """A key with dots of its own comes before a nested field."""
    keys = list(keys)
    outer, *inner = name.split(".")
    for wanted, below in ((name, []), (outer, inner)):
        if (key := find_key(keys, wanted)) is not None:
            return key, *below
    return ()


def find_key(keys: Iterable[str], name: str) -> str | None:
    """The key of this name, or else one that differs in letter case or the spaces around it."""
    keys = list(keys)
    if name in keys:
        return name
    return next((key for key in keys if key.strip().casefold() == name.strip().casefold()), None)


def field_names(record: Mapping[str, Any], depth: int = 2) -> list[str]:
    """The record's fields as the user would name them."""
    names = []
    for key, value in record.items():
        inner = field_names(value, depth - 1) if isinstance(value, dict) and depth else []
        names += [f"{key}.{name}" for name in inner] or [key]
    return names


def listed(names: Iterable[str], most: int = 30) -> str:
    shown = [name[:80] if name.isprintable() else ascii(name[:80]) for name in dict.fromkeys(names)]
    return ", ".join(shown[:most] or ["none"]) + (f" and {len(shown) - most:,} more" * (len(shown) > most))


def no_field(wanted: str, names: Iterable[str], remedy: str = "") -> str:
    return f"there is no field {wanted} (the fields are: {listed(names)}{remedy})"


def no_text(names: Iterable[str], settings: ReaderSettings) -> str:
    return no_field(" or ".join(settings.text_field or ["text"]), names, "; choose one with --text-field")
