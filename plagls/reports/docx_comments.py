"""Adds comments to a Word document (ECMA-376 part 1, 17.13.4), and changes nothing else.

Only four parts are rewritten. A document model, such as python-docx's, would rewrite them all, and
refuses the strict edition of the format and macro-enabled files.
"""

import posixpath
from collections.abc import Iterable, Sequence
from copy import deepcopy
from io import BytesIO
from itertools import count
from shutil import copyfileobj
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from plagls.core.errors import PlaglsError
from plagls.core.spans import Span
from plagls.parsing.extractors.docx_anchors import DocxAnchors, XmlPosition
from plagls.parsing.extractors.zip_container import (
    XmlElement,
    ZipContainer,
    get_attribute,
    get_local_name,
    resolve_part_name,
)
from plagls.parsing.limits import MAX_BINARY_BYTES, MAX_UNPACKED_BYTES
from plagls.parsing.rejections import format_size_limit_error

_AUTHOR = "plagls"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_CONTENT_TYPES_PART = "[Content_Types].xml"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_RELATIONSHIPS_NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
_STRICT_NAMESPACE = "http://purl.oclc.org/ooxml/wordprocessingml/main"
_STRICT_RELATIONSHIP = "http://purl.oclc.org/ooxml/officeDocument/relationships/comments"
_RELATIONSHIP = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/comments"


class Comment(NamedTuple):
    span: Span  # in the extracted text
    paragraphs: Sequence[str]  # without control characters


def add_comments(data: bytes, anchors: DocxAnchors, comments: Sequence[Comment]) -> bytes:
    """Return the document `data` with `comments`. This modifies `anchors.root`."""
    if not comments:
        return data
    container, root = anchors.container, anchors.root
    parts = {anchors.main_part: root}
    comments_part = container.find_related_part(anchors.main_part, "comments")
    if not container.has_part(comments_part):
        comments_part = comments_part or resolve_part_name(anchors.main_part, "comments.xml")
        parts |= _register_comments_part(container, anchors, comments_part)
    if container.has_part(comments_part):
        parts[comments_part] = container.parse_xml(comments_part)
    else:
        namespace = etree.QName(root).namespace or ""
        parts[comments_part] = etree.Element(f"{{{namespace}}}comments", nsmap={"w": namespace})
    used_ids = {get_attribute(element, "id") for element in parts[comments_part]}
    used_ids |= {get_attribute(element, "id") for element in root.iter("{*}commentReference")}
    free_ids = (text for text in map(str, count()) if text not in used_ids)
    ranges = {}
    for comment, comment_id in zip(comments, free_ids, strict=False):
        _append_comment(parts[comments_part], comment_id, comment.paragraphs)
        ranges[comment_id] = anchors.find_range(comment.span) or _create_empty_range(root)
    _insert_markers(root, ranges)
    return _replace_parts(data, parts)


def _create_element(relative: XmlElement, name: str, **attributes: str) -> XmlElement:
    """Return an element in the namespace of `relative`."""
    prefix = f"{{{etree.QName(relative).namespace}}}"
    return relative.makeelement(prefix + name, {prefix + k: v for k, v in attributes.items()})


def _append_element(parent: XmlElement, name: str, **attributes: str) -> XmlElement:
    parent.append(element := _create_element(parent, name, **attributes))
    return element


def _append_comment(parent: XmlElement, comment_id: str, paragraphs: Iterable[str]) -> None:
    comment = _append_element(parent, "comment", id=comment_id, author=_AUTHOR, initials="P")
    for paragraph in paragraphs:
        run = _append_element(_append_element(comment, "p"), "r")
        _set_text(_append_element(run, "t"), paragraph)


def _set_text(element: XmlElement, text: str) -> None:
    element.text = text
    element.set(_XML_SPACE, "preserve")


def _create_empty_range(root: XmlElement) -> tuple[XmlPosition, XmlPosition]:
    """Return a range in the first paragraph, for a document whose text is all in pictures."""
    (body,) = root.findall("{*}body")
    paragraph = body.find(".//{*}p")
    if paragraph is None:
        body.insert(0, paragraph := _create_element(body, "p"))
    position = XmlPosition(_append_element(_append_element(paragraph, "r"), "t"), None)
    return position, position


def _insert_markers(root: XmlElement, ranges: dict[str, tuple[XmlPosition, XmlPosition]]) -> None:
    """Mark each of `ranges`, whose keys are comment ids."""
    elements = {position.element for pair in ranges.values() for position in pair}
    order = {element: index for index, element in enumerate(root.iter()) if element in elements}
    markers = []
    for comment_id, pair in ranges.items():
        # A text box or a note is extracted after the text that follows it, which reverses a range.
        start, end = sorted(pair, key=lambda position: order[position.element])
        end_index = _get_length(end.element) if end.char_index is None else end.char_index
        markers.append((order[start.element], start.char_index or 0, False, comment_id, start))
        markers.append((order[end.element], end_index, True, comment_id, end))
    # From the end of the document, so that splitting a run moves no pending position.
    markers.sort(key=lambda marker: marker[:3], reverse=True)
    for _, char_index, is_end, comment_id, position in markers:
        new_elements = [
            _create_element(root, f"commentRange{'End' if is_end else 'Start'}", id=comment_id)
        ]
        if is_end:
            new_elements.append(_create_element(root, "r"))
            _append_element(new_elements[-1], "commentReference", id=comment_id)
        _insert_at_position(position.element, char_index, new_elements)


def _get_length(element: XmlElement) -> int:
    """An element without text, such as a note reference, counts as one character."""
    return len(element.text) if element.text and get_local_name(element) == "t" else 1


def _insert_at_position(element: XmlElement, char_index: int, siblings: list[XmlElement]) -> None:
    """Split the run of `element` before `char_index`, and insert `siblings` between the halves."""
    run = element.getparent()
    assert run is not None
    moved = list(element.itersiblings())
    if char_index == 0:
        moved.insert(0, element)
    elif char_index < _get_length(element):
        text = element.text or ""
        moved.insert(0, _create_element(run, "t"))
        _set_text(moved[0], text[char_index:])
        _set_text(element, text[:char_index])
    if moved:
        new_run = run.makeelement(run.tag, dict(run.attrib))
        new_run.extend([*map(deepcopy, run.findall("{*}rPr")), *moved])
        run.addnext(new_run)
    if char_index == 0 and all(get_local_name(child) == "rPr" for child in run):
        run.addprevious(siblings[0])
        parent = run.getparent()
        assert parent is not None
        parent.remove(run)
        run, siblings = siblings[0], siblings[1:]
    for sibling in reversed(siblings):
        run.addnext(sibling)


def _register_comments_part(
    container: ZipContainer, anchors: DocxAnchors, comments_part: str
) -> dict[str, XmlElement]:
    """Return the relationships and the content types, with an entry for `comments_part`."""
    main_part = anchors.main_part
    relationships_part = resolve_part_name(main_part, f"_rels/{posixpath.basename(main_part)}.rels")
    relationships = etree.Element(f"{{{_RELATIONSHIPS_NAMESPACE}}}Relationships")
    if container.has_part(relationships_part):
        relationships = container.parse_xml(relationships_part)
    if not container.find_related_part(main_part, "comments"):
        used_ids = {link.get("Id") for link in relationships}
        is_strict = etree.QName(anchors.root).namespace == _STRICT_NAMESPACE
        _append_element(relationships, "Relationship").attrib.update(
            {
                "Id": next(text for n in count(1) if (text := f"rId{n}") not in used_ids),
                "Type": _STRICT_RELATIONSHIP if is_strict else _RELATIONSHIP,
                "Target": posixpath.basename(comments_part),
            }
        )
    parts = {relationships_part: relationships}
    if container.has_part(_CONTENT_TYPES_PART):
        parts[_CONTENT_TYPES_PART] = types = container.parse_xml(_CONTENT_TYPES_PART)
        if all(entry.get("PartName") != f"/{comments_part}" for entry in types):
            _append_element(types, "Override").attrib.update(
                {"PartName": f"/{comments_part}", "ContentType": _CONTENT_TYPE}
            )
    return parts


def _replace_parts(data: bytes, parts: dict[str, XmlElement]) -> bytes:
    """Return the zip `data` with `parts`, whose names are case-insensitive, replaced or added."""
    names = {name.lower(): name for name in parts}
    output = BytesIO()
    with ZipFile(BytesIO(data)) as source, ZipFile(output, "w", ZIP_DEFLATED) as target:
        max_bytes = MAX_BINARY_BYTES + MAX_UNPACKED_BYTES
        if sum(entry.file_size for entry in source.infolist()) > max_bytes:
            raise PlaglsError(format_size_limit_error(max_bytes, "when unpacked"))
        for entry in source.infolist():
            if name := names.pop(entry.filename.lower(), None):
                target.writestr(entry.filename, _serialize_xml(parts[name]))
            else:
                with source.open(entry) as reader, target.open(deepcopy(entry), "w") as writer:
                    copyfileobj(reader, writer)
        for name in names.values():
            target.writestr(name, _serialize_xml(parts[name]))
    return output.getvalue()


def _serialize_xml(root: XmlElement) -> bytes:
    return etree.tostring(
        root.getroottree(), encoding="UTF-8", xml_declaration=True, standalone=True
    )
