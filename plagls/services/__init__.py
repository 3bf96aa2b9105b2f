"""The application layer: everything that the CLI, the LSP server and the Python API call."""
