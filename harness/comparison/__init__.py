"""Compares two stored runs row by row, for `harness compare`."""
