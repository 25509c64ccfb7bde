"""The study file: its keys, and the variants and conditions that they stand for."""

from boostseq.experiment.study.schema import DatasetEntry, MethodEntry, Study, read_study

__all__ = ["DatasetEntry", "MethodEntry", "Study", "read_study"]
