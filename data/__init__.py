"""Corpus manifests, and the data that ships with the package."""
