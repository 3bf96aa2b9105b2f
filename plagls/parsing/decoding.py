"""Character encoding detection."""


def decode_text(data: bytes) -> str:
    """Decode `data` in its detected encoding. The BOM is removed; line endings are preserved."""
    import chardet

    # Scan all of `data`, because the first non-ASCII byte may be near its end. UTF-7 and HZ are
    # excluded because their ASCII escape sequences also occur in prose and in LaTeX.
    detection = chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=True, exclude_encodings=("utf-7", "hz")
    )
    return data.decode(detection["encoding"] or "utf-8", errors="replace")
