"""OCR through the command line: with Tesseract for accuracy, and with a mock for the rest."""

import os
import shutil
import struct
import time
import zlib

import pytest
from engine.passages import BEES, ESTUARIES, TIDES
from parsing.image_builders import (
    build_blank_tiff,
    encode_images,
    render_text,
    requires_shell,
    requires_tesseract,
    write_mock_tesseract,
)
from PIL import Image, ImageChops, ImageOps

from plagls.core.parallel import get_core_count
from plagls.parsing import limits
from plagls.parsing.ocr.installation import get_install_command


@pytest.fixture
def tesseract_path(tmp_path, monkeypatch):
    """Tesseract is missing until a test writes a mock here."""
    monkeypatch.setenv("PLAGLS_TESSERACT", str(tmp_path / "tesseract"))
    return tmp_path / "tesseract"


def count_runs(log_path):
    return len(log_path.read_text().splitlines())


@requires_tesseract
def test_distorted_images_are_traced_to_their_source(course):
    course.add_reference("bees.txt", BEES)
    image = render_text(BEES)
    transparent = Image.new("RGBA", image.size, "black")
    transparent.putalpha(ImageOps.invert(image))
    shadow = Image.linear_gradient("L").rotate(90).resize(image.size).point(lambda v: 70 + v * 0.7)
    images = {
        "sideways": image.rotate(90, expand=True),
        "upside-down-and-skewed": image.rotate(188, Image.BICUBIC, expand=True, fillcolor="white"),
        "transparent": transparent,
        "light-on-dark": ImageOps.invert(image),
        "shadowed": ImageChops.multiply(image, shadow),
        "small": render_text(BEES, font_size=11),
    }
    for name, variant in images.items():
        course.write_file(f"drafts/{name}.png", encode_images(variant))
    documents = course.get_report("drafts")["documents"]
    assert len(documents) == len(images)
    for document in documents:
        traced_length = sum(len(f["text"]) for f in document["findings"] if f["ocr"])
        assert traced_length > 0.9 * len(BEES), document["path"]
        assert document["notices"] == ["100% of the text was read by OCR, which can misread words"]


@requires_tesseract
def test_source_in_a_tiff_has_its_page_and_an_ocr_label(course):
    pages = render_text(TIDES), render_text(ESTUARIES)
    course.add_reference("scan.tif", encode_images(*pages, image_format="TIFF"))
    [finding] = course.assert_findings(f"<copied>{ESTUARIES}</copied>")
    assert "scan.tif, page 2 (OCR)" in finding["message"]
    assert finding["source"]["ocr"] and "ocr" not in finding


@requires_shell
def test_installing_tesseract_reads_what_was_skipped(course, tesseract_path):
    course.add_reference("scan.tif", build_blank_tiff(2))
    course.write_file("essay.txt", TIDES)
    [skipped] = course.get_report("essay.txt")["skipped"]
    assert skipped["reason"] == (
        f"pages 1-2 were not read: OCR needs Tesseract; install it with `{get_install_command()}`"
    )
    write_mock_tesseract(tesseract_path, TIDES)
    assert course.get_source_names(TIDES) == ["scan.tif"]


@requires_shell
def test_only_the_failed_page_is_recognized_again(course, tesseract_path, tmp_path):
    fail_once = f"mkdir '{tmp_path}/failed' && exit 3"
    log_path = write_mock_tesseract(tesseract_path, TIDES, fail_once)
    course.add_reference("scan.tif", build_blank_tiff(3))
    assert "was not read: Tesseract exited with status 3" in course.run_cli("index").stderr
    assert course.run_cli("index").stderr == ""
    assert "nothing changed" in course.run_cli("index").stdout
    assert count_runs(log_path) == 4


@requires_shell
def test_cached_results_are_private_and_deleted_with_the_reference(course, tesseract_path):
    write_mock_tesseract(tesseract_path, TIDES)
    path = course.add_reference("scan.tif", build_blank_tiff(1))
    course.run_cli("index")
    cached_paths = list((course.cache_directory / "ocr").rglob("*"))
    assert sorted(path.stat().st_mode & 0o777 for path in cached_paths) == [0o600, 0o700]
    path.unlink()
    course.run_cli("index")
    assert list((course.cache_directory / "ocr").iterdir()) == []


@requires_shell
def test_draft_is_cached_by_content_for_a_week(course, tesseract_path):
    log_path = write_mock_tesseract(tesseract_path, TIDES)
    shutil.copy(course.write_file("a.tif", build_blank_tiff(1)), "b.tif")
    course.get_report("a.tif")
    assert course.get_report("b.tif")["documents"][0]["words"] == len(TIDES.split())
    assert count_runs(log_path) == 1
    [directory] = (course.cache_directory / "ocr").iterdir()
    os.utime(directory, (time.time() - 8 * 24 * 3600,) * 2)
    course.get_findings(BEES)
    assert not directory.exists()


@requires_shell
def test_scan_may_take_longer_than_the_parser_timeout(course, tesseract_path, monkeypatch):
    monkeypatch.setattr(limits, "PARSE_TIMEOUT_SECONDS", 6)
    write_mock_tesseract(tesseract_path, TIDES, "sleep 7")
    course.write_file("scan.tif", build_blank_tiff(1))
    assert course.get_report("scan.tif")["documents"][0]["words"] == len(TIDES.split())


@requires_shell
@pytest.mark.skipif(get_core_count() < 2, reason="needs two cores")
def test_pages_of_one_file_are_recognized_concurrently(course, tesseract_path):
    log_path = tesseract_path.with_suffix(".log")
    barrier = f"for _ in $(seq 200); do [ $(wc -l < '{log_path}') = 2 ] && break; sleep 0.1; done"
    write_mock_tesseract(
        tesseract_path, TIDES, f"{barrier}; [ $(wc -l < '{log_path}') = 2 ] || exit 1"
    )
    course.write_file("scan.tif", build_blank_tiff(2))
    assert course.get_report("scan.tif")["documents"][0]["words"] == 2 * len(TIDES.split())


@requires_shell
def test_text_language_selects_an_installed_model(course, tesseract_path):
    german = "Der Mond zieht zwei Wasserberge um die Erde, und jeder Hafen sieht sie einmal am Tag."
    log_path = write_mock_tesseract(tesseract_path, german, languages="ara deu eng fra osd")
    course.get_report(course.write_file("scan.tif", build_blank_tiff(1)))
    assert [line.split()[3] for line in log_path.read_text().splitlines()] == ["eng", "deu"]


@requires_shell
def test_page_without_legible_text_is_reported(course, tesseract_path):
    write_mock_tesseract(tesseract_path, "")
    course.add_reference("letter.png", encode_images(render_text(TIDES)))
    assert "page 1 was not read: OCR found little" in course.run_cli("index").stdout


@requires_shell
def test_decompression_bomb_is_refused_from_its_header(course, tesseract_path):
    log_path = write_mock_tesseract(tesseract_path, TIDES)
    data = bytearray(encode_images(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", 60_000, 60_000)  # the width and height in IHDR
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    result = course.run_cli("check", course.write_file("bomb.png", bytes(data)))
    assert result.status == 2 and "over the limit of 100 megapixels" in result.stderr
    assert count_runs(log_path) == 0
