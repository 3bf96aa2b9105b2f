"""Writes the text of embedded pictures, by OCR, and of the SmartArt diagrams in a Word file."""

from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.extractors.zip_container import ZipContainer, get_local_name

_MIN_PICTURE_WIDTH_POINTS = 144  # narrower than a column of a journal


class PictureQueue:
    """Holds pictures until the end of their paragraph. A picture that recurs is read once."""

    def __init__(self, container: ZipContainer) -> None:
        self._container = container
        self._pending_parts: list[str] = []
        self._pending_diagram_parts: list[str] = []
        self._seen_parts: set[str] = set()

    def add_picture(self, part: str, width_points: float | None) -> None:
        """`width_points` is the displayed width, or None if it is unknown."""
        is_large = width_points is None or width_points >= _MIN_PICTURE_WIDTH_POINTS
        if is_large and part not in self._seen_parts and self._container.has_part(part):
            self._seen_parts.add(part)
            self._pending_parts.append(part)

    def add_diagram(self, data_part: str) -> None:
        if data_part not in self._seen_parts:
            self._seen_parts.add(data_part)
            self._pending_diagram_parts.append(data_part)

    def write_pictures(self, builder: TextBuilder) -> None:
        while self._pending_diagram_parts:
            diagram = self._container.parse_optional_xml(self._pending_diagram_parts.pop(0))
            for paragraph in diagram.iter("{*}p"):
                with builder.open_paragraph():
                    for element in paragraph.iter("{*}t", "{*}br"):
                        builder.write_text(element.text if get_local_name(element) == "t" else " ")
        while self._pending_parts:
            from plagls.parsing.ocr.pictures import write_picture  # most files have no picture

            write_picture(builder, self._container.read_picture(self._pending_parts.pop(0)))
