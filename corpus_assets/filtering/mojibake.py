"""Mojibake: UTF-8 that was once read as Latin-1 or Windows-1252, as in `cafÃ©`."""

import re
from functools import lru_cache

import numpy as np

from corpus_assets.filtering.pages import Pages
from corpus_assets.filtering.patterns import matching_lines, patterns, rewrite_lines

# What a lead byte becomes (Â to ô), then the start of what a continuation byte does.
_SUSPECTS = (b"\xc3[\x82-\xb4]\xc2", b"\xc3[\x82-\xb4][\xc5-\xcb]", b"\xc3[\x82-\xb4]\xe2")
_REPAIRABLE = patterns(*_SUSPECTS)
_DAMAGED = patterns(*_SUSPECTS, "\ufffd".encode(), b"\xc2[\x80-\x9f]")

_FOLLOWER = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
_MISREAD = re.compile(f"[Â-ß]{_FOLLOWER}|[à-ô]{_FOLLOWER}{{2}}")
# Sound text has the likes of `groß“` and `été »`, so they do not count against a document.
_GARBLED = re.compile(f"[ÂÃÐÑØÙ]{_FOLLOWER}|[à-ô](?!\xa0){_FOLLOWER}{{2}}|[\ufffd\x80-\x84\x86-\x9f]")
_LONGEST_REMEMBERED = 1000


def repair(pages: Pages) -> tuple[Pages, np.ndarray]:
    """The texts as ftfy mends them, and whether each one changed."""
    repaired, lines = rewrite_lines(pages, _REPAIRABLE, _repair_line)
    return repaired, lines > 0


def _repair_line(line: str) -> tuple[str, int]:
    if not _MISREAD.search(line):
        return line, 0
    repaired = _fixed(line) if len(line) > _LONGEST_REMEMBERED else _fixed_before(line)
    return repaired, repaired != line


def _fixed(line: str) -> str:
    import ftfy

    return ftfy.fix_encoding(line)


_fixed_before = lru_cache(4096)(_fixed)  # a site's garbled footer is on all its pages


def count_garbled(pages: Pages) -> np.ndarray:
    """How many characters of each document are garbled."""
    counts = np.zeros(len(pages), np.int64)
    for document, _, _, line in matching_lines(pages, _DAMAGED):
        counts[document] += len("".join(_GARBLED.findall(line)))
    return counts
