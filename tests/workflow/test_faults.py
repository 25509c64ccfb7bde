"""Each fault in docs/studies.md: nothing finished is lost, and the next run completes."""

import json
import os
import re
import signal
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from workflow_project import Project

pytestmark = pytest.mark.slow


def assert_recovers(project, baseline):
    kept = project.fold_files()
    project.run()
    assert kept.items() <= project.fold_files().items()
    assert project.predictions() == baseline.predictions()


def test_kill_in_mid_training(untrained, baseline):
    before = untrained.fold_files()
    process = subprocess.Popen(
        untrained.command(),
        cwd=untrained.folder,
        env=untrained.environment(FAULT="hang"),
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        deadline = time.monotonic() + 120
        while not (untrained.folder / "hanging").exists():
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)
        assert "another run is writing the same files" in untrained.run(fails=True)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    assert len(untrained.fold_files()) == len(before) + 1
    assert list(untrained.folder.glob(".snakemake/locks/*"))
    assert_recovers(untrained, baseline)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", r"RuntimeError: the method broke \(.*nearest.py, line 9\)"),
        ("full disk", r"Cannot write results/_store/predictions/\w+/1.npz: File too large"),
    ],
)
def test_a_failed_run_ends_with_the_method_data_set_fold_and_cause(
    untrained, baseline, fault, cause
):
    before = untrained.fold_files()
    output = untrained.run(fails=True, FAULT=fault)
    assert "Traceback" not in output
    log = re.search(r"results/small/logs/train/near\.\S+\.log", output)[0]
    for text in (output, (untrained.folder / log).read_text()):
        assert re.search(f"near on one failed in fold 1: {cause}", text)
    assert len(untrained.fold_files()) == len(before) + 1
    assert not list(untrained.folder.rglob(".partial*"))
    if fault == "raise":
        assert_recovers(untrained, baseline)


@pytest.mark.parametrize(("fault", "cause"), [("crash", "by SIGKILL"), ("exit", "sys.exit(0)")])
def test_keep_going_makes_a_failure_a_gap_that_is_tried_again(untrained, baseline, fault, cause):
    output = untrained.run("--keep-going", fails=True, FAULT=fault)
    assert "Error: near on two failed in fold 1" in output
    gaps = untrained.table("gaps")
    assert [(gap["method"], gap["status"]) for gap in gaps] == [("near", "failed")] * 2
    assert cause in gaps[0]["reason"]
    assert len({row["method"] for row in untrained.table("metrics")}) == 2
    if fault == "crash":
        assert_recovers(untrained, baseline)
        assert untrained.table("gaps") == []


GREEDY = """
from boostseq.methods.shared.memory import require_memory
from guess import Guess

class Greedy(Guess):
    def fit(self, X, Y):
        require_memory(50 * 2**20, "This model", "another")
        super().fit(X, Y)
"""


def test_the_memory_limit_gives_a_gap_until_it_is_raised(finished):
    (finished.folder / "greedy.py").write_text(GREEDY)
    finished.write_study(methods=["greedy.Greedy", "near"], memory_limit=10)
    finished.run()
    gap = finished.table("gaps")[0]
    assert gap["status"] == "out_of_memory"
    assert "the memory limit is 10 MB" in gap["reason"]
    assert "train" not in finished.planned()
    finished.write_study(methods=["greedy.Greedy", "near"], memory_limit=100)
    finished.run()
    assert finished.table("gaps") == []


# As on a cluster, the second attempt has room for twice as much.
SIZED = """
import sys
import numpy as np
from sklearn.base import BaseEstimator
from boostseq.methods.shared.memory import require_memory

class Sized(BaseEstimator):
    def __init__(self, megabytes=1):
        self.megabytes = megabytes

    def fit(self, X, Y):
        attempt = int(sys.argv[-1])
        require_memory(self.megabytes * 2**20 / attempt, "This model", "another")
        return self

    def predict(self, X):
        right = np.asarray(X)[:, :3] > 0
        return right if self.megabytes > 1 else ~right
"""


@pytest.mark.parametrize(("retries", "finds_the_large_setting"), [("0", False), ("1", True)])
def test_a_search_that_lacked_memory_is_retried_with_more(
    finished, retries, finds_the_large_setting
):
    (finished.folder / "sized.py").write_text(SIZED)
    settings = {"sized.Sized": {"tune": {"grid": {"megabytes": [1, 1500]}}}}
    finished.write_study(methods=["sized.Sized"], settings=settings)
    finished.run("--retries", retries, BOOSTSEQ_MEMORY_LIMIT_MB="1000")
    rows = [row for row in finished.table("metrics") if row["metric"] == "hamming_loss"]
    losses = {float(row["value"]) for row in rows}
    assert losses == {0 if finds_the_large_setting else 1}


def test_truncated_files_are_made_again(finished, baseline):
    before = finished.fold_files()
    fold = finished.folder_of("two", "guess.Guess") / "1.npz"
    evaluation = finished.folder / "results/small/evaluated/near.npz"
    description = min(finished.folder.glob("data/prepared/*.json"))
    prepared = sorted(finished.folder.glob("data/prepared/*.npz"))[-1]
    splits = finished.folder.glob("data/folds/*")
    for path in (finished.folder / fold, evaluation, description, prepared, *splits):
        os.truncate(path, path.stat().st_size // 2)
    files, planned = finished.contents(), finished.planned()
    assert finished.contents() == files
    assert (planned["prepare"], planned["split"], planned["train"]) == (2, 2, 1)
    finished.run()
    assert dict(finished.fold_files().items() - before.items()).keys() == {fold}
    assert finished.predictions() == baseline.predictions()


def test_an_unknown_format_version_is_refused_by_name_and_kept(finished):
    fold = finished.folder_of("one", "near") / "2.npz"
    record = json.dumps({"format_version": 99}).encode()
    np.savez(finished.folder / fold, record=np.frombuffer(record, np.uint8))
    before = finished.fold_files()
    output = finished.run(fails=True)
    assert f"{fold}: unknown format version 99" in output
    assert "Traceback" not in output
    assert finished.fold_files() == before


EDITOR = """
import os
from nearest import Nearest

class Editor(Nearest):
    def fit(self, X, Y):
        super().fit(X, Y)
        with open(os.environ["EDITED"], "a") as file:
            file.write("\\nAN_EDIT = 1\\n")
"""


@pytest.mark.parametrize("edited", ["nearest.py", "lexicon.csv"])
def test_a_file_edited_during_a_run_is_not_stored_under_its_old_key(finished, edited):
    (finished.folder / "editor.py").write_text(EDITOR)
    (finished.folder / "lexicon.csv").write_text("word\n")
    settings = {"mine": {"class": "editor.Editor", "inputs": ["lexicon.csv"]}}
    finished.write_study(methods=["mine"], settings=settings)
    before = finished.fold_files()
    assert re.search("changed .* run", finished.run(fails=True, EDITED=edited))
    assert finished.fold_files() == before


@pytest.mark.parametrize("fault", ["spin", "hang"])
def test_a_time_limit_stops_compiled_or_blocked_code_until_raised(untrained, baseline, fault):
    before = untrained.fold_files()
    untrained.write_study(time_limit=0.3)
    untrained.run(FAULT=fault)
    # Each data set's second fit passes the limit, and its third is not tried.
    assert len(untrained.fold_files()) == len(before) + 2
    gaps = [(gap["dataset"], gap["method"], gap["status"]) for gap in untrained.table("gaps")]
    assert gaps == [("one", "near", "timed_out"), ("two", "near", "timed_out")]
    methods = {row["method"] for row in untrained.table("metrics")}
    assert methods == {"contrary.Contrary", "guess.Guess"}

    if fault == "hang":
        return

    untrained.write_study(time_limit=0.2)
    assert "train" not in untrained.planned()
    untrained.write_study(time_limit=60)
    assert_recovers(untrained, baseline)
    assert untrained.table("gaps") == []


@pytest.fixture
def server():
    """A mirror on which each file of emotions fails in its own way, until `folder` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.lstrip("/")
            if server.folder:
                status, body = 200, (server.folder / name).read_bytes()
            else:
                statuses = {"emotions-train.arff": 404, "emotions-test.arff": 403}
                status, body = statuses.get(name, 200), b"x" * 1000
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_failed_downloads(server, tmp_path):
    project = Project(tmp_path).create(datasets=["emotions"], methods=["near"])
    url = f"http://127.0.0.1:{server.server_port}"
    variables = {"BOOSTSEQ_DATA_MIRROR": url, "no_proxy": "127.0.0.1"}
    output = project.run("--keep-going", fails=True, **variables)
    for name, cause in {
        "emotions-train.arff": "404",
        "emotions-test.arff": "403",
        "emotions.xml": "SHA256",
    }.items():
        log = f"results/small/logs/fetch/{name}.log"
        assert log in output
        message = (tmp_path / log).read_text()
        assert all(part in message for part in (f"{url}/{name}", cause, "BOOSTSEQ_DATA_MIRROR"))
    assert not list(tmp_path.glob("data/raw/*"))

    mirror = os.environ.get("BOOSTSEQ_DATA_MIRROR")
    if not mirror or not Path(mirror).is_dir():
        pytest.skip("the run after the failure needs a folder in BOOSTSEQ_DATA_MIRROR")
    server.folder = Path(mirror)
    project.run(**variables)
    assert sum(int(fold["n_test"]) for fold in project.table("folds")) == 593
