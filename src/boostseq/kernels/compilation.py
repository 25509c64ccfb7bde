"""The `kernel` decorator: numba compilation that is done once and never goes stale."""

import gc
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import numba
from numba import extending, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from boostseq.kernels.cache import KernelCache, cache_for

# numba's annotations know neither all options, nor that callers omit an intrinsic's first argument.
_njit: Any = numba.njit
intrinsic: Any = extending.intrinsic


class _CalleeLibrary(JITCodeLibrary):
    """Gives its callers code to link, but has no machine code of its own.

    A caller optimises its copy again, and may regroup sums. Just after compiling it would run the
    original, and in later processes the copy, so a first fit would differ in its last bits.
    """

    def _finalize_final_module(self: Any) -> None:
        self._finalized = True
        self._get_module_for_linking()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _CalleeCompiler(Compiler):
    def compile_extra(self: Any, func: Any) -> Any:
        self.state.library = _CalleeLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _Kernel(CPUDispatcher):
    """What Python calls. Other kernels call `callee`, which compiles faster."""

    callee: Any = None
    _cache: Any
    targetctx: Any

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self.callee or self)

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, ExitStack() as stack:
            if isinstance(self._cache, KernelCache):
                stack.enter_context(self._cache.alone(sig, self.targetctx.codegen()))
            # The collector would take a tenth of the time.
            if gc.isenabled():
                gc.disable()
                stack.callback(gc.enable)
            return super().compile(sig)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Like `numba.njit(cache=True, nogil=True, error_model="numpy")`, with or without options.

    The compiled code is kept until the code of its file, or of one that this imports, changes.
    Comments and formatting do not count. Kernels in a notebook or a function are not kept.
    """
    if function is None:
        return partial(kernel, **options)
    is_cached = options.pop("cache", True)
    options = {"nogil": True, "error_model": "numpy"} | options
    plain: Any = _njit(function, **options)
    if plain is function:  # NUMBA_DISABLE_JIT
        return function
    # Much of a compilation goes into entry points for Python and C, which callees do not need.
    is_ours = function.__module__.startswith("boostseq.")
    called = _Kernel(function, plain.locals, plain.targetoptions | {"no_cfunc_wrapper": is_ours})
    if is_ours:
        bare = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
        called.callee = _njit(function, pipeline_class=_CalleeCompiler, **bare, **options)
    if is_cached and (cache := cache_for(function)):
        called._cache = cache
    return called


# Without reference counting, handing arrays from kernel to kernel is free, but none can allocate.
lean_kernel: Any = kernel(_nrt=False)
# The same, and sums may be regrouped for vector lanes, in an order fixed at compilation.
vector_kernel: Any = kernel(_nrt=False, fastmath={"reassoc", "contract", "nsz"})
