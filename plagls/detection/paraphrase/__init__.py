"""Finds passages that follow a source in other words. docs/paraphrase.md describes the method."""
