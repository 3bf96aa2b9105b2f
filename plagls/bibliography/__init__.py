"""Personal names, BibTeX and CSL catalogs, and citation formatting."""
