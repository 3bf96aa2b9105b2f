"""Commands that measure the figures in docs/. Each takes --data, the unpacked corpora."""
