"""How kernels are compiled, and where the machine code is kept."""

import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
import xxhash
from numba.core import event

_stamps: dict[str, str] = {}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on its first call from Python, once per machine."""
    # numba notices edits to a kernel's own file only, so the folder's name covers the files it calls into.
    home = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("corpus-assets")
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(Path(home, "kernels", _stamp(function)))
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    finally:
        numba.config.CACHE_DIR = usual


def step(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a part of a kernel. It is inlined into its callers and cannot be called from Python."""
    _stamp(function)
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    # Without numba's runtime a step does not count references on every call. So it must not make or return arrays.
    return numba.njit(nogil=True, error_model="numpy", _nrt=False, **options)(function)


def _stamp(function: Callable[..., Any]) -> str:
    """A hash of the function's file and of the files whose kernels that one imports."""
    module = function.__module__
    if module not in _stamps:
        imported = {getattr(value, "__module__", "") for value in function.__globals__.values()}
        inherited = "".join(_stamps[name] for name in sorted(imported & _stamps.keys()))
        source = Path(function.__code__.co_filename).read_bytes()
        _stamps[module] = xxhash.xxh3_64_hexdigest(source + inherited.encode() + Path(__file__).read_bytes())
    return _stamps[module]


@cache
def _announce() -> None:
    logging.getLogger("corpus_assets").info("Compiling kernels. Each is compiled once on a machine, when first needed.")


class _Announcer(event.Listener):
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].__module__.startswith("corpus_assets."):
            _announce()

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
