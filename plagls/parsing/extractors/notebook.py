"""Extracts the Markdown cells of Jupyter notebooks. Code and its output are not prose."""

import json

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import Annotation, MaskedText, ParsedDocument
from plagls.parsing.incremental import parse_markup
from plagls.parsing.markup.markdown import parse_block


def extract_document(data: bytes) -> ParsedDocument:
    notebook = json.loads(data)
    cell_texts: list[MaskedText] = []
    annotations: list[Annotation] = []
    cell_starts = []
    offset = 0
    for cell in notebook["cells"]:
        cell_starts.append(offset)
        if cell["cell_type"] == "markdown":
            # Parse each cell separately, so that an unclosed fence ends with its cell.
            cell_texts.append(parse_markup("".join(cell["source"]) + "\n\n", parse_block))
            annotations += (
                annotation._replace(start=annotation.start + offset, end=annotation.end + offset)
                for annotation in cell_texts[-1].annotations
            )
            offset += len(cell_texts[-1].raw)
    masked_text = MaskedText(
        "".join(text.raw for text in cell_texts),
        "".join(text.masked for text in cell_texts),
        tuple(annotations),
    )
    properties = notebook.get("metadata", {})
    authors = (
        author.get("name", "") if isinstance(author, dict) else author
        for author in properties.get("authors", ())
    )
    metadata = DocumentMetadata(str(properties.get("title", "")), tuple(map(str, authors)))
    return ParsedDocument(masked_text, metadata, tuple(cell_starts), "cell", is_extracted=True)
