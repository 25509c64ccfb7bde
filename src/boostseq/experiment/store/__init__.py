"""What studies keep: predictions, their evaluations and provenance."""

from boostseq.experiment.store.predictions import Limits, fold_path, read_result

__all__ = ["Limits", "fold_path", "read_result"]
