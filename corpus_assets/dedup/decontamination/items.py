"""Evaluation sets as lists of items, each with the fields to look for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from corpus_assets.errors import CorpusError
from corpus_assets.ingest.fields import USUAL_URL, listed
from corpus_assets.ingest.reading import FileRecord, read_records
from corpus_assets.recipes.dedup import DecontaminateRecipe

MOST_CHARACTERS = 250_000_000
_IDS = ("id", "task_id")
_NOT_TEXT = {*_IDS, *USUAL_URL}


@dataclass
class Items:
    """The sets, their items and the items' fields, each numbered through all the sets."""

    set_names: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    set_of_item: list[int] = field(default_factory=list)
    field_names: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    item_of_field: list[int] = field(default_factory=list)

    def describe(self, number: int) -> str:
        """Name the field with this number."""
        item = self.item_of_field[number]
        set_name = self.set_names[self.set_of_item[item]]
        return f"{set_name}, item {self.ids[item]}, field {self.field_names[number]}"


def read_items(recipe: DecontaminateRecipe) -> Items:
    paths = list(dict.fromkeys(recipe.eval_sets))
    names = [Path(path).name for path in paths]
    items = Items([name if names.count(name) == 1 else str(p) for name, p in zip(names, paths, strict=True)])
    known: dict[str, None] = {}
    characters = 0
    for number, path in enumerate(paths):
        own: dict[str, None] = {}
        for record in read_records(path):
            first = len(items.texts)
            for name, text in _texts(record.fields):
                own[name] = None
                if _is_wanted(name, recipe.fields):
                    items.field_names.append(name)
                    items.texts.append(text)
                    items.item_of_field.append(len(items.ids))
                    characters += len(text)
            items.ids.append(_id_of(record))
            _require_whole_characters(record, items.ids[-1], *items.field_names[first:], *items.texts[first:])
            items.set_of_item.append(number)
            if characters > MOST_CHARACTERS:
                raise CorpusError(
                    f"The evaluation sets hold more than {MOST_CHARACTERS:,} characters, which is the limit. "
                    "Use smaller sets, or name fewer fields in decontaminate.fields."
                )
        if not any(_is_wanted(name, recipe.fields) for name in own):
            where = f" in {listed(recipe.fields)}" if recipe.fields else ""
            raise CorpusError(
                f"The evaluation set {path} has no text{where} (its text fields are: {listed(own)}). "
                "Check decontaminate.eval_sets and decontaminate.fields."
            )
        known |= own
    for wanted in recipe.fields or ():
        if not any(_is_wanted(name, [wanted]) for name in known):
            raise CorpusError(
                f"decontaminate.fields names {wanted}, and no evaluation set has text there. "
                f"Choose from: {listed(known)}."
            )
    return items


def _texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Every string that is not blank, by its dotted name. Those of a list share the list's name."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _texts(inner, f"{name}.{key}" if name else str(key))
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _texts(inner, name)
    elif isinstance(value, str) and value.strip():
        yield name, value


def _require_whole_characters(record: FileRecord, *strings: str) -> None:
    """JSON can spell what UTF-8 cannot hold."""
    try:
        "".join(strings).encode()
    except UnicodeEncodeError:
        raise CorpusError(
            f"Record {record.record} of the evaluation set {record.file} holds half of a UTF-16 surrogate pair. "
            "Mend or remove that record."
        ) from None


def _is_wanted(name: str, fields: list[str] | None) -> bool:
    if fields is None:
        return name not in _NOT_TEXT
    return any(f"{name}.".casefold().startswith(f"{wanted}.".casefold()) for wanted in fields)


def _id_of(record: FileRecord) -> str:
    ids = (record.fields.get(name) for name in _IDS)
    return next((str(own) for own in ids if own not in (None, "")), f"{record.file}:{record.record}")
