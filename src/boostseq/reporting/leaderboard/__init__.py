"""The arena's standings: their figures, their tables and their page."""
