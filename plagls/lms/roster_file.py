"""Parsing of the CSV file that `--roster` names: one student on each row."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from plagls.core.errors import PlaglsError
from plagls.core.personal_names import normalize_name
from plagls.core.roster import Roster, RosterEntry
from plagls.parsing.decoding import decode_text

_DELIMITERS = ",;\t|"
_SPREADSHEET_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FORMER = "(?:former|previous|old|new|other|maiden|preferred)"
# By the role of a column. Each pattern matches a normalized heading, without a trailing number.
_HEADING_PATTERNS = {
    "name": re.compile(r"(?:student|full|display)?name|student"),
    "alias": re.compile(rf"alias(?:es)?|aka|alsoknownas|{_FORMER}(?:full)?names?"),
    "given": re.compile(r"(?:first|given|fore)names?"),
    "family": re.compile(rf"{_FORMER}?(?:last|family|sur)name"),
    "id": re.compile(
        rf"{_FORMER}?(?:(?:student|user|sis|sisuser|sislogin|login|lms|orgdefined)?ids?"
        r"|(?:id|student)number|username|login|email(?:address)?)"
    ),
}
_MISSING_VALUE = re.compile(r"(?i)\W*|#?n/?a|null|none")
_SPREADSHEET_INTEGER = re.compile(r"""(?:'|=")?(\d+)(?:[.,]0+|")?""")
_ROUNDED_NUMBER = re.compile(r"(?i)\d(?:[.,]\d+)?e\+\d+")


class _Row(NamedTuple):
    line_number: int
    cells: list[str]


def read_roster(path: Path) -> Roster:
    """Raise PlaglsError if `path` is unreadable, ambiguous, or gives no student two identifiers."""
    rows = _read_rows(path)
    header = next((row for row in rows if _is_header(row.cells)), None)
    if header:
        roles = list(map(_get_column_role, header.cells))
        entries = _merge_entries_by_id(
            [
                _parse_row(roles, row.cells)
                for row in rows[rows.index(header) + 1 :]
                if not _is_header(row.cells)
            ]
        )
    else:
        entries = list(_parse_headerless_rows(path, rows))
    if not any(len({*entry.names, *entry.ids}) > 1 for entry in entries):
        raise PlaglsError(
            f"no row of {path} gives a student a second name or an id. Write one student on each "
            "row, under the headings name, id and alias."
        )
    return Roster(entries)


def _read_rows(path: Path) -> list[_Row]:
    """Return the rows that have a value, split at the delimiter that most lines contain."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise PlaglsError(f"{path}: {error.strerror}. Check the path of the roster.") from None
    if content.startswith(_SPREADSHEET_MAGIC):
        raise PlaglsError(f"{path} is a spreadsheet, not CSV. Save it as CSV UTF-8.")
    text = decode_text(content)
    try:
        # On a tie the later delimiter wins, since "Family, Given" has an unquoted comma.
        tables = [_split_rows(text, delimiter) for delimiter in reversed(_DELIMITERS)]
    except csv.Error as error:
        raise PlaglsError(f"{path} is not valid CSV ({error}). Save it as CSV UTF-8.") from None
    rows = max(tables, key=lambda table: sum(len(row.cells) > 1 for row in table))
    for line_number, cells in rows:
        for cell in cells:
            if _ROUNDED_NUMBER.fullmatch(cell):
                raise PlaglsError(
                    f"{path}, line {line_number}: the spreadsheet rounded an id to {cell}. "
                    "Format that column as text, and enter the ids again."
                )
    return rows


def _split_rows(text: str, delimiter: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = (_Row(reader.line_num, list(map(_normalize_cell, cells))) for cells in reader)
    return [row for row in rows if any(row.cells)]


def _normalize_cell(cell: str) -> str:
    cell = " ".join(cell.split())
    if match := _SPREADSHEET_INTEGER.fullmatch(cell):
        return match[1]
    return "" if _MISSING_VALUE.fullmatch(cell) else cell


def _get_column_role(heading: str) -> str:
    """Return a key of _HEADING_PATTERNS, or "" for a column to ignore."""
    normalized = normalize_name(heading)
    for role, pattern in _HEADING_PATTERNS.items():
        # "Student 1" is a value, and "Alias 1" a heading.
        if pattern.fullmatch(normalized) or (
            not normalized.startswith("student")
            and pattern.fullmatch(normalized.rstrip("123456789"))
        ):
            return role
    return ""


def _is_header(cells: Sequence[str]) -> bool:
    return sum(map(bool, map(_get_column_role, cells))) > 1


def _parse_row(roles: Sequence[str], cells: Sequence[str]) -> RosterEntry:
    """Cells beyond the last heading continue an alias column."""
    if roles[-1] == "alias":
        roles = [*roles, *["alias"] * len(cells)]

    def get_values(role: str) -> list[str]:
        return [cell for other, cell in zip(roles, cells, strict=False) if cell and other == role]

    given_name = " ".join(get_values("given"))
    full_names = [f"{given_name} {family}".strip() for family in get_values("family")]
    aliases = [alias.strip() for cell in get_values("alias") for alias in re.split("[;|]", cell)]
    names = (*get_values("name"), *full_names, *filter(None, aliases))
    return RosterEntry(names, tuple(get_values("id")))


def _merge_entries_by_id(entries: Sequence[RosterEntry]) -> list[RosterEntry]:
    """Merge the rows that have the same first id, or no id and the same first name."""
    merged: dict[str, RosterEntry] = {}
    for entry in entries:
        if identifiers := (*entry.ids, *entry.names):
            previous = merged.get(key := identifiers[0].casefold(), RosterEntry(()))
            merged[key] = RosterEntry(previous.names + entry.names, previous.ids + entry.ids)
    return list(merged.values())


def _parse_headerless_rows(path: Path, rows: Sequence[_Row]) -> Iterator[RosterEntry]:
    """A value on two rows is an error, since it may be a section or a grade instead of an alias."""
    row_by_value: dict[str, _Row] = {}
    for row in rows:
        values = tuple(filter(None, row.cells))
        first_rows = [row_by_value.setdefault(normalize_name(value), row) for value in values]
        for value, first_row in zip(values, first_rows, strict=True):
            if first_row.cells != row.cells:
                raise PlaglsError(
                    f"{path}: {value} is on lines {first_row.line_number} and {row.line_number}. "
                    "Put all of a student's names on one row, or add a header row with the "
                    "headings name, id and alias; other columns are then ignored."
                )
        if first_rows[0] is row:
            yield RosterEntry(values, values)
