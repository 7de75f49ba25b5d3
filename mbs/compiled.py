"""How this package's functions are compiled, and where the machine code is kept between runs."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Without Numba's runtime, arrays are not reference-counted on each call, and code that allocates does not compile.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def cache_folder() -> Path:
    """A folder of the user's own, named after the sources: Numba misses an edit to a function in another file."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache / "wheelrig")
    return root / f"mbs-{hashlib.sha256(sources).hexdigest()[:16]}"


def kernel(function: F) -> F:
    """Compile a function that Python calls, and cache it."""
    config: Any = numba.config
    compiled: Any = numba.njit(**_OPTIONS)(function)  # type: ignore[call-overload]
    previous, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder())
    with suppress(RuntimeError):  # No folder can be written, as in a read-only container: compile at every start.
        compiled.enable_caching()
    config.CACHE_DIR = previous
    return cast(F, compiled)


def helper(function: F) -> F:
    """Let kernels call a function. From Python it remains an ordinary function."""
    return cast(F, register_jitable(**_OPTIONS)(function))
