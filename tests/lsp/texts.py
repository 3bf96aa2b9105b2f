"""Reference passages, and original text to put around them."""

import random

TIDES = (
    "The moon drags two bulges of water around the planet, and every harbour meets each of them "
    "once a day. Narrow estuaries funnel the flood until it climbs the river as a breaking wave."
)
BEES = (
    "A forager that has found clover returns to the hive and dances on the comb in darkness. "
    "The angle of her waggle tells her sisters the bearing of the flowers from the sun."
)
GLACIERS = (
    "Snow that survives several summers is pressed into blue ice, which creeps downhill under its "
    "own weight. Boulders frozen into the base scour the valley floor into a broad trough."
)
ORIGINAL = (
    "My grandmother kept a shop on the corner, and I learned to count change before I could read."
)
ESSAY = f"{ORIGINAL}\n\n{TIDES}\n"  # the copied passage is on line 2


def generate_text(word_count, seed=1):
    """Return paragraphs of 50 random pseudo-words, which match no reference."""
    rng = random.Random(seed)
    syllables = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
    vocabulary = ["".join(rng.choices(syllables, k=3)) for _ in range(5000)]
    sentences = [
        " ".join(rng.choices(vocabulary, k=10)).capitalize() + "." for _ in range(word_count // 10)
    ]
    return "".join(" ".join(sentences[i : i + 5]) + "\n\n" for i in range(0, len(sentences), 5))
