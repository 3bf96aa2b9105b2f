"""Checks one document against a snapshot, incrementally."""
