"""Conversion of the times that an LMS writes to Unix time.

A time without a zone is read as UTC. That error of hours does not change the order of terms, or
of one student's attempts.
"""

import re
from datetime import UTC, datetime

_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# "Sep 24, 2026 926 PM" or "24 September, 2026 21_26"
_BRIGHTSPACE_TIME = re.compile(
    r"(?i)(?:(?P<day_before>\d{1,2}) )?(?P<month>[a-z]{3})[a-z.]*(?: (?P<day_after>\d{1,2}))?,? "
    r"(?P<year>\d{4}),? (?P<hour>\d{1,2})\D?(?P<minute>\d\d)\s?(?:(?P<meridiem>[ap])\.?m\.?)?"
)


def convert_utc_time(*fields: int) -> int | None:
    """`fields` are the year, month, day, hour, minute and second. Return None if invalid."""
    year, month, day, hour, minute, second = fields
    try:
        return int(datetime(year, month, day, hour, minute, second, tzinfo=UTC).timestamp())
    except ValueError:
        return None


def parse_iso_time(text: str | None) -> int | None:
    if not text or "T" not in text:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return int(time.replace(tzinfo=time.tzinfo or UTC).timestamp())


def parse_brightspace_time(text: str) -> int | None:
    """Return None unless the month's name starts as it does in English."""
    match = _BRIGHTSPACE_TIME.fullmatch(text)
    if not match or match["month"].lower() not in _MONTH_NAMES:
        return None
    hour = int(match["hour"])
    if meridiem := match["meridiem"]:
        hour = hour % 12 + (12 if meridiem.lower() == "p" else 0)
    month = _MONTH_NAMES.index(match["month"].lower()) + 1
    day = int(match["day_before"] or match["day_after"] or 0)
    return convert_utc_time(int(match["year"]), month, day, hour, int(match["minute"]), 0)
