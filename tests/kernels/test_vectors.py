import numba
import numpy as np
from numpy.testing import assert_allclose

from boostseq.kernels.vectors import WIDTH, aligned_zeros, exp, load, store, tanh


@numba.njit
def exp_and_tanh(x, out):
    for first in range(0, len(x), WIDTH):
        store(out, (0, first), exp(load(x, first)))
        store(out, (1, first), tanh(load(x, first)))


def test_exp_and_tanh_agree_with_numpy():
    x = np.concatenate([np.linspace(-699, 699, 4000), np.linspace(-3, 3, 3999), [0.0]])
    out = np.empty((2, len(x)))
    exp_and_tanh(x, out)
    assert_allclose(out[0], np.exp(x), rtol=1e-15)
    assert_allclose(out[1], np.tanh(x), rtol=0, atol=5e-16)


def test_aligned_zeros_start_on_a_cache_line():
    for dtype in (np.float32, np.float64):
        arrays = [aligned_zeros(size, 3, dtype=dtype) for size in range(1, 20)]
        assert {array.ctypes.data % 64 for array in arrays} == {0}
