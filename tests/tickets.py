"""A small made-up frame with every kind of column, for the tests of `Tagger`."""

import numpy as np
import pandas as pd

PHRASES = {"bill": "charged twice", "parcel": "never arrived", "login": "forgot password"}
FILLER = ["hello", "again", "today", "sadly", "urgent", "thanks", "still", "help", "team", "why"]


def tickets(n_rows=80, seed=0):
    """The frame and its tags. The words decide three labels, and plan and age one each."""
    random = np.random.default_rng(seed)
    tags = [[tag for tag in PHRASES if random.random() < 0.4] for _ in range(n_rows)]
    frame = pd.DataFrame(
        {
            "body": [" ".join([*map(PHRASES.get, row), *random.choice(FILLER, 4)]) for row in tags],
            "plan": random.choice(["free", "pro", "gold"], n_rows),
            "age": random.choice([20.0, 25, 30, 60, 70, np.nan], n_rows),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(9, size=n_rows), "D"),
        },
        index=np.arange(n_rows) * 10,
    )
    for row, plan, age in zip(tags, frame["plan"], frame["age"], strict=True):
        row += ["vip"] * (plan == "gold") + ["senior"] * (age > 50)
    return frame, tags


def indicators(tags, index=None):
    names = sorted({tag for row in tags for tag in row})
    return pd.DataFrame([[int(name in row) for name in names] for row in tags], index, names)
