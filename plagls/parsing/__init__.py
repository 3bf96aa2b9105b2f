"""Converts file content to masked text, in which prose keeps its offsets."""
