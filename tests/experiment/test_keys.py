"""What the keys of stored predictions depend on, and what they must not."""

import shutil
import subprocess
import sys

import pytest

from boostseq.experiment import keys
from boostseq.fingerprint import SOURCE_ROOT, source_files
from boostseq.methods.registry import METHODS


def test_fitting_and_catalogue_data_hash_little_else():
    modules = source_files(
        "boostseq.experiment.fitting", "boostseq.data.benchmark_sets", "boostseq.data.folds"
    )
    outside_data = {module for module in modules if not module.startswith("boostseq.data.")}
    shared = {"boostseq.arrays", "boostseq.errors", "boostseq.files"}
    assert outside_data == {"boostseq.experiment.fitting", *shared}
    assert "boostseq.data.delimited_files" not in modules


@pytest.mark.parametrize("name", sorted(METHODS.keys() - {"joint"}))
def test_a_method_hashes_neither_the_registry_nor_the_measures(name):
    modules = source_files(METHODS[name].module)
    assert not modules.keys() & {"boostseq.methods.registry", "boostseq.evaluation.measures"}


@pytest.mark.parametrize(
    "source",
    [
        "import boostseq\nBase = boostseq.MLkNN",
        "from boostseq import make_method\nmodel = make_method('ml_knn')",
        "from boostseq.methods.adaptation import ml_knn",
    ],
)
def test_a_users_file_depends_on_the_boostseq_method_that_it_names(source):
    assert keys.boostseq_modules_named(source) == {METHODS["ml_knn"].module}


def test_evaluation_imports_no_library_but_numpy():
    script = "import sys, boostseq.experiment.jobs.evaluate; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "pandas", "sklearn", "numba", "pydantic"} & set(loaded)


def test_an_installed_copy_hashes_as_the_checkout_does(tmp_path):
    packages = tmp_path / "site-packages"
    shutil.copytree(SOURCE_ROOT / "boostseq", packages / "boostseq")
    # An installed boostseq shares its folder with the libraries that it imports.
    (packages / "numba.py").write_text("version = 1")
    module = METHODS["adaboost_seq"].module
    program = f"from boostseq.fingerprint import source_hash; print(source_hash({module!r}))"
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=packages, text=True)
    assert printed.strip() == keys.module_hash(module)
