from lsp.client import wait_until
from lsp.courses import LspCourse
from lsp.texts import BEES, TIDES
from parsing.image_builders import build_blank_tiff, requires_shell, write_mock_tesseract


@requires_shell
def test_ocr_starts_once_installed_and_delays_no_other_reference(
    course: LspCourse, tmp_path, monkeypatch
):
    monkeypatch.setenv("PLAGLS_TESSERACT", str(tmp_path / "tesseract"))
    (course.root / "references/tides.txt").unlink()
    course.write_file("references/scan.tif", build_blank_tiff(1))
    editor = course.start_editor()
    tides_essay = editor.open_document(course.get_uri(), TIDES)
    tides_essay.wait_for_status("empty")

    gate_path = tmp_path / "gate"
    wait_for_gate = f"for _ in $(seq 600); do [ -e '{gate_path}' ] && break; sleep 0.1; done"
    log_path = write_mock_tesseract(tmp_path / "tesseract", TIDES, wait_for_gate)
    wait_until(log_path.read_text)
    tides_essay.wait_for_status("indexing")
    course.write_file("references/bees.txt", BEES)
    editor.open_document(course.get_uri(), BEES).wait_for_diagnostics(1)

    gate_path.touch()
    tides_essay.wait_for_diagnostics(
        1, lambda diagnostics: "scan.tif, page 1 (OCR)" in diagnostics[0]["message"]
    )
    assert len(log_path.read_text().splitlines()) == 1
