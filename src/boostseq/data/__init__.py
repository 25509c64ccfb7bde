"""Data sets and folds. `loading` leads from `catalogue` through `formats` to `columns`."""
