"""Seeded simulations of the statistics: coverage, false positives and power."""
