"""Large inputs made from a little real text."""

import math
import random
import string
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from harness import megabytes
from isal import igzip

_LONG_WORD = 6


def copies(texts: Sequence[str], count: int) -> Iterator[list[str]]:
    """The texts again and again. Duplicates stay within a copy, and copies do not match each other.

    Each copy after the first permutes the letters of long words in its own way. Short words stay, so that stop
    words and, for the most part, the language do too. In other scripts, a quarter of the letters are permuted.
    """
    joined = np.frombuffer("\0".join(text.replace("\0", " ") for text in texts).encode("utf-32-le"), np.uint32)
    is_letter = ((joined | 32) - ord("a")) < 26
    runs = np.cumsum(~is_letter)
    places = np.flatnonzero(is_letter & (np.bincount(runs, is_letter)[runs] >= _LONG_WORD))
    others = np.flatnonzero(joined > 0x3FF)
    others = others[np.char.isalpha(joined[others].view("<U1")) & (joined[others] % 4 == 0)]
    for seed in range(count):
        draw, table, copy = random.Random(seed), np.arange(128, dtype=np.uint32), joined.copy()
        letters = "".join(draw.sample(string.ascii_lowercase, 26))
        table[list(string.ascii_letters.encode())] = list((letters + letters.upper()).encode())
        if seed:
            copy[places] = table[joined[places]]
            copy[others] = _shuffled_within_blocks(joined[others], seed)
        yield copy.tobytes().decode("utf-32-le").split("\0")


def _shuffled_within_blocks(points: np.ndarray, seed: int) -> np.ndarray:
    distinct, inverse = np.unique(points, return_inverse=True)
    return distinct[np.lexsort([np.random.default_rng(seed).random(len(distinct)), distinct // 128])][inverse]


def write_wet(texts: Sequence[str], path: Path) -> Path:
    """As Common Crawl has it, with a gzip member for each record."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        for number, text in enumerate(texts):
            body = text.encode()
            header = (
                f"WARC/1.0\r\nWARC-Type: conversion\r\nWARC-Target-URI: http://example.com/{path.stem}/{number}\r\n"
                f"WARC-Date: 2025-01-01T00:00:00Z\r\nWARC-Record-ID: <urn:{path.name}:{number}>\r\n"
                f"Content-Type: text/plain\r\nContent-Length: {len(body)}\r\n\r\n"
            )
            file.write(igzip.compress(header.encode() + body + b"\r\n\r\n"))
    return path


def write_crawl(texts: Sequence[str], size: float, folder: Path) -> tuple[list[Path], float]:
    """WET files of at least `size` megabytes of text in all, and how many they do hold."""
    count = math.ceil(size / megabytes(texts))
    paths = [write_wet(copy, folder / f"{n:04}.warc.wet.gz") for n, copy in enumerate(copies(texts, count))]
    return paths, count * megabytes(texts)


def even_sample(texts: Sequence[str], size: float) -> Sequence[str]:
    """About `size` megabytes, for a peer too slow to be given all."""
    return texts[:: max(1, round(megabytes(texts) / size))]
