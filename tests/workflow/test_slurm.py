"""Run with `pytest -m slurm`, as root, after installing what with_slurm.sh names."""

import re
import shutil
from pathlib import Path

import pytest
from workflow_project import Project, job_counts

WITH_SLURM = Path(__file__).with_name("with_slurm.sh")
# The test node has no accounting database, and so no `sacct`.
POLLING = ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=2"]


@pytest.mark.slurm
def test_the_demo_on_slurm_gives_the_predictions_of_a_local_run(tmp_path):
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    for project in (local, cluster):
        shutil.copy(project.root / "workflow/studies/demo.yaml", project.folder / "study.yaml")
    # Inside the script too: with no slurm.conf, the installed plugin would look for one by DNS.
    local.run(wrapper=[WITH_SLURM])

    list_jobs = '"$@" && squeue --noheader --states all --format "job %T %m %l"'
    output = cluster.snakemake(
        "--profile",
        cluster.root / "workflow/profiles/slurm",
        *POLLING,
        wrapper=[WITH_SLURM, "bash", "-c", list_jobs, "bash"],
    )

    planned = job_counts((cluster.folder / "results/demo/logs/snakemake.log").read_text())
    submitted = re.findall(r"^job (\w+) (\S+) (\S+)$", output, re.M)
    assert planned["train"] == 3
    assert [state for state, _, _ in submitted] == ["COMPLETED"] * (3 + planned["prepare"])
    # The demo is too small for its estimates to differ, but each is above the profile's default.
    assert all(int(memory.removesuffix("M")) > 1000 for _, memory, _ in submitted)
    assert len(cluster.fold_files()) == 8 * 5
    assert cluster.predictions() == local.predictions()
    assert (cluster.folder / "results/demo/report.html").is_file()
