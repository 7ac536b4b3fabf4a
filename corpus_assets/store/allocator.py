"""Reusing one shard's memory for the next.

glibc hands large buffers back to the system as soon as they are freed. Faulting them in again costs DuckDB as
much as decompressing the text that fills them. Other C libraries are left as they are.
"""

import ctypes
import platform

import pyarrow as pa

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
# DuckDB rounds a shard's 32 MB of text up to a power of two, and holds it twice.
_LARGEST_REUSED, _MOST_KEPT = 65 * 2**20, 192 * 2**20
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    if _glibc:
        _glibc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_REUSED)
        _glibc.mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT)


def release_freed_memory() -> None:
    pa.default_memory_pool().release_unused()
    if _glibc:
        _glibc.malloc_trim(0)
