"""Sentences for the documents that the editor tests create."""

# Verbatim from the sample course's references, unless named REWORDED.
COPIED_WEEK_1 = (
    "A meadow spends much of the sun's energy on evaporation, whereas a paved square sends its "
    "rain down a drain within minutes and has nothing left to evaporate."
)
COPIED_WEEK_2 = (
    "An avenue of a single kind looks handsome, but one new disease can strip it bare in a few "
    "seasons, and its replacement will need a generation to grow."
)
COPIED_WEEK_3 = (
    "Flats on the top floor, with windows on one side only, are the hardest to cool, and they are "
    "often let to the tenants who have the least choice."
)
REWORDED_WEEK_3 = (
    "The hardest flats to cool are top floor ones whose windows face only one side, and tenants "
    "with least choice often rent them."
)
# Matches no reference.
UNMATCHED_SENTENCE = (
    "Public fountains lower the temperature only within a few paces of the spray, yet children "
    "will cross an entire district barefoot to reach one before lunch."
)
