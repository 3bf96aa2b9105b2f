"""Passages that share no wording with each other or with the sample course."""

from textwrap import wrap

from parsing.file_builders import build_docx, build_docx_run, build_pdf, draw_pdf_column

TIDES = (
    "The moon drags two bulges of water around the planet, so the café on the quay floods twice "
    "a day, and the ferrymen read their timetable from the almanac rather than from the clock."
)
BEES = (
    "A returning forager dances on the vertical comb, and the angle of her waggle tells her "
    "sisters where the clover lies, while its duration measures the distance they must fly."
)
GLACIERS = (
    "Beneath the glacier, meltwater lubricates the bedrock each spring, and the ice lurches "
    "downhill, plucking boulders that it will abandon centuries later in a distant moraine."
)
BREAD = (
    "Wild yeast ferments the dough overnight while lactic bacteria sour it, and the gluten traps "
    "their gas until the oven sets the crumb and blisters the crust to a deep mahogany."
)


def make_docx(*paragraphs):
    return build_docx(
        "".join(f"<w:p>{build_docx_run(paragraph)}</w:p>" for paragraph in paragraphs)
    )


def make_pdf(paragraph):
    return build_pdf(draw_pdf_column(50, 50, wrap(paragraph, 70)))
