"""The part of the encoding that is learnt, from training rows alone: means and vocabularies."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from scipy import sparse

from boostseq.arrays import Features, Floats
from boostseq.data.dataset import Texts, canonical
from boostseq.data.imputation import feature_means, filled

if TYPE_CHECKING:
    from boostseq.data.columns.tfidf import Counts, Vocabulary

# By text column and kind of term.
Counted = dict[tuple[str, str], "Counts"]


def count_terms(texts: Texts) -> Counted:
    """The slow part of learning, which folds can share because it treats each row alone."""
    if not texts:
        return {}
    from boostseq.data.columns.tfidf import KINDS, Counts

    return {(name, kind): Counts.of(kind, texts[name]) for name in texts for kind in KINDS}


def _beside(X: Features, blocks: list[sparse.csr_array]) -> Features:
    return canonical(sparse.hstack([sparse.csr_array(X), *blocks], format="csr")) if blocks else X


@dataclass(frozen=True, eq=False)
class FittedColumns:
    """Fills in missing features, and adds a column for each term of each vocabulary."""

    means: Floats
    vocabularies: list["Vocabulary"]

    @classmethod
    def learn(cls, X: Features, texts: Texts) -> tuple[Self, Features]:
        """Return what the training rows teach, and those rows as a method is to see them."""
        return cls.learn_counted(X, count_terms(texts))

    @classmethod
    def learn_counted(cls, X: Features, counted: Counted) -> tuple[Self, Features]:
        learnt = []
        if counted:
            from boostseq.data.columns.tfidf import Vocabulary

            learnt = [Vocabulary.learn(*source, counts) for source, counts in counted.items()]
        fitted = cls(feature_means(X), [vocabulary for vocabulary, _ in learnt])
        return fitted, _beside(filled(X, fitted.means), [block for _, block in learnt])

    def transform(self, X: Features, texts: Texts) -> Features:
        blocks = [each.transform(texts[each.column]) for each in self.vocabularies]
        return _beside(filled(X, self.means), blocks)
