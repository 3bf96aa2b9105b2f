"""Documents of several files: includes, root documents and their bibliographies."""
