"""Reads an image file by OCR. Each frame of a TIFF file is a page."""

from functools import partial

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import ParsedDocument
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.ocr.images import decode_frame, open_image
from plagls.parsing.ocr.session import ImageRequest, recognize_images


def extract_document(data: bytes) -> ParsedDocument:
    image = open_image(data)
    page_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    requests = [
        ImageRequest(f"frame {index}", partial(decode_frame, image, index), index + 1)
        for index in range(page_count)
    ]
    builder = TextBuilder()
    for text in recognize_images(requests):
        builder.start_page()
        for paragraph in text.join_paragraphs():
            with builder.open_paragraph():
                builder.write_text(paragraph)
    return builder.build_document(DocumentMetadata())
