"""Telling a folder that an export wrote."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

MANIFEST, WRITTEN_BY = "manifest.json", "corpus-assets"


def manifest_in(directory: Path) -> dict[str, Any]:
    """A complete export's manifest, or nothing."""
    return read_ours(directory / MANIFEST)


def read_ours(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (content := json.loads(path.read_bytes()))["written_by"] == WRITTEN_BY:
            return content
    return {}
