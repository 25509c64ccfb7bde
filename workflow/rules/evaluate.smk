rule evaluate:
    """Compute the study's measures from one method's stored predictions."""
    input:
        lambda w: JOBS.evaluation_inputs(w.method),
    output:
        f"{RESULTS}/evaluated/{{method}}.npz",
    log:
        f"{LOGS}/evaluate/{{method}}.log",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.experiment evaluate {wildcards.method:q} > {log:q} 2>&1"


rule aggregate:
    """Write the study's CSV files and its provenance."""
    input:
        lambda w: JOBS.aggregation_inputs(),
    output:
        [f"{RESULTS}/{table}.csv" for table in layout.TABLES],
        f"{RESULTS}/provenance.json",
    log:
        f"{LOGS}/aggregate.log",
    params:
        study=JOBS.study_key,
        code=source_hash("boostseq.experiment.jobs.aggregate"),
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.experiment aggregate study > {log:q} 2>&1"
