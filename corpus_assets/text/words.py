"""Words and tokens, the units of rules and counting.

A word is a run of letters, digits and their marks, one Han or kana character, or a web address. It goes on
through one of `. @ _ & '` before a letter or digit, and one of `, : /` before a digit. A token is a word, a
run of one of `. - /`, or any other visible character.

Text is first turned into a byte of flags for each of its bytes. All the rest is arithmetic on bit masks.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint8, uint64

from corpus_assets.text import unicode
from corpus_assets.text.bits import BLOCK, bits_between, bits_with, count_bits, take_bit
from corpus_assets.text.buffers import Texts
from corpus_assets.text.jit import kernel, step
from corpus_assets.text.spans import hash_span
from corpus_assets.text.unicode import ascii_table, decode, kind_of

# VISIBLE and IN_WORD are on all bytes of a character, the others on its first. OPENS starts a token whatever
# stands before it. A SYMBOL is no letter, digit, mark or white space.
VISIBLE, IN_WORD, LETTER, UPPER, OPENS, SYMBOL, _JOINER = (uint8(1 << bit) for bit in range(7))
_BETWEEN_ANY, _BEFORE_DIGIT, _RUNS = ".@_&'", ",:/", ".-/"
# The right single quote, and the invisible characters that hyphenation, Persian and Indic put in words.
_WIDE_JOINERS = tuple(uint64(ord(character)) for character in "’\u00ad\u200c\u200d")


_JOINS_ANY = ascii_table(lambda character: character in _BETWEEN_ANY)
_JOINS_DIGIT = ascii_table(lambda character: character in _BEFORE_DIGIT)
_MAKES_RUNS = ascii_table(lambda character: character in _RUNS)
_IN_ADDRESS = ascii_table(lambda character: character.isalnum() or character in "-._~:/?#@!$&+,;=%")


class Tokens(NamedTuple):
    """Document i has the tokens from `offsets[i]` to `offsets[i + 1]`."""

    starts: np.ndarray  # bytes, into the data of all the texts
    ends: np.ndarray
    hashes: np.ndarray
    offsets: np.ndarray


def count_words(texts: Texts) -> np.ndarray:
    counts = [count_tokens(part, flag_bytes(part))[0] for part in parts(texts)]
    return np.concatenate(counts)


def parts(texts: Texts, size: int = 2**20) -> list[Texts]:
    """The texts in runs of about `size` bytes that start at offset 0, so that work on one stays in cache."""
    cuts = np.flatnonzero(np.diff((texts.offsets[:-1] - texts.offsets[0]) // size)) + 1
    found = []
    for first, last in zip([0, *cuts], [*cuts, len(texts.offsets) - 1], strict=True):
        offsets = texts.offsets[first : last + 1] - texts.offsets[first]
        offsets.flags.writeable = False
        found.append(Texts(texts.data[texts.offsets[first] : texts.offsets[last]], offsets))
    return found


def flag_bytes(texts: Texts, *, for_matching: bool = False) -> np.ndarray:
    """The flags of every byte. For matching, nothing is joined and Thai and its like go letter by letter."""
    flags = np.empty(len(texts.data), uint8)
    _flag_bytes(*texts, for_matching, flags)
    return flags


def count_tokens(texts: Texts, flags: np.ndarray) -> np.ndarray:
    """Two rows: each document's words, and its tokens."""
    counts = np.empty((2, len(texts.offsets) - 1), np.int64)
    _count_tokens(flags, texts.offsets, counts)
    return counts


def tokenize(texts: Texts, flags: np.ndarray) -> Tokens:
    offsets = np.zeros(len(texts.offsets), np.int64)
    np.cumsum(count_tokens(texts, flags)[1], out=offsets[1:])
    starts, ends = np.empty((2, offsets[-1]), np.uint32)
    tokens = Tokens(starts, ends, np.empty(offsets[-1], uint64), offsets)
    _tokenize(*texts, flags, *tokens[:-1])
    return tokens


@kernel
def _flag_bytes(data: np.ndarray, offsets: np.ndarray, for_matching: bool, all_flags: np.ndarray) -> None:
    for document in range(len(offsets) - 1):
        start, end = offsets[document], offsets[document + 1]
        text, flags = data[start:end], all_flags[start:end]
        for i in range(len(text)):
            flags[uint64(i)] = _ascii_flags(text[uint64(i)])
        _flag_wide_characters(text, for_matching, flags)
        if not for_matching:
            _join(text, flags)


@step
def _ascii_flags(byte: uint8) -> uint8:
    """Comparisons and no table, so that the loop over the text is vectorized."""
    upper, lower, digit = uint8(byte - 65) < 26, uint8(byte - 97) < 26, uint8(byte - 48) < 10
    space = (uint8(byte - 9) < 5) | (uint8(byte - 28) < 5)
    joins = (uint8(byte - 38) < 2) | (uint8(byte - 44) < 4) | (byte == 58) | (byte == 64) | (byte == 95)
    word = uint8(VISIBLE | IN_WORD | LETTER * (upper | lower) | UPPER * upper)
    other = uint8(VISIBLE | OPENS | SYMBOL | _JOINER * joins)  # & ' , - . / : @ _
    return uint8(word * (upper | lower | digit) | other * (not (upper | lower | digit | space)))


@step
def _flag_wide_characters(text: np.ndarray, for_matching: bool, flags: np.ndarray) -> None:
    for block in range(0, len(text), BLOCK):
        leads = bits_between(text, block, 0xC0, 0xFF, 0)
        while leads:
            bit, leads = take_bit(leads)
            at = uint64(block + bit)
            point, after = decode(text, at)
            after_word = at > 0 and flags[at - uint64(1)] & IN_WORD != 0
            own = _wide_flags(point, after_word, for_matching)
            # These three writes cover the rest of a character of two, three or four bytes.
            rest = own & (VISIBLE | IN_WORD)
            flags[at + uint64(1)] = flags[after - uint64(2)] = flags[after - uint64(1)] = rest
            flags[at] = own


@step
def _wide_flags(point: uint64, after_word: bool, for_matching: bool) -> uint8:
    kind = kind_of(point)
    if kind & unicode.UNSPACED or (for_matching and kind & unicode.TERM and _is_southeast_asian(point)):
        return uint8(VISIBLE | OPENS | LETTER)
    if kind & unicode.LETTER:
        case = UPPER * (kind & unicode.UPPER != 0)
        return uint8(VISIBLE | IN_WORD | LETTER | case)
    if kind & unicode.TERM:
        return uint8(VISIBLE | (IN_WORD if after_word or kind & unicode.DIGIT else OPENS))
    if kind & unicode.SPACE:
        return uint8(0)
    quote, hyphen, non_joiner, joiner = _WIDE_JOINERS
    joins = (point == quote) | (point == hyphen) | (point == non_joiner) | (point == joiner)
    return uint8(VISIBLE | OPENS | SYMBOL | _JOINER * joins)


@step
def _is_southeast_asian(point: int) -> bool:
    """Thai, Lao, Tibetan, Myanmar or Khmer, none of which puts spaces between words."""
    return 0x0E00 <= point < 0x10A0 or 0x1780 <= point < 0x1800


@step
def _join(text: np.ndarray, flags: np.ndarray) -> None:
    """Take into a word the marks that stand inside it, and make one token of a run of dots or dashes."""
    for block in range(1, len(text), BLOCK):
        joiners = bits_with(flags, block, _JOINER)
        # Most follow a word and precede a space, and need no look.
        joiners &= bits_with(flags, block + 1, VISIBLE) | bits_with(flags, block - 1, _JOINER)
        while joiners:
            bit, joiners = take_bit(joiners)
            at = block + bit
            if flags[at] & IN_WORD:
                continue
            end = _joined_until(text, flags, at) if flags[at - 1] & IN_WORD else at
            for i in range(at, end):
                flags[i] = flags[i] & ~OPENS | IN_WORD
            if _MAKES_RUNS[text[at]] and text[at] == text[at - 1]:
                flags[at] &= ~OPENS


@step
def _joined_until(text: np.ndarray, flags: np.ndarray, at: int) -> int:
    """How far a word goes on through the mark at `at`."""
    byte = text[at]
    after = at + 1 + (byte >= 0xC0) + (byte >= 0xE0)
    if after == len(text):
        return at
    if flags[after] & IN_WORD:
        joins = byte >= 0x80 or _JOINS_ANY[byte] != 0 or (_JOINS_DIGIT[byte] != 0 and 48 <= text[after] <= 57)
        return after if joins else at
    end = at
    if byte == 58 and after + 1 < len(text) and text[after] == 47 and text[after + 1] == 47:  # ://
        end = at + 3
        while end < len(text) and _IN_ADDRESS[text[end]]:
            end += 1
        while not (flags[end - 1] & IN_WORD or text[end - 1] == 47):
            end -= 1
    return end


@step
def token_starts(flags: np.ndarray, at: int) -> tuple[uint64, uint64]:
    """Where words start in a block of one document, and where tokens do."""
    in_word, opens = bits_with(flags, at, IN_WORD), bits_with(flags, at, OPENS)
    spaced = in_word & ~(in_word << uint64(1) | uint64(at > 0 and flags[at - 1] & IN_WORD != 0))
    return spaced | (opens & bits_with(flags, at, LETTER)), spaced | opens


@kernel
def _count_tokens(all_flags: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> None:
    for document in range(len(offsets) - 1):
        flags = all_flags[offsets[document] : offsets[document + 1]]
        words = tokens = 0
        for at in range(0, len(flags), BLOCK):
            word_starts, all_starts = token_starts(flags, at)
            words += count_bits(word_starts)
            tokens += count_bits(all_starts)
        counts[0, document], counts[1, document] = words, tokens


@kernel
def _tokenize(
    data: np.ndarray,
    offsets: np.ndarray,
    all_flags: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    hashes: np.ndarray,
) -> None:
    started = ended = uint64(0)
    for document in range(len(offsets) - 1):
        base = offsets[document]
        flags = all_flags[base : offsets[document + 1]]
        was_visible = uint64(0)
        for at in range(0, len(flags) + 1, BLOCK):
            opening, visible = token_starts(flags, at)[1], bits_with(flags, at, VISIBLE)
            closing = (visible << uint64(1) | was_visible) & (opening | ~visible)
            was_visible = visible >> uint64(BLOCK - 1)
            while opening:
                bit, opening = take_bit(opening)
                starts[started] = base + at + bit
                started += uint64(1)
            while closing:
                bit, closing = take_bit(closing)
                ends[ended] = base + at + bit
                ended += uint64(1)
    for i in range(len(starts)):
        hashes[i] = hash_span(data, np.int64(starts[i]), np.int64(ends[i]))
