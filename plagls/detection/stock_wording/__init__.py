"""Wording that independent writers share, and that is therefore no evidence of copying."""
