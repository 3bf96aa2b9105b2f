import textwrap

import pytest

from plagls.attribution.reference_lists import find_reference_lists
from plagls.parsing.document import MaskedText

PROSE = (
    "The moon drags two bulges of water around the turning planet every single day. "
    "Narrow bays funnel that water until it climbs far above its level in the open sea."
)
ENTRIES = [
    "Ames, A., & Bell, B. (2019). How the moon moves the water of the sea. Tides, 4(2), 1-9.",
    "Ames, A. (2019) How the moon moves the water of the sea. London: Example Press.",
    "Ames, A. (2019). How the moon moves the water of the sea.",
    'Ames, Ada. "How the Moon Moves the Sea." Tide Letters, vol. 4, no. 2, 2019, pp. 1-9.',
    "Ames, Ada, and Bo Bell. Tides and Their Causes. Boston: Example, 2019.",
    "Ames, A.B., and B. Bell. 2019. How the moon moves the water of the sea. Tides 4: 1-9.",
    "Ames AB, Bell B. How the moon moves the water of the sea. Tide Lett. 2019 May;4(2):1-9.",
    "[1] A. Ames and B. Bell, “How the moon moves the water of the sea,” Tides, vol. 4, 2019.",
    "1. A. Ames, How the moon moves the water of the sea, Tide Lett. 4 (2019) 1-9.",
    "van der Berg, B. (2019). Why it is that the sea will rise. In A. Ames (Ed.), "
    "What we know of the sea and of its tides (pp. 1-9). Example.",
    "World Tide Office. (n.d.). How the moon moves the water of the sea. https://example.org/a",
    "Müller, Ada (2019): Wie der Mond das Wasser bewegt. Berlin: Beispiel, S. 1-9.",
    "Иванов А. А. Как луна движет воду в открытом море. М.: Пример, 2019. 120 с.",
    "[1] 张三. 月球如何移动海水的初步研究与分析[J]. 潮汐学报, 2019, 4(2): 1-9.",
]


def find_list_texts(text):
    return [span.get_text(text) for span in find_reference_lists(MaskedText.from_plain_text(text))]


@pytest.mark.parametrize("entry", ENTRIES)
@pytest.mark.parametrize("width", [70, 1000])
@pytest.mark.parametrize("separator", ["\n", "\r\n\r\n"])
def test_reference_list_is_detected_without_heading(entry, width, separator):
    reference_list = separator.join([textwrap.fill(entry, width, subsequent_indent="    ")] * 3)
    assert find_list_texts(f"{PROSE}\n\n{reference_list}\n\n{PROSE}") == [reference_list]


@pytest.mark.parametrize(
    "heading", ["References", "WORKS CITED:", "7. Literaturverzeichnis", "Références", "参考文献"]
)
@pytest.mark.parametrize("entry", [ENTRIES[7], "Ames, Ada. Tides and Their Causes. Example."])
def test_one_entry_is_detected_under_heading(heading, entry):
    assert find_list_texts(f"{PROSE}\n{heading}\n{entry}") == [f"{heading}\n{entry}"]


@pytest.mark.parametrize("separator", [" ", "\n", "\n\n"])
@pytest.mark.parametrize("entry", ENTRIES)
def test_prose_between_entries_is_not_part_of_list(entry, separator):
    text = f"References\n{entry}{separator}{PROSE}\n{entry}"
    detected_text = " ".join(find_list_texts(text))
    assert detected_text
    assert "bulges" not in detected_text
    assert "funnel" not in detected_text


@pytest.mark.parametrize("heading", ["", "References\n"])
@pytest.mark.parametrize(
    "line",
    [
        PROSE,
        f"1. {PROSE} (Ames, 2019).",
        f"Ames (2019) argues that this is so in every sea. {PROSE}",
        f"However, Ames, Bell and Cole (2019) doubt that it is so in every sea. {PROSE}",
        f"Finally, Ames and her crew sailed around the whole of the bay in May, 2019. {PROSE}",
        f'"The moon drags two bulges of water around the planet" (Ames, 2019). {PROSE}',
        "1. Heat the flask.\n2. Add the salt.\n3. Stir it well.",
    ],
)
def test_prose_is_not_detected_as_reference_list(heading, line):
    assert find_list_texts(heading + f"{line}\n" * 3) == []
