"""The shipped folds and measures of tuned baselines, and a newcomer's place among them."""
