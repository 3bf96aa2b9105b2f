"""Access to the members of a course export (zip or gzipped tar), without extracting them."""

import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from plagls.core.errors import PlaglsError
from plagls.lms.archive_reader import (
    ARCHIVE_ERRORS,
    FILE_TOO_LARGE_REASON,
    MAX_FILE_BYTES,
    check_archive_limits,
    iter_members,
    open_zip,
    read_member,
)
from plagls.lms.errors import ItemUnavailableError

MOODLE_MANIFEST_NAME = "moodle_backup.xml"
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_PRELOADED_XML_BYTES = 64 << 20  # over all XML members of a tar


class CourseArchiveMember(NamedTuple):
    position: int  # read in this order, since a backward seek in gzip restarts decompression
    revision: str
    read_bytes: Callable[[], bytes]


class CourseArchive(NamedTuple):
    display_path: str
    members: dict[str, CourseArchiveMember]

    def parse_xml(self, member_path: str) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(self.members[member_path].read_bytes())
        except LookupError, ValueError, ElementTree.ParseError, ItemUnavailableError:
            raise ItemUnavailableError(
                f"{member_path} in {self.display_path} is missing or damaged. "
                "Export the course again."
            ) from None


@contextmanager
def open_course_archive(path: Path) -> Iterator[CourseArchive]:
    """Open a zip, or a gzipped tar that is a Moodle backup."""
    with path.open("rb") as file:
        is_gzipped = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
    with _open_tar_archive(path) if is_gzipped else _open_zip_archive(path) as archive:
        yield archive


@contextmanager
def _open_zip_archive(path: Path) -> Iterator[CourseArchive]:
    with open_zip(path, str(path)) as archive:
        members = {
            name: CourseArchiveMember(
                position, f"{info.CRC:08x}", partial(read_member, archive, info)
            )
            for position, (name, info) in enumerate(iter_members(archive))
        }
        file_sizes = (info.file_size for info in archive.infolist())
        check_archive_limits(str(path), len(members), file_sizes)
        yield CourseArchive(str(path), members)


@contextmanager
def _open_tar_archive(path: Path) -> Iterator[CourseArchive]:
    members: dict[str, CourseArchiveMember] = {}
    remaining_xml_bytes = _MAX_PRELOADED_XML_BYTES
    try:
        archive = tarfile.open(path, "r:gz")  # noqa: SIM115
        for position, info in enumerate(archive):
            check_archive_limits(str(path), position, ())
            if not info.isfile():
                continue
            name = info.name.removeprefix("./")
            read_bytes = partial(_read_tar_member, archive, info)
            if name.endswith(".xml") and info.size <= remaining_xml_bytes:
                remaining_xml_bytes -= info.size
                read_bytes = partial(bytes, read_bytes())
            members[name] = CourseArchiveMember(position, "", read_bytes)
    except (tarfile.TarError, *ARCHIVE_ERRORS):
        raise PlaglsError(
            f"{path} is a truncated or corrupt Moodle backup. Download it again."
        ) from None
    with archive:
        if MOODLE_MANIFEST_NAME not in members:
            raise PlaglsError(
                f"{path} is not a Moodle backup: it has no {MOODLE_MANIFEST_NAME}. "
                "Unpack it, and import the directory."
            )
        check_archive_limits(str(path), len(members), (info.size for info in archive))
        yield CourseArchive(str(path), members)


def _read_tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> bytes:
    if info.size > MAX_FILE_BYTES:
        raise ItemUnavailableError(FILE_TOO_LARGE_REASON)
    stream = archive.extractfile(info)
    return stream.read() if stream else b""
