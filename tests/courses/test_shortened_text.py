import pytest

from plagls.reports.escaping import shorten_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The  moon\npulls.", "The moon pulls."),
        ("The moon pulls the sea.", "The moon pulls …"),
        ("月球的引力使海水每天涨落两次这种现象叫做潮汐", "月球的引力使海水每天涨落两次 …"),
    ],
)
def test_text_is_shortened_at_a_space_if_it_has_one(text, expected):
    assert shorten_text(text, 16) == expected
