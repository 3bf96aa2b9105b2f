"""The inverted index: immutable segments, a manifest, stored texts and cached artifacts."""
