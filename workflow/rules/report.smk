REPORTING = {
    "code": reporting_hash(),
    # Functions, since Snakemake's linter takes a plain folder name for a hard-coded prefix.
    "results": lambda wildcards: RESULTS,
    "figures": lambda wildcards: FIGURES,
}
DECLARED = declared_figures(JOBS.aggregation.study, JOBS.aggregation.measures)


ruleorder: figures > figure


rule tables:
    """Write mean, deviation and rank of every measure as CSV, Markdown and LaTeX."""
    input:
        rules.aggregate.output,
    output:
        f"{RESULTS}/summary.csv",
        directory(f"{RESULTS}/tables"),
    log:
        f"{LOGS}/tables.log",
    params:
        **REPORTING,
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.reporting tables {params.results:q} {params.figures:q} > {log:q} 2>&1"


rule figures:
    """Draw the figures. Those that depend on the results come with the declared ones."""
    input:
        rules.aggregate.output,
    output:
        [f"{FIGURES}/{name}.{kind}" for name in DECLARED for kind in ("png", "pdf")],
    log:
        f"{LOGS}/figures.log",
    params:
        **REPORTING,
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.reporting figures {params.results:q} {params.figures:q} > {log:q} 2>&1"


rule figure:
    """Draw one figure that is not declared, such as that of a sweep, when it is asked for."""
    input:
        rules.aggregate.output,
    output:
        multiext(f"{FIGURES}/{{figure,[^/]+}}", ".png", ".pdf"),
    log:
        f"{LOGS}/figure/{{figure}}.log",
    params:
        **REPORTING,
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.reporting figures {params.results:q} {params.figures:q}"
        " --only={wildcards.figure:q} > {log:q} 2>&1"


rule report:
    """Write the study's one self-contained page."""
    input:
        rules.aggregate.output,
        rules.figures.output,
    output:
        f"{RESULTS}/report.html",
    log:
        f"{LOGS}/report.log",
    params:
        **REPORTING,
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "python3 -P -m boostseq.reporting report {params.results:q} {params.figures:q} > {log:q} 2>&1"
