"""Algorithms and file formats, as functions from values to values."""
