"""Decoding UTF-8 in a kernel, and what kind of character a code point is."""

import sys
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import overload
from numpy import uint64

from corpus_assets.text.jit import step

LETTER, DIGIT, MARK, SPACE, UPPER, LOWER, PUNCTUATION, UNSPACED = (uint64(1 << bit) for bit in range(8))
TERM = LETTER | DIGIT | MARK
_KIND_BITS = 11
_UNSPACED_NAMES = ("CJK UNIFIED", "CJK COMPATIBILITY IDEO", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA")
_CATEGORIES = {"L": LETTER, "N": DIGIT, "M": MARK, "P": PUNCTUATION}


def kind_of_character(character: str) -> int:
    """The bits above that hold for a character. Han and kana are UNSPACED: each is a word by itself."""
    kind = int(_CATEGORIES.get(unicodedata.category(character)[0], 0))
    if character.isspace():
        return int(SPACE)
    if kind == LETTER:
        kind |= int(UPPER) * character.isupper() | int(LOWER) * character.islower()
        unspaced = character == "々" or unicodedata.name(character, "").startswith(_UNSPACED_NAMES)
        kind |= int(UNSPACED) * unspaced
    return kind


def fold_character(character: str) -> str:
    """Lower case, one character for one, and with a single sigma so that a word's end does not matter."""
    return character.lower()[0].replace("ς", "σ")


@cache
def _tables() -> tuple[np.ndarray, np.ndarray]:
    """Kind and distance to lower case by code point, as pages of 128 that are shared where they repeat."""
    entries = np.zeros(sys.maxunicode + 1, np.int32)
    # The planes between and beyond these are unassigned or private.
    for point in (*range(0x40000), *range(0xE0000, 0xE0200)):
        character = chr(point)
        entries[point] = (ord(fold_character(character)) - point) << _KIND_BITS | kind_of_character(character)
    pages, page_of = np.unique(entries.reshape(-1, 128), axis=0, return_inverse=True)
    return page_of.astype(np.uint16), pages.ravel()


def _entry(point: uint64) -> int:
    raise TypeError("Only kernels can call this.")


@overload(_entry)
def _compile_entry(point):  # type: ignore[no-untyped-def]
    # Built while compiling and frozen into the machine code, so a warm start never pays for the tables.
    page_of, pages = _tables()
    return lambda point: pages[uint64(page_of[point >> uint64(7)]) << uint64(7) | point & uint64(127)]


@step
def kind_of(point: uint64) -> uint64:
    return uint64(_entry(uint64(point)) & ((1 << _KIND_BITS) - 1))


@step
def fold(point: uint64) -> uint64:
    return uint64(np.int64(point) + (_entry(uint64(point)) >> _KIND_BITS))


@step
def decode(text: np.ndarray, at: uint64) -> tuple[uint64, uint64]:
    """The code point that starts at a byte, and where the next one starts."""
    at = uint64(at)
    lead = uint64(text[at])
    if lead < 0x80:
        return lead, at + uint64(1)
    if lead < 0xE0:
        return _append(lead & uint64(0x1F), text, at + uint64(1)), at + uint64(2)
    point = _append(_append(lead & uint64(0x0F), text, at + uint64(1)), text, at + uint64(2))
    if lead < 0xF0:
        return point, at + uint64(3)
    return _append(point, text, at + uint64(3)), at + uint64(4)


@step
def _append(point: uint64, text: np.ndarray, at: uint64) -> uint64:
    return point << uint64(6) | uint64(text[at]) & uint64(0x3F)


@step
def encode(point: uint64) -> uint64:
    """A code point's UTF-8 bytes as one number, the first lowest."""
    if point < 0x80:
        return point
    encoded, marker, room = uint64(0), uint64(0x80), uint64(0x40)
    while point >= room:
        encoded = (encoded | uint64(0x80) | point & uint64(0x3F)) << uint64(8)
        point, marker, room = point >> uint64(6), marker | room, room >> uint64(1)
    return encoded | marker | point


def ascii_table(entry: Callable[[str], int], dtype: type = np.uint8) -> np.ndarray:
    """A look-up table by byte for a kernel's fast path. Bytes past ASCII map to 0."""
    return np.array([entry(chr(byte)) if byte < 128 else 0 for byte in range(256)], dtype)
