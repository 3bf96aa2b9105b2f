"""The file in an imported directory that records what was erased from it."""

from pathlib import Path

import msgspec

from plagls.core.errors import PlaglsError
from plagls.core.filesystem import write_atomically

ERASURE_RECORD_NAME = ".plagls-erased.json"
_FORMAT_VERSION = 1


class _ErasureRecord(msgspec.Struct):
    version: int
    erased: dict[str, int] = {}  # the Unix time of each key of `core.erasure`


def read_erasure_times(directory: Path) -> dict[str, int]:
    path = directory / ERASURE_RECORD_NAME
    if not path.exists():
        return {}
    try:
        record = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_ErasureRecord)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise PlaglsError(
            f"{path}, which records erased work, cannot be read ({error}). Restore it, or delete "
            "it to allow that work again."
        ) from None
    if record.version > _FORMAT_VERSION:
        raise PlaglsError(f"{path} has format version {record.version}. Upgrade plagls.")
    return record.erased


def write_erasure_times(directory: Path, times_by_key: dict[str, int]) -> None:
    record = _ErasureRecord(_FORMAT_VERSION, dict(sorted(times_by_key.items())))
    data = msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"
    write_atomically(directory / ERASURE_RECORD_NAME, data, fsync=True)
