"""The files, pages and prompts in an IMS Common Cartridge."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from plagls.core.errors import SkippedFile
from plagls.lms.course_archive import CourseArchive
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.import_records import PROMPT_DIRECTORY_NAME
from plagls.lms.items import CourseItem, create_page_item

CARTRIDGE_MANIFEST_NAME = "imsmanifest.xml"
_XML_BASE_ATTRIBUTE = "{http://www.w3.org/XML/1998/namespace}base"
# Prefixes of the resource types whose XML file contains a prompt: discussions and assignments.
_PROMPT_TYPE_PREFIXES = ("imsdt_", "assignment_xml")
_BLACKBOARD_REASON = (
    "content in Blackboard's own export format, which is not read; export the course as a Common "
    "Cartridge, and download submissions with Assignment File Download"
)


def iter_cartridge_items(
    archive: CourseArchive, root_name: str, skipped: list[SkippedFile]
) -> Iterator[CourseItem]:
    """Yield items with paths below `root_name`, and append the other resources to `skipped`."""
    manifest = archive.parse_xml(CARTRIDGE_MANIFEST_NAME)
    if any("/x-bb-" in r.get("type", "") for r in manifest.iterfind(".//{*}resource")):
        skipped.append(SkippedFile(archive.display_path, _BLACKBOARD_REASON))
    titles = {
        item.get("identifierref"): item.findtext("{*}title", "")
        for item in manifest.iterfind(".//{*}item")
    }
    for resource in manifest.iterfind(".//{*}resource"):
        resource_type = resource.get("type", "")
        is_web_content = resource_type == "webcontent"
        title = titles.get(resource.get("identifier", ""), "")
        for name in _iter_member_names(archive, resource):
            path = PurePosixPath(name)
            member = archive.members.get(name)
            if resource_type.startswith(_PROMPT_TYPE_PREFIXES) and member and path.suffix == ".xml":
                try:
                    prompt = archive.parse_xml(name)
                except ItemUnavailableError as error:
                    skipped.append(SkippedFile(name, str(error)))
                    continue
                if body := prompt.findtext("{*}text"):
                    prompt_title = prompt.findtext("{*}title") or path.stem
                    yield create_page_item(
                        name, (root_name, PROMPT_DIRECTORY_NAME, prompt_title), body, ""
                    )
            elif not is_web_content and path.suffix != ".html":
                if not resource_type.startswith("associatedcontent"):  # other items' settings
                    reason = "a quiz, link or tool, not a reading"
                    skipped.append(SkippedFile(title or name, reason))
            elif member is None:
                skipped.append(SkippedFile(name, "listed, but not in the export; export it again"))
            else:
                parts = path.parts if is_web_content else (PROMPT_DIRECTORY_NAME, path.name)
                yield CourseItem(
                    name, (root_name, *parts), member.revision, member.read_bytes, title
                )


def _iter_member_names(archive: CourseArchive, resource: Element) -> Iterator[str]:
    base = resource.get(_XML_BASE_ATTRIBUTE, "")
    hrefs = [element.get("href") for element in (resource, *resource.iterfind("{*}file"))]
    for href in dict.fromkeys(base + href for href in hrefs if href):
        # Canvas writes file names verbatim, and other systems percent-encode them.
        yield href if href in archive.members else unquote(href).replace("\\", "/")
