"""The error that skips one item and lets an import or sync continue."""

from plagls.core.errors import PlaglsError


class ItemUnavailableError(PlaglsError):
    """One item cannot be read or written. The message gives the reason and the remedy."""
