"""The gain of every stump for many labels at once, from histograms with a lane per label.

Weights have the shape (blocks, rows, 8): eight labels to a block, so that a block is read in
one sweep. A weight is positive where the row has the label and negative where it does not.
"""

from typing import Any

import numpy as np

from boostseq.arrays import Array, Floats
from boostseq.kernels.compilation import kernel, lean_kernel
from boostseq.kernels.vectors import absolute, load, splat, sqrt, store, total, where_less
from boostseq.trees.binning import BinnedFeatures

# What is left of a sum after subtracting its own terms is rounding error below this share of it.
_ROUNDING = 1e-13


@kernel(forceinline=True)
def by_sign(weights: Any) -> Any:
    """Split signed weights into those of present labels and of absent ones, both >= 0."""
    present = where_less(0.0, weights, weights, 0.0)
    return present, present - weights


@kernel(forceinline=True)
def side_gains(present: Any, absent: Any, real_votes: bool) -> Any:
    """What one side of a stump adds, per label, to -Z for real votes, or to r for discrete ones."""
    return -2.0 * sqrt(present * absent) if real_votes else absolute(present - absent)


@kernel(forceinline=True)
def _add_row(histograms: Floats, bin: int, weights: Any) -> None:
    present, absent = by_sign(weights)
    store(histograms, (0, bin, 0), load(histograms, (0, bin, 0)) + present)
    store(histograms, (1, bin, 0), load(histograms, (1, bin, 0)) + absent)


@kernel(forceinline=True)
def _remainder(whole: Any, part: Any) -> Any:
    return where_less(_ROUNDING * whole, whole - part, whole - part, 0.0)


@kernel(forceinline=True)
def sum_rows(weights: Array, rows: Array, start: int, stop: int, zero: Any) -> Any:
    """Sum the present and the absent weights of `rows[start:stop]`, starting from `zero`."""
    present = absent = zero
    for index in range(np.uint64(start), np.uint64(stop)):
        row_present, row_absent = by_sign(load(weights, (rows[index], 0)))
        present += row_present
        absent += row_absent
    return present, absent


@lean_kernel
def _fill_listed(
    binned: BinnedFeatures, column: int, weights: Floats, sums: Floats, histograms: Floats
) -> None:
    """Fill the histograms from the rows outside the bin of zero, which gets the rest of `sums`."""
    entries = slice(binned.entry_starts[column], binned.entry_starts[column + 1])
    rows, bins = binned.entry_rows[entries], binned.entry_bins[entries]
    zero_bin = binned.zero_bins[column]
    present, absent = sum_rows(weights, rows, 0, len(rows), splat(0.0))
    store(histograms, (0, zero_bin, 0), _remainder(load(sums, (0, 0)), present))
    store(histograms, (1, zero_bin, 0), _remainder(load(sums, (1, 0)), absent))
    if binned.threshold_starts[column + 1] - binned.threshold_starts[column] == 1:
        store(histograms, (0, 1 - zero_bin, 0), present)
        store(histograms, (1, 1 - zero_bin, 0), absent)
        return
    for entry in range(len(rows)):
        _add_row(histograms, bins[entry], load(weights, (rows[entry], 0)))


@lean_kernel
def _fill_dense(bins: Array, weights: Floats, histograms: Floats) -> None:
    for row in range(len(bins)):
        _add_row(histograms, bins[row], load(weights, (row, 0)))


@lean_kernel
def _add_gains(histograms: Floats, real_votes: bool, gains: Floats) -> None:
    """Add each threshold's gain for one block of labels, and clear the histograms."""
    present = absent = low_present = low_absent = zero = splat(0.0)
    # Totals from the same running sums leave exactly zero on a side without weight.
    for bin in range(len(gains) + 1):
        present += load(histograms, (0, bin, 0))
        absent += load(histograms, (1, bin, 0))
    for bin in range(len(gains) + 1):
        low_present += load(histograms, (0, bin, 0))
        low_absent += load(histograms, (1, bin, 0))
        store(histograms, (0, bin, 0), zero)
        store(histograms, (1, bin, 0), zero)
        if bin < len(gains):
            high = side_gains(present - low_present, absent - low_absent, real_votes)
            gains[bin] += total(side_gains(low_present, low_absent, real_votes) + high)


@lean_kernel
def unsplit_gain(totals: Floats, real_votes: bool) -> float:
    """The gain of a constant, from the totals of present and absent weights by block."""
    gains = splat(0.0)
    for block in range(len(totals)):
        gains += side_gains(load(totals, (block, 0, 0)), load(totals, (block, 1, 0)), real_votes)
    return total(gains)


@lean_kernel
def find_gains(
    binned: BinnedFeatures, columns: Array, blocks: Floats, totals: Floats, real_votes: bool,
    histograms: Floats, gains: Floats,
) -> None:  # fmt: skip
    """Write the gains of `columns`, laid out like the thresholds.

    `histograms` is (2, bins, 8) of zeros, before and after: present labels, then absent ones.
    """
    starts = binned.threshold_starts
    for column in columns:
        gains[starts[column] : starts[column + 1]] = 0
    for block in range(len(blocks)):
        weights = blocks[block]
        for column in columns:
            if binned.dense_slots[column] < 0:
                _fill_listed(binned, column, weights, totals[block], histograms)
            else:
                _fill_dense(binned.dense_bins[binned.dense_slots[column]], weights, histograms)
            _add_gains(histograms, real_votes, gains[starts[column] : starts[column + 1]])
