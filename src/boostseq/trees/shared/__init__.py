"""Stumps that all labels share, for AdaBoost.MH and AdaBoost.MR."""
