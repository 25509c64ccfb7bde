# Training jobs rank by their estimated seconds, and all of them wait for these rules.
FIRST = 10**9


rule fetch:
    """Download one file of the catalogue, or copy it from BOOSTSEQ_DATA_MIRROR."""
    output:
        layout.RAW,
    log:
        f"{LOGS}/fetch/{{file}}.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.experiment fetch {wildcards.file:q} > {log:q} 2>&1"


rule prepare:
    """Read a data set once. The wildcard ends in a hash of its content and of its reader."""
    input:
        lambda w: [ancient(path) for path in SPECS.prepare[w.data].raw_files],
        lambda w: JOBS.if_damaged(layout.PREPARED.format(**w), layout.DESCRIPTION.format(**w)),
    output:
        arrays=layout.PREPARED,
        description=layout.DESCRIPTION,
    log:
        f"{LOGS}/prepare/{{data}}.log",
    priority: FIRST
    params:
        code=source_hash("boostseq.experiment.jobs.prepare"),
    resources:
        mem_mb=lambda w, attempt: SPECS.prepare[w.data].memory_mb * 2 ** (attempt - 1),
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.experiment prepare {wildcards.data:q} > {log:q} 2>&1"


rule split:
    """Make the folds that all methods share."""
    input:
        lambda w: SPECS.split[w.split].files.prepared,
        lambda w: JOBS.if_damaged(layout.FOLDS.format(**w)),
    output:
        layout.FOLDS,
    log:
        f"{LOGS}/split/{{split}}.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.experiment split {wildcards.split:q} > {log:q} 2>&1"
