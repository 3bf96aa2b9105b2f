"""Intrinsic detection: style shifts within one document, found without references."""
