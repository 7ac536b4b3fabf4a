import json

import pytest

from corpus_assets.ingest import shards
from corpus_assets.ingest.reading import read_documents
from corpus_assets.recipes.reader import ReaderSettings
from corpus_assets.store.database import query, scan


@pytest.fixture
def save(tmp_path):
    """Write an input file: bytes, text, or a list of records as JSON Lines. A string is a record's text."""

    def save(name, content):
        if isinstance(content, list):
            records = ({"text": record} if isinstance(record, str) else record for record in content)
            content = "".join(json.dumps(record) + "\n" for record in records)
        path = tmp_path / "input" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    """The documents of a file with this content."""

    def read(name, content, **settings):
        tables = read_documents(str(save(name, content)), ReaderSettings(**settings))
        return [row for table in tables for row in table.to_pylist()]

    return read


@pytest.fixture
def stored():
    """One column of a batch's shards, in order."""

    def stored(batch, column="text"):
        return query(f"SELECT {column} FROM {scan(s.file for s in batch.shards)}").column(0).to_pylist()

    return stored


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 10)
