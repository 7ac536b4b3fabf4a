"""An HTML file, whose main text is one document."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import map_encoding_to_html5

from corpus_assets.ingest.chunks import Chunk
from corpus_assets.ingest.formats.text import decode
from corpus_assets.ingest.records import TOO_LARGE, Record, Unreadable
from corpus_assets.ingest.streams import Stream, is_utf8, read_one_record
from corpus_assets.recipes.reader import ReaderSettings

# Extraction takes memory for each tag, and time for each tag and each block around it: seconds, at the limit.
MAX_TAGS, MAX_TAGS_TIMES_DEPTH = 1_000_000, 50_000_000
# By name, since `alt_texts=False` also drops each <figure>, where blogs put code, tables and quotes.
_MEDIA = ["img", "area", "svg", "object", "embed", "video", "audio"]
_BLOCK_TAG = re.compile(r"<(/?)(?:div|section|article|blockquote|center|table|[uod]l)\b", re.IGNORECASE)
_DECLARATION = re.compile(rb"""<(?:meta[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)


def read(stream: Stream, settings: ReaderSettings) -> Iterator[Chunk]:
    content = read_one_record(stream)
    page = TOO_LARGE if content is None else _decode_page(content, settings.encoding)
    yield Chunk([page], len(content or b""), lambda page: main_text(page["text"]))


def _decode_page(content: bytes, encoding: str | None) -> Record:
    """The batch's encoding is for pages that declare no charset, or one that they are not in."""
    page = decode(content, charset_of(content) or encoding)
    return decode(content, encoding) if encoding and isinstance(page, Unreadable) else page


def charset_of(page: bytes, from_server: str | None = None) -> str | None:
    """The server's word, then the page's own. But scrapers save pages as UTF-8 and leave the old declaration."""
    if page.startswith(codecs.BOM_UTF8):
        return "utf-8"
    charset = (from_server and map_encoding_to_html5(from_server, fallback_utf8=False)) or _declared_in(page)
    return "utf-8" if charset and charset != "utf-8" and is_utf8([page], rather_than=charset) else charset


def _declared_in(page: bytes) -> str | None:
    declared = _DECLARATION.search(page, 0, 8192)
    charset = declared and map_encoding_to_html5(declared[1].decode(), fallback_utf8=False)
    # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
    return charset if charset and "16" not in charset else None


def main_text(page: str) -> Record:
    if (tags := page.count("<")) > MAX_TAGS:
        return Unreadable(f"the page has more than the limit of {MAX_TAGS:,} tags")
    if tags * tags > MAX_TAGS_TIMES_DEPTH and tags * _depth(page) > MAX_TAGS_TIMES_DEPTH:
        return Unreadable("the page's tags are nested too deeply for their number")
    try:
        return {"text": extract_plain_text(page, main_content=True, list_bullets=False, skip_elements=_MEDIA)}
    except ValueError:
        return Unreadable("the HTML cannot be parsed")


def _depth(page: str) -> int:
    """About how deep the blocks go, found without parsing, which is slow on just such pages."""
    steps = (-1 if closing else 1 for closing in _BLOCK_TAG.findall(page))
    return max(accumulate(steps, lambda depth, step: max(depth + step, 0), initial=0))
