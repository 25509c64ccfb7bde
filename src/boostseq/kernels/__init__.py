"""Compilation, vectors and threads for the compiled loops."""
