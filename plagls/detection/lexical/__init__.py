"""The default detector, `method = "pairs"`, which works by seed and extend.

Skip-bigram and winnowed fingerprints give seeds. Seeds are clustered into candidate regions, and
a token classifier labels the borrowed tokens of each region.
"""
