import random

import pytest
from courses.builders import generate_essay, generate_paragraph
from web.classroom import ESSAYS, SCORES, Classroom


def test_excluding_a_source_affects_only_its_matches(classroom):
    classroom.submit_decision(classroom.find_student_url("Ada Byrne"), "exclude", index=1)
    assert classroom.read_scores() == SCORES | {"Ada Byrne": 0.25}
    classroom.upload_class(ESSAYS | {"Eve Ford": generate_essay(6, 9)})
    assert classroom.read_scores() == SCORES | {"Ada Byrne": 0.25, "Eve Ford": 0}
    classroom.submit_decision(f"{classroom.url}/decisions", "undo")
    assert classroom.read_scores() == SCORES | {"Eve Ford": 0.5}


def test_marked_prompt_is_set_aside_in_every_submission(site):
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_reading(content=generate_essay(5, 6))
    essays = {"Ada Byrne": generate_essay(5, 2), "Ben Cole": generate_essay(5, 6, 3, 4)}
    classroom.upload_class(essays)
    assert classroom.read_scores() == {"Ada Byrne": 0.5, "Ben Cole": 0.5}
    classroom.submit_decision(classroom.find_student_url("Ada Byrne"), "prompt")
    assert classroom.read_scores() == {"Ada Byrne": 0, "Ben Cole": 0.25}


def test_dismissal_follows_its_passage_into_a_new_attempt(classroom):
    classroom.submit_decision(classroom.find_pair_url(), "dismiss")
    # Paragraph 1 moves, and paragraph 8 is newly copied.
    classroom.upload_class(ESSAYS | {"Ben Cole": generate_essay(8, 9, 3, 1)})
    assert classroom.read_scores() == {"Ada Byrne": 0.5, "Ben Cole": 0.25, "Cy Dunn": 0}


def test_dismissed_pair_keeps_its_position_in_the_review(classroom):
    classroom.upload_class(
        ESSAYS | {"Eve Ford": generate_essay(4, 9, 10), "Cy Dunn": generate_essay(4, 7, 11)}
    )
    pair_url = classroom.find_pair_url()
    [next_url] = classroom.get_page(pair_url).xpath("//a[@rel='next']/@href")
    classroom.submit_decision(pair_url, "dismiss")
    assert classroom.get_page(pair_url).xpath("//a[@rel='next']/@href") == [next_url]


def test_hidden_text_is_flagged_until_it_is_dismissed(each_database_site):
    site = each_database_site
    classroom = Classroom(site.owner, site.run_jobs)
    padded = f"<p>{generate_paragraph(1)}</p><p style='color:white'>{generate_essay(2, 3, 4)}</p>"
    files = [("files", ("Ada.html", padded)), ("files", ("Ben.txt", generate_essay(5)))]
    classroom.post_form(f"{classroom.url}/submissions", files=files)
    site.run_jobs()
    assert [row["hidden_text"] for row in classroom.read_rows().values()] == ["yes", ""]
    classroom.submit_decision(classroom.find_student_url("Ada"), "dismiss")
    assert [row["hidden_text"] for row in classroom.read_rows().values()] == ["", ""]


def test_dismissal_needs_a_reason_and_a_current_match(classroom):
    key = classroom.get_page(classroom.find_pair_url()).xpath("//input[@name='finding']/@value")[0]
    for fields, expected in [
        ({"action": "dismiss", "finding": key}, "Give a reason"),
        ({"action": "dismiss", "finding": "1-2-3-4", "reason": "x"}, "Reload"),
        ({"action": "undo", "decision": "99"}, "Reload"),
        ({"action": "other"}, "must be dismiss"),
    ]:
        response = classroom.client.post(f"{classroom.url}/decisions", data=fields)
        assert (response.status_code, expected in response.json()["error"]) == (400, True)
    assert classroom.read_scores() == SCORES


@pytest.mark.parametrize("seed", range(2))
def test_random_decisions_only_lower_scores_survive_a_check_and_undo(site, seed):
    rng = random.Random(seed)
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_reading()
    essays = {}
    for number in range(6):
        seeds = [*rng.sample(range(1, 9), 2), 10 + number, 20 + number]
        essays[f"Student {number}"] = generate_essay(*rng.sample(seeds, len(seeds)))
    classroom.upload_class(essays)
    initial_rows = classroom.read_rows()
    decision_count = 0
    for action in rng.sample(["dismiss", "prompt", "exclude"], 3):
        before = classroom.read_scores()
        if names := [name for name, score in before.items() if score]:
            classroom.submit_decision(classroom.find_student_url(rng.choice(names)), action)
            decision_count += 1
            assert all(0 <= score <= before[n] for n, score in classroom.read_scores().items())
    decided_rows = classroom.read_rows()
    assert decided_rows != initial_rows
    classroom.check_again()
    assert classroom.read_rows() == decided_rows
    for _ in range(decision_count):
        classroom.submit_decision(f"{classroom.url}/decisions", "undo", index=-1)
    assert classroom.read_rows() == initial_rows
