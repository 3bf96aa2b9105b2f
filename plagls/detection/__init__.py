"""Detectors, which find the passages of a document that are not original, and their sources."""
