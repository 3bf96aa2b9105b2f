"""Clustered sentence vectors, as published by Zechner et al. (2009), section 3."""
