"""Filling in missing features from the training rows alone."""

import numpy as np

from boostseq.arrays import Features
from boostseq.data.dataset import canonical


def impute(X_train: Features, X_test: Features) -> tuple[Features, Features]:
    """Replace each NaN by its feature's mean over `X_train`, or by 0 if it has no value there.

    The inputs are not changed, and are returned as they are if nothing is missing.
    """
    if not any(
        np.isnan(X if isinstance(X, np.ndarray) else X.data).any() for X in (X_train, X_test)
    ):
        return X_train, X_test
    from sklearn.impute import SimpleImputer

    imputer = SimpleImputer(keep_empty_features=True).set_output(transform="default").fit(X_train)
    return canonical(imputer.transform(X_train)), canonical(imputer.transform(X_test))
