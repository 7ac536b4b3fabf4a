"""The 64-bit hashes that kernels share. Stored results depend on them: a change needs new stage versions."""

import numpy as np
from numpy import uint64

from corpus_assets.text.jit import step

_ROLL = uint64(0x9E3779B97F4A7C15)


@step
def mix64(value: uint64) -> uint64:
    """SplitMix64's finalizer: a bijection in which every input bit moves every output bit."""
    value = uint64(value)
    value = (value ^ (value >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> uint64(27))) * uint64(0x94D049BB133111EB)
    return value ^ (value >> uint64(31))


@step
def hash_windows(hashes: np.ndarray, width: int, out: np.ndarray) -> int:
    """Write a hash of each run of `width` neighbours in `hashes` to `out`, and return how many there are."""
    count = len(hashes) - width + 1
    if count <= 0:
        return 0
    rolling, leaving = uint64(0), uint64(1)
    for i in range(width - 1):
        rolling = rolling * _ROLL + hashes[i]
        leaving *= _ROLL
    entering = hashes[width - 1 :]
    for i in range(count):
        rolling = rolling * _ROLL + entering[i]
        out[i] = rolling
        rolling -= hashes[i] * leaving
    # A loop of its own, so that it is vectorized.
    for i in range(count):
        out[i] = mix64(out[i])
    return count
