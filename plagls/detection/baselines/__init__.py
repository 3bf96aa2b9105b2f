"""Published detection methods, for comparison with the default detector."""
