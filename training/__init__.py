"""Commands that generate the package's data files. Run them with `uv run --group training`."""
