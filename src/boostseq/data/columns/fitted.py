"""The part of the encoding that is learnt, from training rows alone: means and vocabularies."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from scipy import sparse

from boostseq.arrays import Features, Floats
from boostseq.data.dataset import Texts, canonical
from boostseq.data.imputation import feature_means, filled

if TYPE_CHECKING:
    from boostseq.data.columns.tfidf import Vocabulary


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
        learnt = []
        if texts:
            from boostseq.data.columns.tfidf import KINDS, Vocabulary

            learnt = [Vocabulary.learn(name, kind, texts[name]) for name in texts for kind in KINDS]
        fitted = cls(feature_means(X), [vocabulary for vocabulary, _ in learnt])
        return fitted, _beside(filled(X, fitted.means), [block for _, block in learnt])

    def transform(self, X: Features, texts: Texts) -> Features:
        blocks = [each.transform(texts[each.column]) for each in self.vocabularies]
        return _beside(filled(X, self.means), blocks)
