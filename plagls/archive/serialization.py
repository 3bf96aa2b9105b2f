"""The stored forms of parsed documents and of findings."""

import json
import zlib
from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any, get_type_hints

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.models import DocumentText
from plagls.core.findings import Finding, Source
from plagls.parsing.document import ParsedDocument

# These are columns of Match, or come from the source's own record.
_SEPARATE_FIELDS = frozenset(
    ("span", "severity", "source", "other_sources", "path", "text", "metadata", "kind")
)
_COMPRESSION_LEVEL = 1
_FIELD_TYPES = {Finding: get_type_hints(Finding), Source: get_type_hints(Source)}


def encode_document(document: ParsedDocument) -> bytes:
    # The standard library's JSON, unlike msgspec's, can represent a lone surrogate.
    encoded = json.dumps(msgspec.to_builtins(document)).encode()
    return zlib.compress(encoded, _COMPRESSION_LEVEL)


def decode_document(data: bytes) -> ParsedDocument:
    return msgspec.convert(json.loads(zlib.decompress(data)), ParsedDocument)


def load_texts(session: Session, document_ids: Collection[int]) -> dict[int, ParsedDocument]:
    query = select(DocumentText.document_id, DocumentText.data)
    rows = session.execute(query.where(DocumentText.document_id.in_(document_ids)))
    return {document_id: decode_document(data) for document_id, data in rows}


def encode_details(value: Finding | Source) -> dict[str, Any]:
    """Return the fields of `value` that are not stored separately and not at their default."""
    return {
        field.name: msgspec.to_builtins(getattr(value, field.name))
        for field in fields(value)
        if field.name not in _SEPARATE_FIELDS and getattr(value, field.name) != field.default
    }


def apply_details[Value: (Finding, Source)](value: Value, details: dict[str, Any]) -> Value:
    """Invert `encode_details`. A field that this release lacks is ignored."""
    types = _FIELD_TYPES[type(value)]
    known = {name: stored for name, stored in details.items() if name in types}
    return replace(value, **{name: msgspec.convert(known[name], types[name]) for name in known})
