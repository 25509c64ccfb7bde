"""The multi-label C4.5 tree."""
