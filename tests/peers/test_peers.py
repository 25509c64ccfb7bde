import doctest
import warnings

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import expit, logit
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

from boostseq import Tuned
from boostseq.errors import MemoryLimitError, NotApplicableError
from boostseq.evaluation.measures import measure
from boostseq.methods.shared.distances import Anchors, Scaler
from boostseq.methods.transformation import svm_problem
from boostseq.peers.ensemble import Ensemble
from boostseq.peers.extra_trees import ExtraTreesLabelSet, ExtraTreesPerLabel
from boostseq.peers.kernel_ridge import KernelRidgePerLabel
from boostseq.peers.stack import Stack
from boostseq.peers.svm import SVMPerLabel, SVMPowerset

ALL_X, ALL_Y = make_multilabel_classification(400, 12, n_classes=4, random_state=0)
X, Y, NEW = ALL_X[:200], ALL_Y[:200], ALL_X[200:]
standardised = StandardScaler().fit(X).transform


def lightgbm_peer(**settings):
    pytest.importorskip("lightgbm")
    from boostseq.peers.lightgbm_per_label import LightGBMPerLabel

    return LightGBMPerLabel(**settings)


def boomer_peer(**settings):
    pytest.importorskip("mlrl.boosting")
    from boostseq.peers.boomer import Boomer

    return Boomer(max_rules=30, **settings)


def catboost_peer(**settings):
    pytest.importorskip("catboost")
    from boostseq.peers.catboost_multi_label import CatBoostMultiLabel

    return CatBoostMultiLabel(30, **settings)


PEERS = {
    "ridge": KernelRidgePerLabel,
    "stack": lambda: Stack(n_estimators=20, random_state=0),
    "catboost": catboost_peer,
    "lightgbm stopping": lambda: lightgbm_peer(patience=5, min_child_samples=3),
    "trees": lambda: ExtraTreesPerLabel(20, random_state=0),
    "separate trees": lambda: ExtraTreesPerLabel(20, separate=True, random_state=0),
    "tree sets": lambda: ExtraTreesLabelSet(20, random_state=0),
    "ensemble": lambda: Ensemble(n_estimators=20, random_state=0),
    "svm": SVMPerLabel,
    "svm sets": SVMPowerset,
    "lightgbm": lambda: lightgbm_peer(n_estimators=30),
    "boomer": boomer_peer,
    "boomer sets": lambda: boomer_peer(loss="example_wise"),
}


@pytest.mark.parametrize("name", PEERS)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_learns_beside_constant_and_rare_labels(name, storage):
    words = np.random.default_rng(0).random((200, 20)) < 0.2
    labels = np.column_stack([words[:, :2], np.zeros(200), np.ones(200), np.arange(200) == 3])
    model = PEERS[name]().fit(storage(1.0 * words[:150]), labels[:150])
    predicted, scores = model.predict_with_scores(storage(1.0 * words[150:]))
    assert np.isfinite(scores).all()
    assert (predicted != labels[150:]).mean() < 0.6 * labels[150:, :2].sum() / labels[150:].size


def mostly_zero(rows):
    cells = np.hstack([rows, -rows, rows, -rows])
    return cells * (np.random.default_rng(0).random(cells.shape) < 0.09)


@pytest.mark.parametrize(("X", "NEW"), [(X, NEW), (mostly_zero(X), mostly_zero(NEW))])
def test_forest_agrees_with_scikit_learn(X, NEW):
    def reference(seed):
        forest = ExtraTreesClassifier(200, max_features=None, random_state=seed).fit(X, Y)
        return np.column_stack([p[:, 1] for p in forest.predict_proba(NEW)])

    # With fewer features tried they differ: scikit-learn counts constant ones among them.
    ours = ExtraTreesPerLabel(max_features=1.0, random_state=0).fit(X, Y).predict_proba(NEW)
    theirs = reference(0)
    assert np.abs(ours - theirs).mean() < 1.15 * np.abs(reference(1) - theirs).mean()


def test_distances_of_text_add_up_over_common_and_rare_words():
    words = sparse.csr_array(
        1.0 * (np.random.default_rng(0).random((90, 160)) < 0.3 / np.arange(1, 161))
    )
    scaled = Scaler(words)(words)
    expected = cdist(scaled.toarray(), scaled.toarray(), "sqeuclidean")
    assert Anchors(scaled).squared_distances(scaled) == pytest.approx(expected, abs=1e-5)
    assert expected.mean() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("stored_as", [np.asarray, sparse.csr_array])
def test_counts_of_words_are_scaled_by_scikit_learns_tf_idf(stored_as):
    rng = np.random.default_rng(0)
    counts = rng.geometric(0.3, (120, 150)) * (rng.random((120, 150)) < 0.15)
    known, new = counts[:90].astype(float), counts[90:].astype(float)
    expected = TfidfTransformer(sublinear_tf=True).fit(known).transform(new).toarray()
    scaled = Scaler(stored_as(known))(stored_as(new)).toarray()
    assert normalize(scaled) == pytest.approx(expected, abs=1e-6)


def test_a_sparse_column_that_counts_nothing_may_have_any_unit():
    rng = np.random.default_rng(0)
    values = rng.random((90, 150)) * (rng.random((90, 150)) < 0.1)
    rescaled = values * np.geomspace(1, 1e6, 150)
    expected = Scaler(values)(values).toarray()
    assert Scaler(rescaled)(rescaled).toarray() == pytest.approx(expected, abs=1e-6)


def test_svm_lp_counts_its_pairs_of_label_sets_against_the_memory_limit(monkeypatch):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(600, 3))
    labels = rng.integers(2, size=(600, 20))
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", "10")
    with pytest.raises(MemoryLimitError, match="each pair of 600 label sets"):
        SVMPowerset().fit(features, labels)


def test_a_table_of_one_hot_columns_is_standardised_and_not_taken_for_text():
    table = np.column_stack([np.eye(20)[np.arange(200) % 20], X[:, 0]])
    spreads = Scaler(table)(table).std(axis=0)
    assert spreads == pytest.approx(spreads[-1], rel=1e-4)


def test_forest_learns_from_features_with_a_large_offset():
    times = 1.7e9 + np.random.default_rng(0).normal(size=(300, 2))
    late = times > 1.7e9
    model = ExtraTreesPerLabel(20, random_state=0).fit(times[:200], late[:200])
    assert (model.predict(times[200:]) != late[200:]).mean() < 0.05


def test_label_set_forest_predicts_only_seen_sets():
    single = np.eye(4, dtype=int)[np.arange(200) % 4]
    assert (ExtraTreesLabelSet(20, random_state=0).fit(X, single).predict(NEW).sum(1) == 1).all()


def test_svm_per_label_equals_scikit_learn():
    theirs = OneVsRestClassifier(SVC(C=3)).fit(standardised(X), Y)
    ours = SVMPerLabel(C=3).fit(X, Y).decision_function(NEW)
    assert ours == pytest.approx(theirs.decision_function(standardised(NEW)), abs=0.01)


@pytest.mark.parametrize("n_labels", [1, 4])
def test_svm_powerset_votes_as_libsvm(n_labels):
    sets, classes = np.unique(Y[:, :n_labels], axis=0, return_inverse=True)
    theirs = sets[SVC(C=3).fit(standardised(X), classes.ravel()).predict(standardised(NEW))]
    assert np.array_equal(SVMPowerset(C=3).fit(X, Y[:, :n_labels]).predict(NEW), theirs)


def test_kernel_ridge_equals_scikit_learn():
    centred = Y - Y.mean(axis=0)
    theirs = KernelRidge(1 / 3, kernel="rbf", gamma=1 / X.shape[1]).fit(standardised(X), centred)
    expected = theirs.predict(standardised(NEW)) + Y.mean(axis=0) - 0.5
    assert KernelRidgePerLabel(C=3).fit(X, Y).decision_function(NEW) == pytest.approx(
        expected, abs=1e-4
    )


def test_catboost_equals_its_own_classifier():
    peer = catboost_peer().fit(X, Y)
    from catboost import CatBoostClassifier

    theirs = CatBoostClassifier(**peer._model.get_params()).fit(X, Y)
    assert expit(peer.decision_function(NEW)) == pytest.approx(theirs.predict_proba(NEW), abs=1e-5)


def test_lightgbm_stops_early_on_noise_and_later_on_a_signal():
    random = np.random.default_rng(0)
    rows = random.normal(size=(600, 3))
    labels = np.column_stack([rows[:, 0] > 0, random.random(600) < 0.5])
    model = lightgbm_peer(n_estimators=300, patience=10, colsample_bytree=1.0).fit(rows, labels)
    on_signal, on_noise = (booster.current_iteration() for booster in model._boosters.values())
    assert on_noise < 15 < on_signal
    assert (
        model._boosters[1].dump_model()["tree_info"][0]["tree_structure"]["internal_count"] == 600
    )


def test_the_stack_does_not_ask_its_user_to_lower_a_penalty_that_it_chose_itself(monkeypatch):
    monkeypatch.setattr(svm_problem, "_MOST_PASSES", 1)
    with warnings.catch_warnings(action="error", category=ConvergenceWarning):
        model = Stack(n_estimators=2, random_state=0).fit(X[:60], Y[:60])
        with pytest.raises(ConvergenceWarning, match="Lower C"):
            clone(model.members_[-1]).fit(X[:60], Y[:60])


def test_the_stack_is_as_good_as_its_best_member_and_learns_nothing_from_copies():
    model = Stack(n_estimators=30, random_state=0).fit(X, Y)
    ranking_losses = [
        measure("ranking_loss", ALL_Y[200:], *each.predict_with_scores(NEW))
        for each in (model, *model.members_)
    ]
    assert ranking_losses[0] < 1.1 * min(ranking_losses[1:])
    groups = np.repeat(np.arange(80), 4)
    noise = np.random.default_rng(0).integers(2, size=(80, 3))
    assert model.fit(X[groups], noise[groups], groups=groups).predict_proba(NEW).std() < 0.12


def test_lightgbm_equals_its_own_classifier():
    peer = lightgbm_peer(n_estimators=20, random_state=0).fit(X, Y)
    from lightgbm import LGBMClassifier

    theirs = LGBMClassifier(**peer.get_params(), n_jobs=1, verbosity=-1).fit(X, Y[:, 2])
    assert expit(peer.decision_function(NEW)[:, 2]) == pytest.approx(theirs.booster_.predict(NEW))


@pytest.mark.parametrize(
    ("name", "variants"),
    [
        ("svm", [{"gamma": 1, "C": 1}, {"gamma": 1, "C": 5}, {"gamma": 3}]),
        ("lightgbm", [{"n_estimators": 3}, {"n_estimators": 9}, {"num_leaves": 2}]),
        ("catboost", [{"n_estimators": 3}, {"n_estimators": 9}, {"depth": 2}]),
        ("boomer", [{"max_rules": 3}, {"max_rules": 9}, {"loss": "example_wise"}]),
        ("boomer sets", [{"max_rules": 3}, {"max_rules": 9}]),
        ("ridge", [{"gamma": 1, "C": 1}, {"gamma": 1, "C": 5}, {"gamma": 3}]),
    ],
)
def test_shared_work_gives_the_models_of_separate_fits(name, variants):
    peer = PEERS[name]()
    for settings, shared in zip(variants, list(peer.fit_variants(X, Y, variants)), strict=True):
        alone = clone(peer).set_params(**settings).fit(X, Y)
        assert np.array_equal(shared.decision_function(NEW), alone.decision_function(NEW))


@pytest.mark.parametrize("name", ["separate trees", "boomer sets"])
def test_slow_variants_refuse_many_labels(name):
    with pytest.raises(NotApplicableError, match="100 labels"):
        PEERS[name]().fit(X, np.tile(Y, 26))


@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("values", [(0, 1), (1, 0), (3, 2)])
def test_boomer_keeps_a_rare_flag_beside_a_column_that_needs_bins(storage, values):
    flag, noise = np.arange(600) % 33 == 0, np.random.default_rng(0).normal(size=600)
    table = storage(np.column_stack([np.where(flag, values[1], values[0]), noise]))
    labels = np.column_stack([flag, noise > 0])
    predicted = boomer_peer().fit(table, labels).predict(table)
    assert np.array_equal(predicted[:, 0], flag)
    assert (predicted[:, 1] != labels[:, 1]).mean() < 1 / 32


@pytest.mark.parametrize("storage", [np.array, sparse.csr_array])
@pytest.mark.parametrize("n_varying", [1, 6])
def test_boomer_is_not_stopped_by_constant_columns(storage, n_varying):
    flags = np.random.default_rng(0).random((200, n_varying)) < 0.3
    table = storage(np.hstack([np.zeros((200, 300)), flags, np.ones((200, 30))]))
    model = boomer_peer().fit(table, flags)
    assert np.array_equal(model.predict(table), flags)
    plain = boomer_peer().fit(storage(1.0 * flags), flags)
    assert np.array_equal(model.decision_function(table), plain.decision_function(1.0 * flags))


def test_boomer_on_constant_columns_alone_predicts_the_commoner_value():
    labels = np.column_stack([np.arange(50) < 40, np.arange(50) < 10])
    assert boomer_peer().fit(np.ones((50, 3)), labels).predict([[0, 1, 2]]).tolist() == [[1, 0]]


def test_boomer_bins_the_rare_values_of_a_mostly_constant_column():
    column = np.append(np.full(1900, 5.0), np.linspace(4, 6, 100))[:, None]
    labels = np.hstack([column < 5, column > 5.5])
    model = boomer_peer().fit(column, labels)
    assert len(np.unique(model._binned(column))) <= 32
    assert (model.predict(column) != labels).sum() < 10


@pytest.mark.parametrize("name", [name for name in PEERS if name != "separate trees"])
def test_has_a_valid_default_search_and_an_example_that_runs(name):
    peer = PEERS[name]()
    for path in peer.default_search(X, Y):
        for settings in path:
            clone(peer).set_params(**settings).check_settings()
    example = doctest.DocTestParser().get_doctest(peer.__doc__, {}, name, None, None)
    assert doctest.DocTestRunner().run(example) == (0, 3)


def test_the_ensemble_is_the_mean_of_its_members_and_decodes_for_each_loss():
    model = Ensemble(n_estimators=30, random_state=0).fit(X, Y)
    of_others = model.forest_.decision_function(NEW) + 0.5 + model.linear_.predict_proba(NEW)
    of_svm = 3 * model.predict_proba(NEW) - of_others
    for chances, margins in zip(of_svm.T, model.svm_.decision_function(NEW).T, strict=True):
        slope, shift = np.polyfit(margins, logit(chances), 1)
        assert chances == pytest.approx(expit(slope * margins + shift), abs=1e-6)
    assert of_svm.mean() == pytest.approx(ALL_Y[200:].mean(), abs=0.04)
    for loss, name in (("f1", "example_f1"), ("macro_f1", "macro_f1")):
        own, plain = model.predict_for(NEW, loss), model.predict(NEW)
        assert measure(name, ALL_Y[200:], own) > measure(name, ALL_Y[200:], plain)


def test_the_ensemble_predicts_no_empty_set_if_no_row_has_one():
    labels = np.eye(8, dtype=int)[np.random.default_rng(0).integers(8, size=len(X))]
    model = Ensemble(n_estimators=10, random_state=0).fit(X, labels)
    assert model.predict_for(NEW, "subset").any(axis=1).all()


def test_the_ensemble_keeps_a_budget_by_itself_on_all_rows():
    model = Tuned(Ensemble(), grid="default", budget=1e-3, random_state=0).fit(X, Y)
    assert model.choices_["hamming_loss"] == {"settings": {}, "validation": None, "cut_short": True}
    assert (model.predict(NEW) != ALL_Y[200:]).mean() < ALL_Y[200:].mean()


@pytest.mark.parametrize("name", ["ensemble", "lightgbm stopping"])
def test_a_peer_that_holds_rows_out_is_not_misled_by_their_group(name):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    # The rows of a group are alike, but no copies that could be found.
    rows = X[groups] + random.normal(0, 0.01, (300, X.shape[1]))
    noise = random.integers(2, size=(60, 3))[groups]
    apart, together = (
        PEERS[name]().fit(rows, noise, groups=given).decision_function(NEW)
        for given in (None, groups)
    )
    assert together.std() < 0.8 * apart.std()
