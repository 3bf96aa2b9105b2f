"""Formats that are edited as text. Their parsers mask markup in place, preserving offsets."""
