"""What a file's name says about it."""

import re
from typing import Any

from corpus_assets.recipes.reader import ReaderSettings

FORMATS = {
    "warc": ("wet", "warc"),
    "json": ("jsonl", "ndjson", "json"),
    "parquet": ("parquet", "pq"),
    "csv": ("csv", "tsv"),
    "text": ("txt", "text", "md", "markdown", "rst"),
    "html": ("html", "htm", "xhtml"),
    "list": ("paths",),
}
SUPPORTED = "WET, WARC, JSON Lines, JSON, Parquet, CSV, TSV, text, Markdown and HTML"
UNFINISHED_DOWNLOADS = (".part", ".partial", ".crdownload", ".download", ".tmp", ".aria2", ".filepart")
_COMPRESSED = ("gz", "gzip", "zst", "zstd", "bz2", "xz")
_BY_SUFFIX = {suffix: format for format, suffixes in FORMATS.items() for suffix in suffixes}
_TOOL_FOLDERS = {"__MACOSX", "__pycache__", "_temporary", "_delta_log"}
_SIDECAR = re.compile(
    r"(readme|licen[cs]e|notice|changelog|citation|checksums?|(md5|sha\d+)sums?)\.(txt|md|rst|html)"
    r"|_?(dataset_infos?|dataset_dict|state|manifest|metadata|stats|schema)\.json"
    r"|.*\.paths(\.\w+)?",
    re.IGNORECASE,
)


def format_of(name: str) -> str | None:
    """The format that the suffix gives, `unknown` for a bare `part-0.gz`, or None."""
    _, *suffixes = base_name(name).lower().split(".")
    if suffixes and suffixes[-1] in _COMPRESSED:
        suffixes.pop()
        if not suffixes or not suffixes[-1].isalpha():
            return "unknown"
    return _BY_SUFFIX.get(suffixes[-1]) if suffixes else None


def base_name(name: str) -> str:
    return name.rpartition("/")[2]


def is_hidden(name: str) -> bool:
    """Whether a file or folder is some program's own: `.git`, `.DS_Store`, an office lock file."""
    return name.startswith((".", "~$")) or name in _TOOL_FOLDERS


def is_marker(name: str) -> bool:
    """Whether a file tells of a program's progress, like `_SUCCESS`, or is its unfinished work."""
    return not format_of(name) and (base_name(name).startswith(("_", ".")) or name.endswith(UNFINISHED_DOWNLOADS))


def is_sidecar(name: str) -> bool:
    """Whether a file that lies beside data files describes them."""
    return _SIDECAR.fullmatch(base_name(name)) is not None


def holds_records(name: str) -> bool:
    return format_of(name) in ("warc", "json", "parquet", "csv", "unknown") and not is_sidecar(name)


def settings_for(format: str | None, settings: ReaderSettings) -> ReaderSettings:
    """The settings that bear on a format's documents. A change to any other reads no file again."""
    untouched: dict[str, Any] = {"skip_damaged": False, "max_files": None}
    if format in ("warc", "text", "html"):
        untouched |= dict.fromkeys(("text_field", "id_field", "url_field"))
    elif format == "parquet":
        untouched["encoding"] = None
    return settings.model_copy(update=untouched)
