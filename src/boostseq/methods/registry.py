"""Every method by its name. A method's module is imported only when the method is used."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from boostseq.errors import InputError, unknown_name


class Method(NamedTuple):
    """Where a method's class lives, as `family.file.Class`, and what it is.

    `in_talk` is false for our additions. `same_as` names a method that gives the same model, so
    that ranks and tests count the two once. `library` is a package that only an extra installs.
    """

    path: str
    summary: str
    in_talk: bool = True
    same_as: str | None = None
    library: str | None = None

    @property
    def family(self) -> str:
        return self.path.partition(".")[0]

    @property
    def module(self) -> str:
        package = "boostseq" if self.family == "peers" else "boostseq.methods"
        return f"{package}.{self.path.rpartition('.')[0]}"

    @property
    def is_installed(self) -> bool:
        return self.library is None or find_spec(self.library) is not None

    @property
    def class_name(self) -> str:
        return self.path.rpartition(".")[2]


METHODS = {
    "adaboost_seq": Method("boosting.adaboost_seq.AdaBoostSeq", "Sequential label boosting"),
    "adaboost_mh": Method("boosting.adaboost_mh.AdaBoostMH", "Boosting for Hamming loss"),
    "adaboost_mr": Method("boosting.adaboost_mr.AdaBoostMR", "Boosting for ranking loss"),
    "gradient_boost": Method(
        "boosting.gradient.gradient_boost.GradientBoost",
        "Gradient boosting of multi-label trees",
        in_talk=False,
    ),
    "copy": Method("transformation.copy.Copy", "One row per label"),
    "copy_weight": Method("transformation.copy_weight.CopyWeight", "Weighted row per label"),
    "select_max": Method("transformation.select_max.SelectMax", "Most frequent label"),
    "select_min": Method("transformation.select_min.SelectMin", "Least frequent label"),
    "select_random": Method("transformation.select_random.SelectRandom", "A random label"),
    "ignore": Method("transformation.ignore.Ignore", "Single-label rows only"),
    "lp": Method("transformation.lp.LabelPowerset", "One class per label set"),
    "ppt": Method("transformation.ppt.PrunedPowerset", "Powerset without rare sets"),
    "rakel": Method("transformation.rakel.RAkEL", "Powersets of random label subsets"),
    "br": Method("transformation.br.BinaryRelevance", "One classifier per label"),
    "cc": Method("transformation.cc.ClassifierChain", "Classifier chain"),
    "ecc": Method("transformation.ecc.EnsembleOfChains", "Vote of random chains", in_talk=False),
    "linear_svm": Method(
        "transformation.linear_svm.LinearSVM", "One linear SVM per label", in_talk=False
    ),
    "rpc": Method("transformation.rpc.PairwiseRanking", "One classifier per label pair"),
    "clr": Method(
        "transformation.clr.CalibratedLabelRanking", "Pairs with a virtual label", in_talk=False
    ),
    "mlpp": Method("transformation.mlpp.MLPP", "Pairwise perceptrons"),
    "ml_c45": Method("adaptation.ml_c45.MLC45", "Multi-label C4.5 tree"),
    "crf": Method("adaptation.crf.CRF", "Random field of independent labels", same_as="br"),
    "cml": Method("adaptation.cml.CML", "Random field with label pairs"),
    "cmlf": Method("adaptation.cmlf.CMLF", "Random field with pairs by feature"),
    "bp_mll": Method("adaptation.bp_mll.BPMLL", "Neural network with a ranking error"),
    "mmp": Method("adaptation.mmp.MMP", "Ranking perceptrons"),
    "ml_knn": Method("adaptation.ml_knn.MLkNN", "Bayesian nearest neighbours"),
    "homer": Method("transformation.homer.HOMER", "Tree of label groups", in_talk=False),
    "pcc": Method("transformation.pcc.ProbabilisticChain", "Chain with beam search", in_talk=False),
    "stacked_br": Method(
        "transformation.stacked_br.StackedRelevance", "Binary relevance twice", in_talk=False
    ),
    "lift": Method("transformation.lift.LIFT", "Label-specific features", in_talk=False),
    "rf_pct": Method("adaptation.rf_pct.ClusteringForest", "Random forest", in_talk=False),
    "iblr": Method("adaptation.iblr.IBLR", "Regression on neighbours' labels", in_talk=False),
    "mlp": Method("adaptation.mlp.MLP", "Neural network with log loss", in_talk=False),
    "joint": Method("joint.joint.Joint", "Best label set for a named loss", in_talk=False),
    "ensemble": Method("peers.ensemble.Ensemble", "Mean of forest, SVM and br", in_talk=False),
    "trees_per_label": Method(
        "peers.extra_trees.ExtraTreesPerLabel", "Extra trees, read per label", in_talk=False
    ),
    "trees_label_set": Method(
        "peers.extra_trees.ExtraTreesLabelSet", "Extra trees, read by label set", in_talk=False
    ),
    "svm_br": Method("peers.svm.SVMPerLabel", "One RBF SVM per label", in_talk=False),
    "svm_lp": Method("peers.svm.SVMPowerset", "RBF SVM over label sets", in_talk=False),
    "kernel_ridge": Method(
        "peers.kernel_ridge.KernelRidgePerLabel", "RBF kernel ridge regression", in_talk=False
    ),
    "stack": Method("peers.stack.Stack", "Stack of ridge, forest and linear models", in_talk=False),
    "catboost": Method(
        "peers.catboost_multi_label.CatBoostMultiLabel",
        "CatBoost for all labels",
        in_talk=False,
        library="catboost",
    ),
    "lightgbm": Method(
        "peers.lightgbm_per_label.LightGBMPerLabel",
        "LightGBM per label",
        in_talk=False,
        library="lightgbm",
    ),
    "boomer": Method("peers.boomer.Boomer", "Boosted rules", in_talk=False, library="mlrl"),
}


def available_methods() -> list[str]:
    """Return the names that `make_method` and study files accept, as far as they are installed."""
    return [name for name, method in METHODS.items() if method.is_installed]


def method_class(name: str) -> Any:
    """Import and return the class of the method `name`."""
    if name not in METHODS:
        raise InputError(unknown_name("method", name, METHODS))
    return getattr(import_module(METHODS[name].module), METHODS[name].class_name)


def make_method(name: str, /, **settings: Any) -> Any:
    """Return an unfitted estimator, as in `make_method("adaboost_seq", xi=0.5)`."""
    model = method_class(name)()
    known = model.get_params(deep=False)
    for setting in settings:
        if setting.partition("__")[0] not in known:
            raise InputError(unknown_name(f"{name} setting", setting, known))
    return model.set_params(**settings)
