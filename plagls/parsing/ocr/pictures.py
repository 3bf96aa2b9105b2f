"""Writes the text of a picture that is embedded in a document."""

from plagls.core.errors import PlaglsError
from plagls.parsing.document import AnnotationKind
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.ocr.session import ImageRequest, get_session

# A smaller image cannot hold a legible sentence.
_MIN_PICTURE_PIXELS = 10_000
_MIN_PICTURE_WORDS = 8  # fewer are the labels of a chart or a logo


def write_picture(builder: TextBuilder, data: bytes) -> None:
    """Write the text of the encoded image `data` as paragraphs, annotated as OCR.

    Call it between paragraphs, for each picture that is displayed large enough to hold prose.
    One that cannot be decoded gives a notice. If any picture has text, the extractor is run a
    second time, so that all pictures are recognized in parallel in between.
    """
    from plagls.parsing.ocr.cache import compute_content_hash
    from plagls.parsing.ocr.images import decode_frame, open_image

    try:
        width, height = open_image(data).size
    except PlaglsError:
        get_session().report_unreadable_picture(compute_content_hash(data))
        return
    if width * height < _MIN_PICTURE_PIXELS:
        return
    request = ImageRequest(
        compute_content_hash(data), lambda: decode_frame(open_image(data)), is_picture=True
    )
    paragraphs = get_session().queue_image(request).join_paragraphs()
    if sum(len(paragraph.split()) for paragraph in paragraphs) < _MIN_PICTURE_WORDS:
        return
    for paragraph in paragraphs:
        with builder.open_paragraph(), builder.annotate_range(AnnotationKind.OCR):
            builder.write_text(paragraph)
