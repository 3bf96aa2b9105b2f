"""Optical character recognition with Tesseract. Extractors use `session` and `pictures`."""
