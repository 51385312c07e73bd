"""Errors, escaping, digests and the cache. Nothing here knows about classifiers."""
