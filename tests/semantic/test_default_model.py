"""Detection with the default model. `make test-model` runs these, and downloads it (480 MB)."""

import json
import re
import subprocess
import sys

import pytest
from courses.builders import create_moodle_files, write_files

from plagls import Checker
from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.spans import Span
from plagls.detection.detector import Query
from plagls.detection.paraphrase.passages import ScoredSentence, select_passages
from plagls.engine.document_analysis import DocumentAnalysis, check_document
from plagls.index.doc_id_set import DocIdSet
from plagls.parsing.document import MaskedText
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import parse_document
from plagls.services.indexing import IndexManager

pytestmark = pytest.mark.default_model

BEAVERS = [
    "Beavers build their dams from branches, mud and stones, and mend them every autumn.",
    "The pond behind the dam hides the entrance of their lodge from wolves and bears.",
    "In winter the family lives on twigs that it has anchored to the bottom beneath the ice.",
    "When the nearby willows run out, the animals move on and the pond turns into a meadow.",
]
PASSAGE = " ".join(BEAVERS[:3])
REFERENCES = {
    "beavers.txt": " ".join(["Few mammals change a landscape as much as this rodent.", *BEAVERS]),
    "bread.txt": "Yeast turns the sugars of flour into gas, which makes a loaf rise. "
    "A hot oven then sets the crumb and browns the crust.",
}
TRANSLATIONS = {
    "de": "Biber bauen ihre Dämme aus Ästen, Schlamm und Steinen und bessern sie jeden Herbst aus. "
    "Der Teich hinter dem Damm verbirgt den Eingang ihrer Burg vor Wölfen und Bären. "
    "Im Winter lebt die Familie von Zweigen, die sie unter dem Eis am Grund verankert hat.",
    "es": "Los castores construyen sus presas con ramas, barro y piedras, "
    "y las reparan cada otoño. "
    "El estanque detrás de la presa oculta la entrada de su madriguera a los lobos y los osos. "
    "En invierno la familia vive de ramitas que ha anclado en el fondo, bajo el hielo.",
    "ru": "Бобры строят плотины из веток, грязи и камней и чинят их каждую осень. "
    "Пруд за плотиной скрывает вход в их хатку от волков и медведей. "
    "Зимой семья питается ветками, которые она закрепила на дне подо льдом.",
    "zh": "海狸用树枝、泥土和石头筑坝，并且每年秋天都进行修补。"
    "水坝后面的池塘把巢穴的入口隐藏起来，不让狼和熊发现。"
    "冬天，一家靠固定在冰下水底的树枝为生。",
}
GERMAN = TRANSLATIONS["de"]
GERMAN_ENDING = (
    "Wenn die Weiden in der Nähe ausgehen, ziehen die Tiere weiter "
    "und der Teich wird zu einer Wiese."
)
BEFORE = "Meine Großmutter hat mir als Kind oft von ihrer ersten Reise nach Lissabon erzählt. "
AFTER = " Die Preise für Bahnfahrkarten sind seit dem letzten Jahr deutlich gestiegen."
REWORDED = (
    "Using sticks, clay and rocks, a beaver constructs a barrier, repairing it each fall. "
    "Predators such as bears or wolves cannot see the way into its home, concealed by the "
    "dammed water. During the cold months, they eat small branches stored under the frozen surface."
)


@pytest.fixture(scope="module")
def course_directory(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    (root / "references").mkdir()
    for name, text in REFERENCES.items():
        (root / "references" / name).write_text(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAGLS_CACHE_DIR", str(root / "cache"))
        yield root


@pytest.fixture(scope="module")
def checker(course_directory):
    return Checker.for_folders(course_directory / "references", meaning=True, style="off")


@pytest.fixture(scope="module")
def manager(course_directory):
    manager = IndexManager(Settings(root=str(course_directory), meaning=True, style="off"))
    manager.update()
    manager.update_subwords()
    return manager


def find_passages(checker, text):
    return [(f.code, f.span.get_text(text)) for f in checker.check_text(text).findings]


@pytest.mark.parametrize("language", TRANSLATIONS)
def test_a_translation_is_found_with_its_source(checker, language):
    [finding] = checker.check_text(TRANSLATIONS[language]).findings
    assert (finding.code, finding.severity) == ("translated", "warning")
    assert finding.span == (0, len(TRANSLATIONS[language]))
    assert finding.source.text == PASSAGE


@pytest.mark.parametrize(
    "translation",
    [
        pytest.param(GERMAN_ENDING, id="one sentence"),
        pytest.param(GERMAN.replace("aus. Der", "aus, und der"), id="merged"),
        pytest.param(GERMAN.replace("Steinen und bessern", "Steinen. Sie bessern"), id="split"),
        pytest.param(" ".join(reversed(re.split(r"(?<=\.) ", GERMAN))), id="reordered"),
    ],
)
def test_a_translation_need_not_have_the_sentences_of_its_source(checker, translation):
    assert find_passages(checker, BEFORE + translation + AFTER) == [("translated", translation)]


def test_only_the_translated_sentences_are_marked(checker):
    assert find_passages(checker, BEFORE + GERMAN + AFTER) == [("translated", GERMAN)]


@pytest.mark.parametrize("original_text", [BEFORE, "Tabelle 12 15 18 21 24 27 30 33 36 39 cm.\n\n"])
def test_original_text_inside_a_translation_is_not_marked(checker, original_text):
    text = GERMAN.replace("Im Winter", f"{original_text}Im Winter")
    head, tail = text.split(f" {original_text}")
    assert find_passages(checker, text) == [("translated", head), ("translated", tail)]


def test_repeating_a_translation_does_not_hide_it(checker):
    assert find_passages(checker, f"{GERMAN}\n\n" * 12) == [("translated", GERMAN)] * 12


def test_a_cited_translation_is_only_a_hint(checker):
    [finding] = checker.check_text(f"{BEFORE}{GERMAN[:-1]} (Ames, 2019).{AFTER}").findings
    assert (finding.code, finding.attribution, finding.severity) == ("translated", "cited", "hint")


def test_a_thorough_rewording_is_found(checker):
    assert find_passages(checker, REWORDED) == [("reworded", REWORDED)]


@pytest.mark.parametrize(
    "text",
    [
        "Beavers were hunted almost to extinction for their fur. Since their return to Scotland, "
        "farmers have complained that their dams flood good fields. Their ponds shelter frogs and "
        "young trout. A beaver's teeth never stop growing, so it has to gnaw wood all year.",
        "Biber wurden wegen ihres Fells fast ausgerottet. Seit ihrer Rückkehr klagen Bauern, dass "
        "ihre Dämme gute Felder überfluten. In ihren Teichen leben Frösche und junge Forellen. "
        "Die Zähne eines Bibers wachsen ständig, deshalb muss er das ganze Jahr Holz nagen.",
    ],
)
def test_writing_on_the_same_topic_has_no_findings(checker, text):
    assert find_passages(checker, text) == []


def test_lexical_matches_take_precedence_over_semantic_matches(checker):
    assert find_passages(checker, f"{GERMAN} {BEAVERS[3]}") == [
        ("translated", GERMAN),
        ("copied", BEAVERS[3]),
    ]


def test_an_excluded_reference_is_not_matched(manager):
    document = parse_document("essay.txt", GERMAN.encode())
    assert check_document(manager, "essay.txt", document).findings != []
    assert check_document(manager, "essay.txt", document, DocIdSet.from_ids([0])).findings == []


def test_incremental_analysis_equals_a_batch_check(manager):
    analysis = DocumentAnalysis(manager, IncrementalParser(None))
    text = BEFORE + GERMAN + AFTER
    for version in (REWORDED, GERMAN[:100], AFTER + GERMAN, text):
        analysis.update_text(version)
        findings = analysis.run_all_detectors()
    expected = check_document(manager, "", parse_document("essay.txt", text.encode())).findings
    assert findings == expected != []


def test_the_command_line_lists_every_source_and_opens_no_connection(checker, tmp_path):
    (tmp_path / "references").mkdir()
    for index in range(10):
        (tmp_path / f"references/{index}.txt").write_text(f"Week {index}\n\n{PASSAGE}")
    (tmp_path / "essay.md").write_text(GERMAN.replace("Teich", "**Teich**"), encoding="utf-8")
    script = """if True:
        import os, sys
        forbidden = "socket.connect", "socket.getaddrinfo"
        sys.addaudithook(lambda event, _: event in forbidden and os._exit(9))
        from plagls.cli import main
        sys.exit(main())
    """
    command = [sys.executable, "-c", script, "check", "essay.md", "--meaning", "--format", "json"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert process.returncode == 1, process.stderr
    [finding] = json.loads(process.stdout)["documents"][0]["findings"]
    assert (finding["code"], finding["source"]["text"]) == ("translated", PASSAGE)
    assert finding["source"]["path"].endswith("0.txt")
    assert len(finding["other_sources"]) == 5


def test_align_finds_a_translation_only_with_meaning(checker, tmp_path):
    (tmp_path / "pairs").write_text("essay.txt beavers.txt")
    (tmp_path / "beavers.txt").write_text(REFERENCES["beavers.txt"])
    (tmp_path / "essay.txt").write_text(BEFORE + GERMAN + AFTER, encoding="utf-8")
    span_attributes = f'this_offset="{len(BEFORE)}" this_length="{len(GERMAN)}"'
    for option in ("--meaning", "--no-meaning"):
        command = [sys.executable, "-m", "plagls", "align", "pairs", ".", ".", "out", option]
        subprocess.run(command, cwd=tmp_path, check=True)
        xml = (tmp_path / "out/essay-beavers.xml").read_text()
        assert (span_attributes in xml) == (option == "--meaning")


def test_compare_pairs_a_student_who_translates_a_classmate_only_with_meaning(checker, tmp_path):
    german = f"{GERMAN} {GERMAN_ENDING}"
    texts = {"Ana": " ".join(BEAVERS), "Ben": german, "Cy": REFERENCES["bread.txt"]}
    write_files(tmp_path / "class", create_moodle_files(**texts))
    for option, expected in (("--meaning", [["Ana", "Ben"]]), ("--no-meaning", [])):
        command = [sys.executable, "-m", "plagls", "compare", "class", option, "--format", "json"]
        report = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
        assert [sorted(pair["students"]) for pair in report["pairs"]] == expected


@pytest.mark.parametrize(
    ("context", "is_reported"), [(REFERENCES["bread.txt"], True), (PASSAGE, False)]
)
def test_a_borderline_paraphrase_is_reported_only_if_it_leads_its_context(
    manager, context, is_reported
):
    text = f"{REWORDED}\n\n{context}"
    tokens = analyze_text(text)
    bounds = tokens.get_sentence_bounds().tolist()
    region = []
    for source, start, end in zip(BEAVERS[:3], bounds, bounds[1:], strict=False):
        offset = REFERENCES["beavers.txt"].index(source)
        spans = tokens.get_span(text, start, end), Span(offset, offset + len(source))
        region.append(ScoredSentence(spans[0], 0, spans[1], 1.0, 0.5, Span(start, end), 0, False))
    detector = manager.snapshot.paraphrase_detector
    query = Query(MaskedText.from_plain_text(text), tokens, manager.snapshot.index)
    assert select_passages(region, detector.thresholds) == []
    passages = select_passages(detector.rescore_region(query, region), detector.thresholds)
    assert [passage.span.get_text(text) for passage in passages] == [REWORDED] * is_reported
