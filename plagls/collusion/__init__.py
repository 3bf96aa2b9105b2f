"""Collusion detection: compares the submissions of a class with each other."""
