rule train:
    """Fit a batch of the folds that are not stored yet. The wildcard names its methods and data."""
    input:
        lambda w: JOBS.training_inputs(w.batch),
    # Snakemake deletes a failed job's outputs, so the folds themselves must not be among them.
    output:
        f"{JOBS.run.path}/trained/{{batch}}",
    log:
        f"{LOGS}/train/{{batch}}.log",
    # The longest jobs go first, so that none of them ends the run alone.
    priority: lambda w: JOBS.training[w.batch].seconds
    resources:
        mem_mb=lambda w, attempt: training_memory_mb(JOBS.training[w.batch], attempt),
        runtime=lambda w, attempt: training_minutes(JOBS.training[w.batch], attempt),
        attempt=lambda w, attempt: attempt,
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.experiment train {wildcards.batch:q} {resources.attempt}"
        " > {log:q} 2>&1"
