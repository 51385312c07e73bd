"""Scores named slices, and searches for slices on which a classifier is weak."""
