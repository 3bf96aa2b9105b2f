"""Formats that need text extraction. Each module defines `extract_document(data)`."""
