"""A batch's reader settings: its record, then what changed in its reader.yaml, then what a run asks for."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from corpus_assets.errors import CorpusError
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.batches import Batch

READER_FILE = "reader.yaml"


def with_reader_file(batch: Batch, inbox: Path) -> Batch:
    """The batch with its reader.yaml's edits laid over the record. A deleted line restores the default."""
    path = inbox / READER_FILE
    try:
        # A file that is cleared away with the data leaves its settings behind.
        text = path.read_text("utf-8-sig") if path.is_file() else batch.reader_file
        if text == batch.reader_file:
            return batch
        new, old = yaml.safe_load(text) or {}, yaml.safe_load(batch.reader_file) or {}
    except (OSError, UnicodeError, yaml.YAMLError) as error:
        raise CorpusError(f"Cannot read {path}: {' '.join(str(error).split())}") from error
    if not isinstance(new, dict):
        raise CorpusError(f"{path} must hold settings, one a line, such as `text_field: body`.")
    kept = {key: value for key, value in batch.reader.items() if key not in old or key in new}
    edits = {key: value for key, value in new.items() if key not in old or old[key] != value}
    return batch.but(reader=recorded(checked(kept | edits, str(path))), reader_file=text)


def checked(values: Mapping[str, Any], origin: str = "the reader settings") -> ReaderSettings:
    try:
        return ReaderSettings.model_validate(dict(values))
    except ValidationError as error:
        first = error.errors()[0]
        key = "".join(f"{part}: " for part in first["loc"][:1])
        raise CorpusError(
            f"In {origin}, {key}{first['msg'].removeprefix('Value error, ').rstrip('.')}.".replace("?.", "?")
        ) from error


def recorded(settings: ReaderSettings) -> dict[str, Any]:
    return settings.model_dump(exclude_defaults=True)
