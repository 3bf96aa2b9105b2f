"""Detects translated and heavily paraphrased passages with sentence embeddings."""
