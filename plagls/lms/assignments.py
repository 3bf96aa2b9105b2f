"""Resolution of `--assignment` values to assignment ids."""

from collections.abc import Mapping, Sequence

from plagls.core.errors import PlaglsError


def select_assignments(names_by_id: Mapping[int, str], selectors: Sequence[str]) -> set[int]:
    """Return the ids that `selectors` match, by id or by case-insensitive name.

    Raise PlaglsError if a selector matches no assignment.
    """
    selected_ids: set[int] = set()
    for selector in selectors:
        matching_ids = {
            assignment_id
            for assignment_id, name in names_by_id.items()
            if selector.strip().casefold() in (str(assignment_id), name.strip().casefold())
        }
        if not matching_ids:
            available = ", ".join(f"{name} ({key})" for key, name in names_by_id.items()) or "none"
            raise PlaglsError(f"the course has no assignment {selector!r}. It has: {available}.")
        selected_ids |= matching_ids
    return selected_ids
