"""The headline of `plagls compare` agrees with the students' scores."""

import json

from courses.builders import generate_essay, write_zip


def test_headline_reports_a_copy_of_a_classmate_who_is_not_in_the_download(
    run_cli, canvas, tmp_path
):
    essays = {11: generate_essay(1), 12: generate_essay(2), 13: generate_essay(3)}
    essays[14] = f"{generate_essay(4)}\n\n{essays[11]}"
    for user, essay in essays.items():
        canvas.add_submission(user, f"Student {user}", ("essay.txt", essay.encode()))
    run_cli("sync", canvas.address, "--assignment", "Essay")
    files = {f"student{user}_{user}_50{user}_essay.txt": essays[user] for user in (12, 13, 14)}

    result = run_cli("compare", write_zip(tmp_path / "class.zip", files), "--format", "json")

    report = json.loads(result.stdout)
    assert report["pairs"] == []
    assert report["students"][0]["classmates"] > 0.4
    assert report["headline"] == (
        "1 student shares text with a classmate's imported work that is not among these files."
    )
