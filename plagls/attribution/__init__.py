"""Detects quotations, citations and reference lists, and classifies the attribution of a match."""
