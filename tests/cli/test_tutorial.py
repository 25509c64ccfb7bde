import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd

from boostseq.cli.arguments import QUICK_METHODS

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


def test_the_tutorials_commands_lead_from_a_csv_to_predictions(tmp_path):
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    outputs = []
    for block in re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        done = subprocess.run(
            ["bash", "-ec", block],
            cwd=tmp_path,
            env=os.environ | {"PATH": search_path},
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        outputs.append(done)
    _, _, compared, rerun, *_ = outputs

    assert re.search(r"Folds done: (\d+)/\1 ", compared.stderr)
    ranked = [line.split() for line in compared.stdout.splitlines()[3:10]]
    assert "joint" in QUICK_METHODS
    assert sorted(row[0] for row in ranked) == sorted(QUICK_METHODS)
    metrics = pd.read_csv(tmp_path / "results/articles/metrics.csv")
    losses = metrics[metrics["metric"] == "hamming_loss"].groupby("method")["value"].mean()
    assert all(row[1] == f"{losses[row[0]]:.4f}" for row in ranked)
    assert "figures/articles/" in compared.stdout
    assert (tmp_path / "figures/articles/label_frequency.png").exists()

    assert "Training 5 folds of 1 method" in rerun.stderr
    assert "deeper" in rerun.stdout
    topics, rankings = (pd.read_csv(tmp_path / name) for name in ("topics.csv", "rankings.csv"))
    assert list(topics["article"]) == list(rankings["article"]) == [f"A20{i}" for i in range(5)]
    assert set(";".join(topics["topics"]).split(";")) <= set(rankings.iloc[0, 1:])
