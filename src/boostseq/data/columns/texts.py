"""Telling a column of sentences from one of categories or identifiers, and taking its texts."""

import re
from collections.abc import Sequence

import numpy as np

from boostseq.data.dataset import Texts
from boostseq.data.names import MISSING_MARKS, tidy
from boostseq.data.table import Column, Table

# Chinese, Japanese and Thai have no spaces, so there a few letters count as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2}|[\u0e00-\u0eff]{5}|(?<!\S)\S*?[^\W\d_]")
_SAMPLE, _LETTERS_READ = 500, 400
# Texts are sentences if they have so many words and mostly differ, or more words than a name has.
_WORDS, _MANY_WORDS = 3, 6
_LEAST_TEXTS, _SEVERAL_TEXTS, _MANY_TEXTS = 3, 20, 1000


def mean_words(texts: Sequence[str]) -> float:
    """The words per text, in a sample of `texts` that their order does not affect."""
    sample = sorted(texts)[:: len(texts) // _SAMPLE + 1]
    return sum(len(_WORD.findall(text[:_LETTERS_READ])) for text in sample) / max(len(sample), 1)


def holds_sentences(table: Table, column: Column) -> bool:
    """Whether the column's words say more than its values would as categories."""
    if column.is_text or column.declared or len(column.categories or ()) < _LEAST_TEXTS:
        return column.is_text
    filled = [text for text in table.texts(column.name) if text.casefold() not in MISSING_MARKS]
    distinct = list(set(filled))
    mostly_differ = len(distinct) > min(len(filled) / 2, _MANY_TEXTS)
    if len(distinct) < (_LEAST_TEXTS if mostly_differ else _SEVERAL_TEXTS):
        return False
    return mean_words(distinct) >= (_WORDS if mostly_differ else _MANY_WORDS)


def texts_of(tables: Sequence[Table], features: Sequence[Column]) -> Texts:
    """The text features of all `tables`, tidied, and with "" where one is missing."""
    found = {}
    for name in (feature.name for feature in features if feature.is_text):
        cells = (tidy(text) for table in tables for text in table.texts(name))
        found[name] = np.array(["" if c.casefold() in MISSING_MARKS else c for c in cells], object)
    return found
