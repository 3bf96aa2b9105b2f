"""What `plagls compare` takes as evidence between students, and whom it counts against."""

import json
import random
import re

import pytest
from courses.builders import (
    create_moodle_files,
    format_moodle_path,
    generate_essay,
    generate_paragraph,
    write_files,
    write_zip,
)

from plagls.collusion import class_comparison, submission_checker

QUESTION = (
    "Some towns have proposed closing their central streets to private cars on weekdays, while "
    "shop owners argue that trade would suffer and older residents would lose their independence. "
    "Should your town adopt such a policy? Support your position with specific reasons and "
    "examples from your own experience, reading or observation."
)
NO_SHARED_TEXT = "No two students share text"
UNDECIDED = "cannot be told apart"


@pytest.fixture
def run_compare(run_cli, tmp_path):
    """Return a function that compares students S0, S1, …, and returns the command's result."""

    def compare_texts(texts, *options):
        files = create_moodle_files(**{f"S{n}": text for n, text in enumerate(texts)})
        result = run_cli("compare", write_zip(tmp_path / "class.zip", files), *options)
        assert result.status in (0, 1), result.stderr
        return result

    return compare_texts


@pytest.fixture
def get_report(run_compare):
    return lambda texts: json.loads(run_compare(texts, "--format", "json").stdout)


def generate_class(size):
    return [generate_essay(f"{n}a", f"{n}b", f"{n}c") for n in range(size)]


def get_pairs(report):
    return {tuple(sorted(pair["students"])) for pair in report["pairs"]}


def get_findings(report):
    return {
        student["name"]: [f for document in student["documents"] for f in document["findings"]]
        for student in report["students"]
    }


def replace_words(text, seed, fraction):
    rng = random.Random(seed)
    replacements = iter(generate_paragraph(f"new {seed}", 99).lower().replace(".", "").split())
    return " ".join(next(replacements) if rng.random() < fraction else w for w in text.split())


@pytest.mark.parametrize(("paste_count", "size"), [(2, 12), (3, 24), (6, 24), (20, 100)])
def test_pasted_question_gives_no_pair(get_report, paste_count, size):
    texts = generate_class(size)
    texts[:paste_count] = [f"{QUESTION}\n\n{text}" for text in texts[:paste_count]]
    texts[-1] += "\n" + " ".join(QUESTION.split()[:12])  # a fragment is not the passage
    report = get_report(texts)
    assert get_pairs(report) == set()
    [passage] = report["common"]
    assert (len(passage["students"]), passage["ambiguous"]) == (paste_count, True)


@pytest.mark.parametrize(("is_restated", "expected"), [(True, set()), (False, {("S0", "S1")})])
def test_wording_that_others_use_loosely_counts_for_little(get_report, is_restated, expected):
    statement = generate_paragraph("statement", 3)
    texts = generate_class(12)
    for n in range(12 if is_restated else 2):
        words = statement.split()
        if n >= 2:  # no 8 words in a row remain
            words[n % 6 :: 6] = ["well"] * len(words[n % 6 :: 6])
        texts[n] += "\n" + " ".join(words)
    assert get_pairs(get_report(texts)) == expected


@pytest.mark.parametrize(
    ("ring_size", "size", "edited_fraction"), [(4, 12, 0), (12, 30, 0), (5, 12, 0.15)]
)
def test_long_passage_of_several_students_is_one_group(
    get_report, ring_size, size, edited_fraction
):
    shared = generate_paragraph("ring", 30)
    texts = [generate_paragraph(n, 40) for n in range(size)]
    for n in range(ring_size):
        texts[n] += "\n\n" + replace_words(shared, n, edited_fraction)
    report = get_report(texts)
    assert [set(cluster) for cluster in report["clusters"]] == [{f"S{n}" for n in range(ring_size)}]
    assert len(report["pairs"]) == ring_size * (ring_size - 1) // 2
    assert f"1 group of {ring_size} students" in report["headline"]


def test_prompt_next_to_a_ring_pairs_only_the_ring(get_report):
    texts = generate_class(12)
    for n in range(6):
        shared = generate_paragraph("ring", 30) if n < 3 else ""
        texts[n] = f"{QUESTION}\n\n{shared}\n\n{texts[n]}"
    assert get_pairs(get_report(texts)) == {("S0", "S1"), ("S0", "S2"), ("S1", "S2")}


@pytest.mark.parametrize("options", ["--format text", "--format json", "--format html --anonymise"])
def test_headline_reports_an_ambiguous_passage(run_compare, options):
    texts = generate_class(5)
    texts[:4] = [generate_paragraph("shared", 30) + "\n\n" + text for text in texts[:4]]
    output = run_compare(texts, *options.split()).stdout
    assert "4 students share 1 long passage" in output
    assert UNDECIDED in output
    assert NO_SHARED_TEXT not in output


@pytest.mark.parametrize("is_identical", [False, True])
def test_detector_work_is_linear_in_the_size_of_a_ring(get_report, monkeypatch, is_identical):
    check_document = submission_checker.check_document
    source_counts = []

    def record_check(provider, path, document, excluded_doc_ids, **options):
        source_counts.append(len(provider.snapshot.doc_ids - excluded_doc_ids))
        return check_document(provider, path, document, excluded_doc_ids, **options)

    def map_serially(function, context, items, **_):
        return (function(context, item) for item in items)

    monkeypatch.setattr(submission_checker, "check_document", record_check)
    monkeypatch.setattr(class_comparison, "map_parallel", map_serially)
    texts = generate_class(32)
    for n in range(16):
        texts[n] = generate_paragraph("ring", 20) + ("" if is_identical else "\n\n" + texts[n])
    assert len(get_report(texts)["pairs"]) == 120
    assert sum(source_counts) == (0 if is_identical else 3 * 16)


def test_excerpts_of_an_unknown_reading_give_no_pair(get_report):
    sentences = [generate_paragraph(f"reading {n}", 1) for n in range(40)]
    texts = generate_class(12)
    for n in range(12):  # each excerpt is in two essays
        texts[n] += f"\n{sentences[n]}\n\n{generate_paragraph(n)}\n\n{sentences[(n + 1) % 12]}"
    for n in (0, 6):
        texts[n] += f"\n\n{generate_paragraph(f'own {n}')}\n\n{' '.join(sentences[20:22])}"
    report = get_report(texts)
    assert get_pairs(report) == set()
    assert "not among the references" in report["headline"]


def test_long_quotation_in_both_essays_gives_no_pair(get_report):
    texts = [f"{t}\n“{generate_paragraph('reading')}” (Author, 2020)." for t in generate_class(2)]
    assert get_pairs(get_report(texts)) == set()


def test_copied_commentary_counts_beside_a_longer_quotation(get_report):
    commentary = generate_paragraph("commentary", 5)
    passage = f"“{generate_paragraph('reading', 12)}” {commentary}"
    [pair] = get_report([f"{text}\n{passage}" for text in generate_class(2)])["pairs"]
    assert {passage["severity"] for passage in pair["passages"]} == {"warning"}
    assert min(pair["shares"]) > 0


def test_imported_prompt_is_a_template_between_classmates(run_cli, get_report, tmp_path):
    prompt = generate_paragraph("prompt", 25)
    cartridge = {
        "imsmanifest.xml": """<manifest><resources>
          <resource type="associatedcontent/imscc_xmlv1p1/learning-application-resource">
          <file href="g/essay.html"/><file href="g/assignment_settings.xml"/></resource>
          </resources></manifest>""",
        "g/essay.html": f"<p>{prompt}</p>",
    }
    assert run_cli("import", write_zip(tmp_path / "course.imscc", cartridge)).status == 0
    texts = generate_class(12)
    texts[:5] = [f"{prompt}\n\n{text}" for text in texts[:5]]
    report = get_report(texts)
    assert (report["pairs"], report["common"]) == ([], [])
    assert not any(get_findings(report).values())
    assert "0 readings" in report["compared"]


def test_restated_question_is_no_match_with_earlier_work(run_cli, get_report, tmp_path):
    statement = generate_paragraph("statement", 3)
    earlier = create_moodle_files(Z=f"{generate_essay('z')}\n{statement}\n\n{generate_essay('y')}")
    run_cli("import", write_zip(tmp_path / "2025.zip", earlier))
    texts = generate_class(8)
    for n in range(8):
        words = statement.split()
        if n:
            words[n % 6 :: 6] = ["well"] * len(words[n % 6 :: 6])
        texts[n] += "\n" + " ".join(words)
    texts[7] += f"\n\n{generate_essay('own')}\n{generate_essay('z')}"
    assert [s["name"] for s in get_report(texts)["students"] if s["earlier"]] == ["S7"]


def test_student_report_presumes_no_direction(run_compare):
    texts = [f"{QUESTION}\n\n{text}" for text in generate_class(6)]
    texts[1] = f"{QUESTION}\n\n{generate_essay('0a', 'x')}"
    page = run_compare(texts, "--student", "S0", "--format", "html").stdout
    assert '<span class="common">Some towns' in page
    for output in (page, run_compare(texts, "--student", "S0").stdout):
        assert "who wrote the passage first" in " ".join(output.split())
        assert "not attributed" not in output
        assert "cite" not in output
    [document] = json.loads(run_compare(texts, "--student", "S0", "--format", "json").stdout)[
        "documents"
    ]
    [finding] = document["findings"]
    assert (finding["text"], finding["source"]["kind"]) == (generate_paragraph("0a"), "classmate")


def create_blackboard_files(name, user_name, date, text):
    prefix = f"Essay_{user_name}_attempt_{date}-03-04-05"
    return {
        f"{prefix}.txt": f"Name: {name} ({user_name})\nAssignment: Essay\n\nFiles:\n",
        f"{prefix}_essay.txt": text,
    }


@pytest.mark.parametrize(
    ("term", "kind", "severity", "share"),
    [("autumn", "later", "information", 0), ("spring", "earlier", "warning", 0.5)],
)
def test_only_the_later_author_is_warned(run_cli, tmp_path, term, kind, severity, share):
    terms = {
        "autumn": create_blackboard_files("Ann Lee", "alee", "2025-10-01", generate_essay(1, 2)),
        "spring": create_blackboard_files("Bob Ray", "bray", "2026-03-01", generate_essay(1, 3)),
    }
    for name, files in terms.items():
        run_cli("import", write_zip(tmp_path / f"{name}.zip", files))
    result = run_cli("compare", tmp_path / f"{term}.zip", "--format", "json")
    [student] = json.loads(result.stdout)["students"]
    [finding] = student["documents"][0]["findings"]
    assert (finding["source"]["kind"], finding["severity"]) == (kind, severity)
    assert (student["earlier"], student["similarity"]) == (share, share)
    assert f"{kind} work" in run_cli("compare", tmp_path / f"{term}.zip", "--format", "html").stdout


def test_roster_links_a_changed_name(run_cli, tmp_path):
    earlier = {format_moodle_path("Ann Lee", 7): generate_essay(1, 2)}
    run_cli("import", write_zip(tmp_path / "2025.zip", earlier))
    files = {
        format_moodle_path("Ann Ray", 1): generate_essay(1, 3),
        format_moodle_path("Annie Ray", 2): generate_essay(3, 4),
    }
    download = write_zip(tmp_path / "class.zip", files)
    write_files(tmp_path, {"roster.csv": "Ann Ray,Ann Lee,Annie Ray\n"})
    assert run_cli("compare", download).status == 1
    options = "--roster", tmp_path / "roster.csv", "--format", "json"
    result = run_cli("compare", download, *options)
    report = json.loads(result.stdout)
    assert (result.status, report["pairs"]) == (0, [])
    [[finding]] = get_findings(report).values()
    assert (finding["source"]["kind"], finding["severity"]) == ("own", "information")
    by_alias = run_cli("compare", download, *options, "--student", "Ann Lee")
    assert len(json.loads(by_alias.stdout)["documents"]) == 2


def test_each_pair_of_near_duplicates_shows_its_own_two_texts(get_report):
    quotation = f"As Ames (2019) puts it, “{generate_paragraph('quotation', 2)}”"
    essay = "\n\n".join((generate_paragraph("ring", 15), quotation, generate_paragraph("end", 15)))
    texts = generate_class(16)
    for n in range(6):
        words = essay.split(" ")
        words[20 + 10 * (n // 2)] = f"variant{n // 2}"  # three texts, each twice
        texts[n] = " ".join(words)
    pairs = get_report(texts)["pairs"]
    assert len(pairs) == 15
    for pair in pairs:
        assert pair["similarity"] > 0.85
        variants = {f"variant{int(name[1:]) // 2}" for name in pair["students"]}
        assert set(re.findall(r"variant\d", json.dumps(pair["passages"]))) == variants
