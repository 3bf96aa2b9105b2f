"""Source passages, and original text to put around copies of them."""

import random

TIDES = (
    "The moon drags two bulges of water around the planet, and every harbour meets each of them "
    "once a day."
)
ESTUARIES = (
    "Narrow estuaries funnel the incoming flood until it climbs the river as a breaking wave, "
    "which surfers ride for miles inland."
)
MUDFLATS = (
    "When the sea withdraws, wading birds probe the exposed mudflats for worms and shellfish "
    "that have burrowed away from the sun."
)
BEES = (
    "A forager that has found clover returns to the hive and dances on the comb in darkness, "
    "and the angle of her waggle gives the bearing of the flowers."
)
GLACIERS = (
    "Snow that survives several summers is pressed into blue ice, which creeps downhill under its "
    "own weight and scours the valley into a broad trough."
)
COAST = f"Sailors have always watched the shore. {TIDES} {ESTUARIES} {MUDFLATS} Charts show it all."
ORIGINAL_BEFORE = (
    "My grandmother kept a shop on the corner, and I learned to count change before I could read."
)
ORIGINAL_AFTER = (
    "Nobody in our family ever trusted a bank, so the takings slept in a biscuit tin upstairs."
)

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aeiou"]


def generate_sentences(seed, sentence_count):
    """Return sentences of pseudo-words. Different seeds share almost no content words."""
    rng = random.Random(seed)
    templates = (
        "The {} of {} {} was in a {} {} and {} with {} {}.",
        "Some {} {} had {} their {}, but {} {} could not {} it for {}.",
        "It is {} that {} {} by {} {} would {} those {} {}.",
    )
    return [
        rng.choice(templates).format(*("".join(rng.choices(_SYLLABLES, k=3)) for _ in range(8)))
        for _ in range(sentence_count)
    ]
