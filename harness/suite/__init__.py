"""Reads a suite and validates it against the plugins and the data, before any model runs."""
