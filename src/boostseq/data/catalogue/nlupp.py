"""NLU++: twenty JSON files of utterances with their intents. The last four are our test part."""

import json
from pathlib import Path

import numpy as np

from boostseq.data.dataset import Dataset
from boostseq.data.names import tidy

_TRAINING_FILES = 16


def build(*paths: Path) -> Dataset:
    files = [json.loads(path.read_bytes()) for path in paths]
    rows = [row for file in files for row in file]
    names = sorted({intent for row in rows for intent in row.get("intents", [])})
    Y = np.array([[name in row.get("intents", []) for name in names] for row in rows], np.int8)
    texts = {"text": np.array([tidy(row["text"]) for row in rows], object)}
    n_train = sum(map(len, files[:_TRAINING_FILES]))
    return Dataset(
        "nlupp", np.empty((len(Y), 0)), Y, [], names, n_train, None, None, 1, texts=texts
    )
