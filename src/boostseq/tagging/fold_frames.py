"""Keeping scikit-learn's `cross_val_predict` from mixing up the labels of its folds.

It fits a clone on each fold, and joins their outputs with `np.concatenate`, which ignores the
columns' names. No clone knows what the others have learnt, so only that call can compare them.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from boostseq.data.names import listing
from boostseq.errors import InputError


class FoldFrame(pd.DataFrame):
    """A clone's output, with a column per label. A frame that is derived from it is a plain one."""

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, kwargs: dict[str, Any]
    ) -> Any:
        if function is np.concatenate and len(args) == 1 and not kwargs:
            _require_same_labels([part for part in args[0] if isinstance(part, FoldFrame)])
        # An array's own hook runs NumPy's usual code, as for any other frame.
        return np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)


def _require_same_labels(folds: Sequence[FoldFrame]) -> None:
    if all(fold.columns.equals(folds[0].columns) for fold in folds):
        return
    labels = [set(fold.columns) for fold in folds]
    uneven = sorted(map(str, set.union(*labels) - set.intersection(*labels)))
    difference = f"not all have {listing(uneven)}" if uneven else "their order differs"
    raise InputError(
        f"The folds' taggers learnt different labels ({difference}), so their columns cannot be "
        "joined. Give cross_val_predict a 0/1 column for each label, as MultiLabelBinarizer makes."
    )
