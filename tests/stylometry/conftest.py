from pathlib import Path

import pytest

from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.detection.stylometry.detector import StyleSession
from plagls.detection.stylometry.preprocessing import extract_authored_text
from plagls.parsing.document import MaskedText
from plagls.parsing.registry import parse_document

TEXT_DIRECTORY = Path(__file__).with_name("texts")


class StyleSamples:
    """A report by one author, and a column by another author to insert into it."""

    report = (TEXT_DIRECTORY / "report.txt").read_text(encoding="utf-8").strip()
    column = (TEXT_DIRECTORY / "column.txt").read_text(encoding="utf-8").strip()

    def insert_passage(self, passage, paragraph_index=4):
        """Return the report with `passage` inserted at `paragraph_index`."""
        paragraphs = self.report.split("\n\n")
        paragraphs.insert(paragraph_index, passage)
        return "\n\n".join(paragraphs)

    def extract_authored_text(self, text):
        return extract_authored_text(MaskedText.from_plain_text(text), analyze_text(text))

    def analyze_style(self, text, file_name="draft.txt", **overrides):
        masked_text = parse_document(file_name, text.encode()).text
        settings = Settings().apply_overrides(overrides, "the test")
        return StyleSession(settings).analyze_style(masked_text, analyze_text(masked_text.masked))

    def get_flagged_words(self, text, file_name="draft.txt", **overrides):
        findings = self.analyze_style(text, file_name, **overrides).findings
        return [finding.span.get_text(text).split() for finding in findings]


@pytest.fixture(scope="session")
def samples():
    return StyleSamples()
