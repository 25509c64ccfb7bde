import resource
import tracemalloc

import numpy as np
import pytest
from scipy import sparse

from boostseq import LinearSVM, Thresholded, Tuned, make_method
from boostseq.errors import InputError, MemoryLimitError
from boostseq.methods.shared import memory
from boostseq.peers.extra_trees import ExtraTreesPerLabel

MEGABYTE = 2**20


def test_a_refusal_gives_the_need_the_limit_and_a_way_out(monkeypatch):
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", "2")
    memory.require_memory(2 * MEGABYTE, "A table", "br")
    with pytest.raises(MemoryLimitError, match=r"A table .* 3 MB.* is 2 MB. Use br, .*_LIMIT_MB"):
        memory.require_memory(3 * MEGABYTE, "A table", "br")


@pytest.mark.parametrize("text", ["4GB", "0", "-1", "nan"])
def test_a_wrong_limit_is_named(monkeypatch, text):
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", text)
    with pytest.raises(InputError, match="BOOSTSEQ_MEMORY_LIMIT_MB"):
        memory.memory_limit()


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")],
)
def test_the_default_follows_the_tightest_limit(monkeypatch, tmp_path, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"{400 * MEGABYTE}\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text(line + "\n")
    monkeypatch.delenv("BOOSTSEQ_MEMORY_LIMIT_MB", raising=False)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUP_ROOT", tmp_path)
    assert memory.memory_limit() == 300 * MEGABYTE
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (200 * MEGABYTE, -1))
    assert memory.memory_limit() == 150 * MEGABYTE


@pytest.mark.parametrize("name", ["lp", "rakel", "rpc", "clr", "ecc", "cmlf", "mlpp", "bp_mll"])
def test_a_large_model_is_refused_before_it_is_allocated(monkeypatch, name):
    X = sparse.random_array((300, 5000), density=0.002, format="csr", rng=0)
    Y = np.random.default_rng(0).random((300, 50)) < 0.2
    model = make_method(name)
    if "C" in model.get_params():
        model.set_params(C=1)
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", "35")
    tracemalloc.start()
    try:
        with pytest.raises(MemoryLimitError, match=r"Use .*(br|mmp)"):
            model.fit(X, Y)
        assert tracemalloc.get_traced_memory()[1] < 20 * MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", [10, 35])
def test_choosing_the_penalty_keeps_to_the_limit(monkeypatch, limit):
    X = sparse.random_array((300, 5000), density=0.002, format="csr", rng=0)
    Y = np.random.default_rng(0).random((300, 50)) < 0.2
    make_method("br").fit(X, Y)  # Loads the kernels.
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", str(limit))
    tracemalloc.start()
    try:
        with pytest.raises(MemoryLimitError):
            make_method("lp").fit(X, Y)
        assert tracemalloc.get_traced_memory()[1] < limit * MEGABYTE
    finally:
        tracemalloc.stop()


def test_what_a_fit_already_holds_counts_towards_the_limit(monkeypatch):
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", "100")
    with memory.whole_fit():
        memory.require_memory(60 * MEGABYTE, "A model", "another")
        held = np.ones(70 * MEGABYTE, np.uint8)
        with (
            memory.whole_fit(),
            pytest.raises(MemoryLimitError, match=r"60 MB beside the \d+ MB in use"),
        ):
            memory.require_memory(60 * MEGABYTE, "A model", "another")
    memory.require_memory(held.size, "A model", "another")


def test_a_search_counts_its_folds_and_scores(monkeypatch):
    random = np.random.default_rng(0)
    X, Y = random.random((2000, 3)), random.random((2000, 400)) < 0.1
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", "40")
    LinearSVM(C=0.01).fit(X, Y)
    with pytest.raises(MemoryLimitError, match="Validating 400 labels"):
        Thresholded(LinearSVM(C=0.01)).fit(X, Y)


class Hungry(ExtraTreesPerLabel):
    def _fit(self, X, Y):
        memory.require_memory(self.n_estimators * MEGABYTE, "A forest", "fewer trees")
        super()._fit(X, Y)


def test_a_search_warns_of_a_setting_that_it_had_no_memory_for(monkeypatch):
    X = np.random.default_rng(0).random((60, 3))
    monkeypatch.setenv("BOOSTSEQ_MEMORY_LIMIT_MB", "900")
    with pytest.warns(UserWarning, match="left out settings for memory. A forest .* 1,000 MB"):
        tuned = Tuned(Hungry(), grid={"n_estimators": [1000, 1]}).fit(X, X > 0.5)
    assert tuned.estimator_.n_estimators == 1
