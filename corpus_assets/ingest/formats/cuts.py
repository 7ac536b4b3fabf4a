"""Cutting a block of bytes where a scanner found the ends of records."""

import numpy as np


def cut_around(block: bytes, gaps: np.ndarray) -> list[bytes]:
    """Like `bytes.split`, with the start and end of each separator given."""
    starts, ends = [0, *gaps[:, 1].tolist()], [*gaps[:, 0].tolist(), len(block)]
    return [block[start:end] for start, end in zip(starts, ends, strict=True)]
