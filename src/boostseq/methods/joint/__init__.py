"""`joint`, boostseq's own method, and the models that it combines."""
