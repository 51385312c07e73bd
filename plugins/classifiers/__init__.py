"""Classifier plugins: a module per model family."""
