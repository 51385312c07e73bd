"""Writes finished results: tables, provenance, the reporters' files and the output folder."""
