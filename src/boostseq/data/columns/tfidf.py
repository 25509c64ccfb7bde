"""Text columns as tf-idf of words and of character n-grams, learnt from the training rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from boostseq.arrays import Array, Floats

# Saved models name these kinds. To count in another way, add a kind.
KINDS: dict[str, dict[str, Any]] = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"\w+"},
    "characters": {"ngram_range": (2, 5), "analyzer": "char_wb"},
}
_MOST_TERMS = 300_000
# In fewer rows, a term that occurs once is kept too.
_ROWS_TO_PRUNE = 100


def _count(counter: CountVectorizer, texts: Array) -> sparse.csr_array:
    """Texts by terms. A counter that has no vocabulary learns one."""
    if not counter.vocabulary and not any(map(counter.build_analyzer(), texts)):
        counter.vocabulary_ = {}
        return sparse.csr_array((len(texts), 0))
    count = counter.transform if counter.vocabulary else counter.fit_transform
    return sparse.csr_array(count(texts))


def _count_terms(counter: CountVectorizer, texts: Array) -> sparse.csr_array:
    if counter.analyzer != "char_wb":
        return _count(counter, texts)
    # No n-gram spans a space, so each distinct word is cut up only once.
    splitter = CountVectorizer(tokenizer=str.split, token_pattern=None, dtype=np.float64)
    words = _count(splitter, texts)
    if not words.shape[1]:
        counter.vocabulary_ = counter.vocabulary or {}
        return sparse.csr_array((len(texts), len(counter.vocabulary_)))
    return words @ _count(counter, splitter.get_feature_names_out())


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The terms of one kind in one column, with their inverse document frequencies."""

    column: str
    kind: str
    terms: list[str]
    idf: Floats

    @classmethod
    def learn(cls, column: str, kind: str, texts: Array) -> tuple[Self, sparse.csr_array]:
        """Return the vocabulary of `texts`, and their tf-idf."""
        counter = CountVectorizer(dtype=np.float64, **KINDS[kind])
        counts = _count_terms(counter, texts)
        n_rows_with = np.bincount(counts.indices, minlength=counts.shape[1])
        commonest = np.sort(np.argsort(-n_rows_with, kind="stable")[:_MOST_TERMS])
        kept = commonest[n_rows_with[commonest] > (len(texts) >= _ROWS_TO_PRUNE)]
        if not len(kept):
            return cls(column, kind, [], np.empty(0)), counts[:, kept]
        counts, terms = counts[:, kept], counter.get_feature_names_out()[kept].tolist()
        vocabulary = cls(column, kind, terms, TfidfTransformer().fit(counts).idf_)
        return vocabulary, vocabulary._weigh(counts)

    @cached_property
    def counter(self) -> CountVectorizer:
        positions = {term: position for position, term in enumerate(self.terms)}
        return CountVectorizer(vocabulary=positions, dtype=np.float64, **KINDS[self.kind])

    def transform(self, texts: Array) -> sparse.csr_array:
        if not self.terms:
            return sparse.csr_array((len(texts), 0))
        return self._weigh(_count_terms(self.counter, texts))

    def _weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        weigher = TfidfTransformer(sublinear_tf=True)
        weigher.idf_ = self.idf
        counts.sort_indices()
        return sparse.csr_array(weigher.transform(counts, copy=False))
