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
    """Write a hash of each run of `width` neighbours in `hashes` to `out`, and return how many there are.

    `out` needs room for all of `hashes`.
    """
    count = len(hashes) - width + 1
    if count <= 0:
        return 0
    # The windows grow by the binary digits of the width. Unlike rolling one along, each pass is vectorized.
    digit, grown, power, windows = 1, 1, _ROLL, hashes
    while 2 * digit <= width:
        digit *= 2
    while digit := digit // 2:
        _join_windows(windows, power, windows[grown:], len(hashes) - 2 * grown + 1, out)
        grown, power, windows = 2 * grown, power * power, out
        if width & digit:
            _join_windows(out, _ROLL, hashes[grown:], len(hashes) - grown, out)
            grown, power = grown + 1, power * _ROLL
    for i in range(count):
        out[i] = mix64(windows[i])
    return count


@step
def _join_windows(left: np.ndarray, power: uint64, right: np.ndarray, count: int, out: np.ndarray) -> None:
    for i in range(count):
        out[uint64(i)] = left[uint64(i)] * power + right[uint64(i)]
