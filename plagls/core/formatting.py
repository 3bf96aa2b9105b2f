"""Numbers in messages."""


def format_count(count: int, noun: str) -> str:
    """Return `count` with the singular or regular plural of `noun`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_percent(fraction: float) -> str:
    """Return a whole percentage. A positive `fraction` is never shown as 0%."""
    return "<1%" if 0 < fraction <= 0.005 else f"{fraction:.0%}"
