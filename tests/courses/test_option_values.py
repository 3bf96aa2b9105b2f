"""A blank or repeated command-line value is a usage error, never a fallback."""

from pathlib import Path

import pytest
from courses.builders import create_moodle_files, generate_essay, write_zip


@pytest.fixture
def assert_usage_error(run_cli, capsys, monkeypatch):
    write_zip(
        Path("class.zip"), create_moodle_files(Ann=generate_essay(1, 2), Bob=generate_essay(1, 3))
    )
    # If validation regresses, `serve` must not listen, connect or exit the test process.
    monkeypatch.setattr("plagls.cli.serve.run", lambda args: 0)

    def assert_error(arguments, expected):
        with pytest.raises(SystemExit) as raised:
            run_cli(*arguments)
        out, err = capsys.readouterr()
        assert (raised.value.code, out) == (2, "")
        assert expected in err

    return assert_error


@pytest.mark.parametrize("value", ["", " \t"], ids=["empty", "whitespace"])
@pytest.mark.parametrize(
    ("command", "argument_name"),
    [
        ("compare class.zip --student", "--student"),
        ("compare class.zip --stud", "--student"),
        ("compare class.zip --groups", "--groups"),
        ("compare class.zip --scheduler", "--scheduler"),
        ("check class.zip --references", "--references"),
        ("check class.zip", "PATH"),
        ("compare", "FOLDER_OR_ZIP"),
        ("index", "DIR"),
        ("import class.zip --into", "--into"),
        ("sync course --assignment", "--assignment"),
        ("serve --connect", "--connect"),
        ("serve --port 0 --host", "--host"),
        ("serve --port 0 --certificate", "--certificate"),
        ("sweep method=pairs --truth a --suspicious b --sources", "--sources"),
    ],
)
def test_blank_value_is_rejected(assert_usage_error, command, argument_name, value):
    assert_usage_error([*command.split(), value], f"argument {argument_name}: must not be blank")


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("compare class.zip --student Ann --student Bob", "--student"),
        ("compare class.zip --student=Ann --stud=Ann", "--student"),
        ("compare class.zip --groups a.csv --groups b.csv", "--groups"),
        ("check class.zip --format html --format text", "--format"),
        ("check class.zip --meaning --no-meaning", "--meaning/--no-meaning"),
        ("import class.zip --into a --into b", "--into"),
        ("serve --connect 127.0.0.1:1 --connect 127.0.0.1:2", "--connect"),
        ("serve --port 0 --max-writers 1 --max-writers 2", "--max-writers"),
    ],
)
def test_repeated_option_is_rejected(assert_usage_error, command, option):
    assert_usage_error(command.split(), f"argument {option}: must not be repeated")


def test_invalid_value_error_names_the_type(assert_usage_error):
    assert_usage_error(["serve", "--max-writers", "many"], "invalid int value: 'many'")


def test_references_option_is_repeatable(run_cli):
    for name in ("a", "b"):
        Path(name).mkdir()
        Path(name, "reading.txt").write_text(generate_essay(name))
    Path("essay.txt").write_text(generate_essay("a", 1, "b"))
    result = run_cli("check", "essay.txt", "--references", "a", "--references", "b")
    assert result.status == 1 and "2 warnings" in result.stdout


@pytest.mark.parametrize("name", ["-", "?", "\u200b", "王五"])
def test_unknown_student_is_an_error(run_cli, name):
    write_zip(
        Path("class.zip"),
        create_moodle_files(
            Ann=generate_essay(1, 2), 李四=generate_essay(1, 3), **{"…": generate_essay(4)}
        ),
    )
    result = run_cli("compare", "class.zip", f"--student={name}")
    assert (result.status, result.stdout) == (2, "")
    assert "has no submission" in result.stderr
