import json
import random
from itertools import combinations

import pytest
from courses.builders import (
    create_moodle_files,
    format_moodle_path,
    generate_essay,
    generate_paragraph,
    write_files,
    write_zip,
)

from plagls import PlaglsError

IDENTICAL_NOTE = "identical: group work?"


@pytest.fixture
def run_compare(run_cli, tmp_path):
    """Return a function that compares a zip of `files`, and returns the JSON and the status."""

    def compare_files(files, *options):
        download = write_zip(tmp_path / "class.zip", files)
        result = run_cli("compare", download, "--format", "json", *options)
        assert result.status in (0, 1), result.stderr
        return json.loads(result.stdout) | {"status": result.status}

    return compare_files


def get_pair_names(report):
    return {"".join(sorted(pair["students"])) for pair in report["pairs"]}


def get_student(report, name):
    return next(student for student in report["students"] if student["name"] == name)


def get_source_names(report, name):
    findings = (f for file in get_student(report, name)["documents"] for f in file["findings"])
    return {finding["source"]["path"].rpartition("/")[2] for finding in findings}


def test_pairs_are_sorted_by_similarity_and_list_passages(run_compare):
    files = create_moodle_files(
        A=generate_essay(1, 2, 3, 4),
        B=generate_essay(1, 2),
        C=generate_essay(4, 5, 6, 7),
        D=generate_essay(8),
    )
    report = run_compare(files)
    first, second = report["pairs"]
    assert (first["students"], first["shares"]) == (["B", "A"], [1, 0.5])
    assert (sorted(second["students"]), second["similarity"]) == (["A", "C"], 0.25)
    [passage] = second["passages"]
    assert passage["text"] == passage["source"]["text"] == generate_paragraph(4)
    assert (report["status"], sorted(report["clusters"][0])) == (1, ["A", "B", "C"])


def test_independent_submissions_have_no_pairs(run_compare):
    report = run_compare(
        create_moodle_files(A=generate_essay(1), B=generate_essay(2), C="Too short.")
    )
    assert (report["status"], report["pairs"]) == (0, [])


def test_best_match_does_not_hide_other_matches(run_compare):
    first = generate_essay(1, 2, 3)
    second = generate_essay(4, 2, 5)
    report = run_compare(create_moodle_files(A=first, B=first, C=second, D=second))
    assert get_pair_names(report) == {"AB", "AC", "AD", "BC", "BD", "CD"}
    assert [pair.get("note") for pair in report["pairs"]] == [IDENTICAL_NOTE] * 2 + [None] * 4


@pytest.mark.parametrize("seed", range(3))
def test_pairs_agree_with_brute_force(run_compare, seed):
    rng = random.Random(seed)
    texts = {
        name: generate_essay(*range(n * 9, n * 9 + 4)).split()
        for n, name in enumerate("ABCDEFGHIJKLM")
    }
    for _ in range(6):
        source, target = rng.sample(list(texts.values()), 2)
        start = rng.randrange(len(source) - 50)
        position = rng.randrange(len(target))
        target[position:position] = source[start : start + 50]

    def get_ngrams(name, length):
        return {tuple(texts[name][n : n + length]) for n in range(len(texts[name]) - length + 1)}

    required, allowed = (
        {a + b for a, b in combinations(texts, 2) if get_ngrams(a, n) & get_ngrams(b, n)}
        for n in (50, 8)
    )
    found = get_pair_names(
        run_compare(create_moodle_files(**{name: " ".join(text) for name, text in texts.items()}))
    )
    assert required
    assert required <= found <= allowed


def test_own_files_are_excluded_and_namesakes_are_distinct(run_compare):
    files = {
        format_moodle_path("A", 1, "draft.txt"): generate_essay(1),
        format_moodle_path("A", 1, "final.txt"): generate_essay(1, 2),
    }
    files |= {
        format_moodle_path("B", 2): generate_essay(3, 4),
        format_moodle_path("B", 3): generate_essay(3, 5),
    }
    assert get_pair_names(run_compare(files)) == {"B [#2]B [#3]"}


def test_plain_directory_has_one_student_per_file_or_subdirectory(run_cli, tmp_path):
    files = {
        "a.txt": generate_essay(1),
        "a.md": generate_essay(1),
        "b/1.txt": generate_essay(2),
        "b/2.txt": generate_essay(2, 1),
    }
    directory = write_files(
        tmp_path / "class", {f"all/{name}": text for name, text in files.items()}
    )
    assert get_pair_names(json.loads(run_cli("compare", directory, "--format", "json").stdout)) == {
        "ab"
    }
    by_file = run_cli("compare", directory, "--format", "json", "--by-file")
    assert get_pair_names(json.loads(by_file.stdout)) == {"ab/2", "b/1b/2"}


def test_course_material_is_excluded_from_pairs_but_reported(run_compare, references_directory):
    write_files(references_directory, {"reading.txt": generate_essay(1, 2)})
    report = run_compare(create_moodle_files(A=generate_essay(1, 3), B=generate_essay(4, 1)))
    assert not report["pairs"]
    assert get_source_names(report, "A") == get_source_names(report, "B") == {"reading.txt"}
    assert get_student(report, "A")["readings"] == 0.5


def test_course_material_with_markup_is_excluded_from_pairs(run_compare, references_directory):
    write_files(
        references_directory,
        {"page.html": " ".join(f"<b>{word}</b>" for word in generate_essay(1).split())},
    )
    assert not run_compare(create_moodle_files(A=generate_essay(1, 3), B=generate_essay(4, 1)))[
        "pairs"
    ]


def test_only_the_words_of_course_material_are_excluded(run_compare, references_directory):
    write_files(references_directory, {"reading.txt": generate_essay(1)})
    [pair] = run_compare(
        create_moodle_files(A=generate_essay(1, 2, 3, 4), B=generate_essay(1, 2, 5, 6))
    )["pairs"]
    assert pair["similarity"] == 0.25


@pytest.mark.parametrize("layout", ["imported", "unpacked"])
def test_prior_submission_is_not_excluded_from_pairs(
    run_compare, run_cli, references_directory, tmp_path, layout
):
    last_year = {
        format_moodle_path("Z", 7, "old.txt"): generate_essay(1),
        format_moodle_path("C", 8, "own.txt"): generate_essay(2),
    }
    if layout == "imported":
        run_cli("import", write_zip(tmp_path / "2025.zip", last_year))
    else:
        write_files(references_directory / "2025", last_year)
    report = run_compare(
        create_moodle_files(A=generate_essay(1, 3), B=generate_essay(4, 1), C=generate_essay(2, 5))
    )
    assert get_pair_names(report) == {"AB"}
    assert get_source_names(report, "A") == {"old.txt", "essay.txt"}
    assert get_student(report, "C")["similarity"] == 0
    assert (get_student(report, "A")["earlier"], get_student(report, "A")["similarity"]) == (
        0.5,
        0.5,
    )


def test_submissions_that_are_also_references_count_once(
    run_compare, run_cli, references_directory, tmp_path
):
    files = create_moodle_files(A=generate_essay(1, 2), B=generate_essay(1, 3), C=generate_essay(4))
    references_directory.mkdir()
    expected = run_compare(files) | {"notices": []}
    run_cli("import", tmp_path / "class.zip")
    assert run_compare(files) == expected
    imported = run_cli("compare", references_directory / "class", "--format", "json")
    assert [student["earlier"] for student in json.loads(imported.stdout)["students"]] == [0, 0, 0]
    assert get_pair_names(json.loads(imported.stdout)) == {"AB"}


def test_common_text_is_excluded_and_listed(run_compare):
    texts = {name: generate_essay(99, n, n + 20, n + 40) for n, name in enumerate("ABCD")}
    texts |= {name: generate_essay(n) for n, name in enumerate("EFGHIJ", 60)}
    report = run_compare(create_moodle_files(**texts | {"B": generate_essay(99, 0, 21, 41)}))
    assert report["common"] == [
        {"text": generate_paragraph(99), "students": list("ABCD"), "ambiguous": True}
    ]
    assert get_pair_names(report) == {"AB"} and report["pairs"][0]["similarity"] == 0.25
    assert (get_student(report, "C")["common"], get_student(report, "C")["similarity"]) == (0.25, 0)


def test_file_that_everyone_submits_is_common_text(run_compare):
    files = create_moodle_files(**{name: generate_essay(n) for n, name in enumerate("ABCDE")})
    files |= {name.replace("essay", "form"): generate_essay(99) for name in files}
    report = run_compare(files)
    assert not report["pairs"] and len(report["common"]) == 1


@pytest.mark.parametrize("own_sentence_count", [0, 1])
def test_essay_shared_by_a_minority_is_not_common_text(run_compare, own_sentence_count):
    colluders = {
        name: generate_essay(1, 2, 3) + generate_paragraph(name, own_sentence_count)
        for name in "ABCD"
    }
    report = run_compare(
        create_moodle_files(**colluders, **{name: generate_essay(name) for name in "EFGH"})
    )
    assert not report["common"] and len(report["pairs"]) == 6


def test_template_text_is_excluded_in_a_class_of_two(run_compare, tmp_path):
    settings = {"plagls.toml": 'templates = ["prompt.txt"]', "prompt.txt": generate_essay(1)}
    write_files(tmp_path / "course", settings)
    assert not run_compare(create_moodle_files(A=generate_essay(1, 2), B=generate_essay(1, 3)))[
        "pairs"
    ]


@pytest.mark.parametrize("citation", ["", "(Author, 2020)"])
def test_shared_quotation_creates_no_pair(run_compare, citation):
    line = generate_paragraph(1, 2)
    texts = {
        "A": f"{generate_paragraph(2)} “{line}” {citation} {generate_paragraph(3)}",
        "B": f"{generate_paragraph(4)} {line}",
    }
    assert not run_compare(create_moodle_files(**texts))["pairs"]


def test_a_long_shared_bibliography_is_listed_without_a_warning(run_compare):
    entries = "".join(
        f"Author{n}, A. (200{n}). {generate_paragraph(n, 1)} Place: Press.\n" for n in range(5)
    )
    report = run_compare(
        create_moodle_files(**{n: f"{generate_essay(n)}\nReferences\n\n{entries}" for n in "AB"})
    )
    assert (get_pair_names(report), report["pairs"][0]["similarity"], report["status"]) == (
        {"AB"},
        0,
        0,
    )


def test_members_of_an_lms_group_are_not_paired(run_compare):
    texts = {
        "Red-A": generate_essay(1),
        "Red-B": generate_essay(1),
        "Blue-C": generate_essay(2),
        "Blue-D": generate_essay(2),
    }
    report = run_compare(create_moodle_files(**texts))
    assert (report["pairs"], report["groups"]) == ([], {"Blue": ["C", "D"], "Red": ["A", "B"]})


def test_synced_group_submissions_are_excluded_for_each_member(run_compare, run_cli, canvas):
    for user in (11, 12):
        canvas.add_submission(
            user, f"Member {user}", ("essay.txt", generate_essay(1).encode()), group="Team"
        )
    run_cli("sync", canvas.address, "--assignment", "Essay")
    report = run_compare(
        {"team_11_5011_essay.txt": generate_essay(1), "other_13_5013_essay.txt": generate_essay(2)}
    )
    assert report["status"] == 0


def test_short_shared_phrase_gives_no_warning(run_compare, run_cli, tmp_path):
    opening = "Inheritance is a basic concept of object oriented programming"
    run_cli(
        "import",
        write_zip(tmp_path / "2025.zip", create_moodle_files(Z=f"{opening}. {generate_essay(1)}")),
    )
    report = run_compare(
        create_moodle_files(
            A=f"{opening}. {generate_essay(2)}", B=f"{opening}. {generate_essay(3)}"
        )
    )
    assert report["status"] == 0


@pytest.mark.parametrize(
    "groups_file_content",
    [
        b"Student One,Student Two\n",
        "\ufeffMembers;\r\n\r\nOne, Student; student two ;Absent\r\n".encode(),
        '"One, Student"\tStudent Two\r\n'.encode("utf-16"),
    ],
)
def test_groups_file_formats(run_compare, tmp_path, groups_file_content):
    files = create_moodle_files(
        **{
            "Student One": generate_essay(1),
            "Student Two": generate_essay(1),
            "C": generate_essay(1, 2),
        }
    )
    (tmp_path / "groups.csv").write_bytes(groups_file_content)
    report = run_compare(files, "--groups", tmp_path / "groups.csv")
    assert get_pair_names(report) == {"CStudent One", "CStudent Two"}


@pytest.mark.parametrize(("options", "is_enabled"), [((), False), (("--style", "segments"), True)])
def test_style_detection_requires_the_option(run_compare, tmp_path, options, is_enabled):
    write_files(tmp_path / "course", {"plagls.toml": 'style = "segments"'})
    german = "Der Mond zieht an dem Wasser, und die Erde dreht sich unter ihm. " * 60
    report = run_compare(create_moodle_files(A=german, B=generate_essay(2)), *options)
    # The style detector, if it runs, adds a notice that the text is not English.
    notices = get_student(report, "A")["documents"][0]["notices"]
    assert bool(notices) == is_enabled, notices


def test_text_report(run_cli, references_directory, tmp_path):
    write_files(references_directory, {"reading.txt": generate_essay(9)})
    files = create_moodle_files(
        A=generate_essay(1), B=generate_essay(1), C=generate_essay(2, 9)
    ) | {format_moodle_path("D", 4, "scan.png"): "?"}
    out = run_cli("compare", write_zip(tmp_path / "class.zip", files)).stdout
    assert f"A (100%) and B (100%): {IDENTICAL_NOTE}" in out
    assert "C: earlier 0%, readings 50%" in out and "scan.png" in out
    assert "3 files of 3 students, 0 files of earlier work and 1 reading; not the web" in out


def test_invalid_input_is_reported(run_cli, tmp_path):
    files = {
        format_moodle_path("A", 1): generate_essay(1),
        format_moodle_path("A", 2): generate_essay(2),
        format_moodle_path("B", 3): generate_essay(3),
    }
    download = write_zip(tmp_path / "class.zip", files)
    write_files(tmp_path, {"namesakes.csv": "A,B", "roster.csv": "B,red", "none/x.png": "?"})
    for arguments, message in [
        ([tmp_path / "absent.zip"], "not a folder or a zip"),
        ([tmp_path / "none"], "no readable submission"),
        ([download, "--student", "A"], "could be A [#1] or A [#2]"),
        ([download, "--student", "Z"], "has no submission"),
        ([download, "--groups", tmp_path / "namesakes.csv"], "line 1: A could be"),
        ([download, "--groups", tmp_path / "roster.csv"], "one group's names on each line"),
    ]:
        result = run_cli("compare", *arguments)
        assert result.status == 2, arguments
        assert message in result.stderr


@pytest.fixture
def blackboard_download(tmp_path):
    """Ann Lee (alee) and Bob Ray (bray) submitted the same essay."""
    files = {}
    for name, user_name in [("Ann Lee", "alee"), ("Bob Ray", "bray")]:
        prefix = f"Essay_{user_name}_attempt_2026-01-02-03-04-05"
        files[f"{prefix}.txt"] = f"Name: {name} ({user_name})\nAssignment: Essay\n\nFiles:\n"
        files[f"{prefix}_essay.txt"] = generate_essay(1)
    return write_zip(tmp_path / "class.zip", files)


@pytest.mark.parametrize("query", ["Ann Lee", "lee, ann", "alee", "Ann Lee [alee]"])
def test_student_is_selected_by_name_or_user_name(run_cli, blackboard_download, query):
    result = run_cli("compare", blackboard_download, "--student", query, "--format", "json")
    assert [file["student"] for file in json.loads(result.stdout)["documents"]] == [
        "Ann Lee [alee]"
    ]


@pytest.mark.parametrize("query", ["2", "#2", "A [#2]"])
def test_namesake_is_selected_by_number(run_cli, tmp_path, query):
    files = {
        format_moodle_path("A", 1): generate_essay(1),
        format_moodle_path("A", 2): generate_essay(2),
    }
    download = write_zip(tmp_path / "class.zip", files)
    result = run_cli("compare", download, "--student", query, "--format", "json")
    assert [file["student"] for file in json.loads(result.stdout)["documents"]] == ["A [#2]"]


def test_groups_file_accepts_user_names(run_cli, blackboard_download, tmp_path):
    groups_path = tmp_path / "groups.csv"
    groups_path.write_text("alee, bray, absent")
    result = run_cli("compare", blackboard_download, "--groups", groups_path, "--format", "json")
    assert json.loads(result.stdout)["groups"] == {"group 1": ["Ann Lee", "Bob Ray"]}
    assert "have no submission: absent" in result.stderr


def test_oversized_subdirectory_gives_a_notice(run_cli, tmp_path):
    files = {f"section/{number}.txt": generate_essay(number) for number in range(4)} | {
        "b.txt": generate_essay(9)
    }
    result = run_cli("compare", write_files(tmp_path / "class", files))
    assert "the 4 files in section count as one student's" in result.stderr


@pytest.mark.parametrize(
    "options", ["", "--anonymise", "--format json", "--format html", "--student A"]
)
def test_detector_failure_gives_a_notice_and_status_2(run_cli, tmp_path, monkeypatch, options):
    def raise_error(self):
        raise PlaglsError("The model is missing.")

    monkeypatch.setattr(
        "plagls.detection.stylometry.detector.StyleDetector.create_session", raise_error
    )
    download = write_zip(
        tmp_path / "class.zip", create_moodle_files(A=generate_essay(1), B=generate_essay(2))
    )
    result = run_cli("compare", download, "--style", "segments", *options.split())
    assert result.status == 2
    assert "check failed. The model is missing." in result.stdout
