"""The `kernel` decorator: numba compilation that is done once and never goes stale."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_dir

from boostseq.fingerprint import source_hash

# numba sets these attributes at run time, so a type checker cannot see them.
_numba_config: Any = numba.config


@cache
def _cache_folder(module: str) -> Path:
    # numba watches only a kernel's own file, not the files whose kernels it calls.
    root = _numba_config.CACHE_DIR or user_cache_dir("boostseq")
    return Path(root, "kernels", f"{module}-{source_hash(module)}")


@cache
def _folder_lock(folder: Path) -> FileLock:
    return FileLock(folder / "compile.lock")


def _compile_alone(compile_kernel: Callable[[Any], Any], folder: Path, signature: Any) -> Any:
    """Compile while other processes wait, so that they then find the result in the cache."""
    with global_compiler_lock, _folder_lock(folder):
        return compile_kernel(signature)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Like `numba.njit(cache=True, nogil=True, error_model="numpy")`, with or without options."""
    if function is None:
        return partial(kernel, **options)
    folder = _cache_folder(function.__module__)
    users_folder, _numba_config.CACHE_DIR = _numba_config.CACHE_DIR, str(folder)
    try:
        defaults: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}
        dispatcher: Any = numba.njit(**(defaults | options))(function)
    finally:
        _numba_config.CACHE_DIR = users_folder
    if not _numba_config.DISABLE_JIT:
        dispatcher.compile = partial(_compile_alone, dispatcher.compile, folder)
    return dispatcher
