"""Packs and unpacks uploaded files."""

import io
import shutil
from collections.abc import Iterable, Iterator
from typing import IO
from zipfile import ZipFile

from plagls.archive.repository import IncomingFile
from plagls.core.errors import PlaglsError
from plagls.lms.archive_reader import check_archive_limits, iter_members, open_zip, read_member
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.filenames import find_unused_name


def is_zip_name(name: str) -> bool:
    return name.lower().endswith(".zip")


def expand_zips(files: Iterable[IncomingFile]) -> Iterator[IncomingFile]:
    """Yield `files`, with each zip's members in its place. A failure is a `rejection_reason`."""
    for file in files:
        if not is_zip_name(file.name) or file.rejection_reason:
            yield file
            continue
        try:
            yield from _iter_zip_members(file)
        except PlaglsError as error:
            yield file._replace(rejection_reason=str(error).removeprefix(f"{file.name} "))


def _iter_zip_members(file: IncomingFile) -> Iterator[IncomingFile]:
    source = io.BytesIO(file.content) if isinstance(file.content, bytes) else file.content
    with open_zip(source, file.name) as archive:
        members = dict(iter_members(archive))
        if not members:
            raise PlaglsError("the zip contains no document")
        check_archive_limits(file.name, len(members), (m.file_size for m in members.values()), 0)
        for name, member in members.items():
            member_file = file._replace(name=f"{file.name}/{name}")
            try:
                yield member_file._replace(content=read_member(archive, member))
            except ItemUnavailableError as error:
                yield member_file._replace(content=name.encode(), rejection_reason=str(error))


def write_zip(streams: Iterable[tuple[str, IO[bytes]]], output: IO[bytes]) -> None:
    """Store each stream under its name, which gets a number if it is taken."""
    with ZipFile(output, "w") as archive:
        for name, stream in streams:
            unique_name = find_unused_name(name, archive.NameToInfo)
            with archive.open(unique_name, "w", force_zip64=True) as member:
                shutil.copyfileobj(stream, member)
