"""The search offers tf-idf on word counts, and can cap its variants."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from boostseq import InputError, Tagger, Thresholded, Tuned, load_model, make_method
from boostseq.methods.shared.adapter import Adapted
from boostseq.tuning.search import Search


def texts(n_rows, seed):
    """Rare words tell the labels, and large counts of ten common words hide them."""
    random = np.random.default_rng(seed)
    Y = np.eye(3, dtype=int)[random.integers(3, size=n_rows)]
    X = np.zeros((n_rows, 160))
    X[:, :10] = random.integers(1, 9, size=(n_rows, 10))
    X[:, 10:] = np.repeat(Y, 50, axis=1) * (random.random((n_rows, 150)) < 0.12)
    return X, Y


(X, Y), (NEW, TRUTH) = texts(240, 0), texts(100, 1)
WORDS = [f"w{number}" for number in range(160)]


def neighbours(**options):
    return Tuned(Adapted(KNeighborsClassifier()), tfidf=True, random_state=0, **options)


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("grid", [None, [{"n_neighbors": [5]}, {"n_neighbors": [150]}]])
def test_the_winner_is_the_method_on_scikit_learns_tfidf(storage, grid):
    model = neighbours(grid=grid).fit(storage(X), Y)
    assert model.choices_["hamming_loss"]["tfidf"]
    weights = TfidfTransformer(sublinear_tf=True).fit(X)
    plain = KNeighborsClassifier().fit(weights.transform(X), Y)
    expected = np.column_stack([p[:, 1] for p in plain.predict_proba(weights.transform(NEW))])
    assert model.decision_function(storage(NEW)) == pytest.approx(expected)


@pytest.mark.parametrize("features", [X + 0.5 * (X > 0), X[:, :90]])
def test_weighted_or_narrow_features_are_left_as_they_are(features):
    assert "tfidf" not in neighbours().fit(features, Y).choices_["hamming_loss"]


def test_the_counts_stay_where_they_do_better():
    is_long = np.random.default_rng(0).random((240, 1)) < 0.5
    counts = X * np.where(is_long, 1, 0) + (X > 0) * 20 * np.where(is_long, 0, 1)
    assert "tfidf" not in neighbours().fit(counts, np.tile(is_long, 2)).choices_["hamming_loss"]


def test_a_saved_tagger_keeps_the_weights(tmp_path):
    method = Tuned(make_method("br", scaling="none"), "log_loss", {"C": [30]}, tfidf=True)
    tagger = Tagger(method=method, tune=False, random_state=0).fit(X, Y)
    assert tagger.estimator_.choices_["log_loss"]["tfidf"]
    tagger.save(tmp_path / "m.boostseq")
    loaded = load_model(tmp_path / "m.boostseq")
    assert np.asarray(loaded.predict_proba(NEW)) == pytest.approx(
        np.asarray(tagger.predict_proba(NEW))
    )
    best = loaded.explain(NEW[:9], top=1)
    # Each label has fifty words of its own, after the ten common ones.
    assert len(best) > 5
    assert ((best["feature"].astype(int) - 10) // 50 == best["label"]).all()


def weighted_tagger(method, monkeypatch):
    """A tagger whose search takes tf-idf, whether or not that suits the method."""
    visit = Search._visit

    def with_weights(search, judge_path, paths, tfidf_paths):
        search._tfidf = bool(tfidf_paths)
        return visit(search, judge_path, paths, [])

    monkeypatch.setattr(Search, "_visit", with_weights)
    tuned = Tuned(method, "ranking_loss", folds=2, tfidf=True)
    tagger = Tagger(method=tuned, tune=False).fit(pd.DataFrame(X, columns=WORDS), Y)
    assert tagger.estimator_.choices_["ranking_loss"]["tfidf"]
    return tagger


def contributions(tagger, rows):
    """A line for each row and label, and a column for each feature."""
    found = tagger.explain(pd.DataFrame(rows, columns=WORDS), top=None, labels=tagger.labels_)
    return found.pivot_table("contribution", ["row", "label"], "feature", fill_value=0)


# The mean row, in which a word counts only if its mean is at least one.
REFERENCE = np.where(X.mean(axis=0) >= 1, X.mean(axis=0), 0)[np.newaxis]


def test_a_word_contributes_its_coefficient_times_the_change_in_its_weight(monkeypatch, tmp_path):
    weighted_tagger(make_method("linear_svm"), monkeypatch).save(tmp_path / "m.boostseq")
    tagger = load_model(tmp_path / "m.boostseq")
    weights = TfidfTransformer(sublinear_tf=True).fit(X)
    plain = make_method("linear_svm").fit(weights.transform(X), Y)
    changes = weights.transform(NEW[:4]).toarray() - weights.transform(REFERENCE).toarray()
    found = contributions(tagger, NEW[:4])
    expected = (changes[:, np.newaxis] * plain.coef_).reshape(12, 160)
    assert found.reindex(columns=WORDS, fill_value=0).to_numpy() == pytest.approx(expected)
    scores = tagger.decision_function(pd.DataFrame(NEW[:4], columns=WORDS))
    assert found.sum(axis=1).to_numpy() == pytest.approx(scores.to_numpy().ravel())


@pytest.mark.parametrize(
    "method",
    [
        make_method("cc", C=1, order=[2, 0, 1]),
        make_method("adaboost_mh", n_estimators=20),
        Thresholded(make_method("br", C=1), folds=2),
    ],
    ids=lambda method: type(method).__name__,
)
def test_contributions_make_up_every_difference_between_scores(method, monkeypatch):
    tagger = weighted_tagger(method, monkeypatch)
    sums = contributions(tagger, NEW[:4]).drop(columns="(baseline)").sum(axis=1).unstack()
    scores = tagger.estimator_.decision_function(NEW[:4])
    assert np.ptp(scores, axis=0).min() > 0.01
    assert np.ptp(scores - sums.to_numpy(), axis=0) == pytest.approx(0, abs=1e-4)


def test_a_method_without_explanations_gains_none_from_the_weights(monkeypatch):
    with pytest.raises(InputError, match="MLkNN has no explanations"):
        contributions(weighted_tagger(make_method("ml_knn"), monkeypatch), NEW[:1])


@pytest.mark.parametrize("grid", ["default", {"k": [1, 2, 3, 4]}])
def test_a_search_past_the_cap_is_refused(grid):
    with pytest.raises(InputError, match="may have at most 3"):
        Tuned(make_method("ml_knn"), grid=grid, max_variants=3).fit(X, Y)


def test_weighted_words_are_also_tried_unscaled_but_other_rows_of_length_one_are_not():
    random = np.random.default_rng(0)
    table = normalize(random.normal(size=(1000, 120)))
    words = normalize(random.random((1000, 120)) < 0.2)
    labels = table[:, :2] > 0
    scalings = [
        [path[0]["scaling"] for path in make_method("br").default_search(rows, labels)]
        for rows in (words, table)
    ]
    assert scalings == [["none", "standard"], ["standard"]]
