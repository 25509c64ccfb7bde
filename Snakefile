# fetch -> prepare -> split -> train -> evaluate -> aggregate -> report (tables, figures, page)
#
#   snakemake -j8                          runs config.yaml
#   snakemake -j8 --configfile STUDY.yaml  runs that study, and takes nothing from config.yaml
#
# docs/studies.md describes study files and reruns, docs/cluster.md the SLURM profile.


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.aggregate.output,
        rules.report.output,
