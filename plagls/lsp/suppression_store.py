"""The ignore entries that a client stores, because the server has no workspace to keep them in."""

from collections.abc import Sequence
from hashlib import sha256

import msgspec
import platformdirs

from plagls.core.errors import PlaglsError
from plagls.core.filesystem import write_atomically
from plagls.engine.suppressions import IgnoreEntry
from plagls.lsp.types import LspStruct

DID_CHANGE_SUPPRESSIONS = "plagls/didChangeSuppressions"
_MAX_ENTRIES_BYTES = 2_000_000  # as JSON; they must fit in one message to a course daemon


class SuppressionChange(LspStruct, frozen=True):
    added: Sequence[IgnoreEntry] = ()
    removed: Sequence[IgnoreEntry] = ()

    def apply_to(self, entries: Sequence[IgnoreEntry]) -> list[IgnoreEntry]:
        """Return the changed `entries`. Raise PlaglsError if they are over the size limit."""
        removed = set(self.removed)
        result = [entry for entry in dict.fromkeys([*entries, *self.added]) if entry not in removed]
        if len(msgspec.json.encode(result)) > _MAX_ENTRIES_BYTES:
            raise PlaglsError(
                f"The ignored passages are over the limit of {_MAX_ENTRIES_BYTES:,} bytes. "
                "Restore some."
            )
        return result


class SuppressionStore:
    """The proxy's entries for one course daemon. They are never sent to another `address`."""

    def __init__(self, address: str) -> None:
        name = sha256(address.encode()).hexdigest()[:32]
        self._path = platformdirs.user_state_path("plagls", False) / "ignored" / f"{name}.json"

    def load_entries(self) -> list[IgnoreEntry]:
        try:
            return msgspec.json.decode(self._path.read_bytes(), type=list[IgnoreEntry])
        except FileNotFoundError:
            return []
        except (OSError, ValueError) as error:
            raise PlaglsError(f"{self._path}: {error}. Correct or delete it.") from None

    def apply_change(self, change: SuppressionChange) -> None:
        """The file is read again, because each editor window has its own proxy."""
        data = msgspec.json.encode(change.apply_to(self.load_entries()))
        try:
            write_atomically(self._path, data, fsync=True)
        except OSError as error:
            raise PlaglsError(
                f"{self._path}: {error.strerror}. Check that you can write to it."
            ) from None
