"""Extra trees in a few narrow arrays, which vote for labels and for label sets in one pass."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from boostseq.arrays import Array, Labels
from boostseq.kernels.compilation import kernel
from boostseq.methods.budget import check_deadline, must_wrap_up
from boostseq.methods.joint.forest import tree_inputs
from boostseq.trees.extra.growth import Rows, grow_tree

# The limit on a tree's rows also keeps the numbers of its nodes within 16 bits.
_ROW_SHARE, _MOST_ROWS = 0.7, 8000
_MIN_SPLIT, _MOST_SCORED = 3, 160
# A budget leaves a forest at least this many trees.
_FEWEST_TREES = 16


def rows_per_tree(n_rows: int) -> int:
    return int(np.clip(_ROW_SHARE * n_rows, 1, _MOST_ROWS))


class _Trees(NamedTuple):
    """The arrays of `grow_tree`, tree after tree. Leaves have the column -1 and no threshold."""

    columns: Array
    thresholds: Array
    links: Array
    bounds: Array
    leaf_sets: Array


@kernel
def _poll(
    cells: Rows,
    n_columns: int,
    trees: _Trees,
    starts: Array,
    is_barred: Array,
    members: Rows,
    by_label: Array,
    by_set: Array,
) -> None:
    """Share each tree's vote among the rows of the leaf. Only the first sets have a column."""
    values = np.zeros(n_columns, np.float32)
    for row in range(len(by_label)):
        for position in range(cells.starts[row], cells.starts[row + 1]):
            values[cells.columns[position]] = cells.values[position]
        share = 1 / max(len(starts) - is_barred[row].sum(), 1)
        for tree in range(len(starts)):
            if is_barred[row, tree]:
                continue
            node = root = starts[tree, 0]
            while trees.columns[node] >= 0:
                is_upper = values[trees.columns[node]] > trees.thresholds[node]
                node = root + trees.links[node] + is_upper
            leaf = starts[tree, 1] + trees.links[node]
            first, last = np.int64(trees.bounds[leaf]), np.int64(trees.bounds[leaf + 1])
            vote, place, run = share / (last - first), starts[tree, 2] + first, 0
            for i in range(last - first):
                label_set, run = trees.leaf_sets[place + i], run + 1
                # Large leaves are mostly of one set.
                if i + 1 < last - first and trees.leaf_sets[place + i + 1] == label_set:
                    continue
                if label_set < by_set.shape[1]:
                    by_set[row, label_set] += run * vote
                for position in range(members.starts[label_set], members.starts[label_set + 1]):
                    by_label[row, members.columns[position]] += run * vote
                run = 0
        for position in range(cells.starts[row], cells.starts[row + 1]):
            values[cells.columns[position]] = 0


class PackedForest:
    """`n_trees` trees that try `n_tried` columns per split, each on a sample of the rows."""

    def __init__(self, n_trees: int, n_tried: int) -> None:
        self.n_trees, self._n_tried = n_trees, n_tried

    def fit(
        self,
        cells: sparse.csr_array,
        sets: Labels,
        set_of_row: Array,
        n_listed: int,
        checked: Array,
        random: np.random.Generator,
    ) -> tuple[Array, Array]:
        """Return the `votes` on the rows `checked`, from the trees that never saw each."""
        n, set_of_row = len(set_of_row), set_of_row.astype(np.int32)
        data, grown, saw = tree_inputs(cells, sets[set_of_row], set_of_row), [], []  # type: ignore[var-annotated]
        while len(grown) < self.n_trees and not (len(grown) >= _FEWEST_TREES and must_wrap_up()):
            check_deadline()
            rows = random.choice(n, rows_per_tree(n), replace=False).astype(np.uint32)
            saw.append(np.bincount(rows, minlength=n)[checked] > 0)
            nodes = grow_tree(*data, rows, self._n_tried, _MIN_SPLIT, False, _MOST_SCORED, random)
            grown.append(_Trees(*(part.copy() for part in nodes), set_of_row[rows]))  # type: ignore[call-arg]
        sizes = np.array([[len(t.links), len(t.bounds), len(t.leaf_sets)] for t in grown])
        whole = _Trees(*map(np.concatenate, zip(*grown, strict=True)))
        self._trees = _Trees(
            whole.columns.astype(np.min_scalar_type(-cells.shape[1])),
            whole.thresholds[whole.columns >= 0],
            whole.links.astype(np.uint16),
            whole.bounds.astype(np.uint16),
            whole.leaf_sets.astype(np.min_scalar_type(len(sets))),
        )
        self.n_trees, self._starts = len(grown), np.cumsum(sizes, axis=0) - sizes
        self._members, self._n_listed = sparse.csr_array(sets), n_listed
        return self.votes(cells[checked], np.column_stack(saw))

    def votes(self, cells: sparse.csr_array, is_barred: Array | None = None) -> tuple[Array, Array]:
        """Return the rows' vote shares by label, and by each of the first `n_listed` sets."""
        n, d = cells.shape
        if is_barred is None:
            is_barred = np.zeros((n, self.n_trees), bool)
        thresholds = np.zeros(len(self._trees.columns), np.float32)
        thresholds[self._trees.columns >= 0] = self._trees.thresholds
        # The same types for all data need only one compiled kernel.
        trees = self._trees._replace(
            columns=self._trees.columns.astype(np.int32),
            thresholds=thresholds,
            leaf_sets=self._trees.leaf_sets.astype(np.int32),
        )
        by_label = np.zeros((n, self._members.shape[1]), np.float32)
        by_set = np.zeros((n, self._n_listed), np.float32)
        members = Rows.of(self._members)
        _poll(Rows.of(cells), d, trees, self._starts, is_barred, members, by_label, by_set)
        return by_label, by_set
