"""A class with a group of three, an honest student and an unreadable file."""

from courses.builders import (
    create_moodle_files,
    format_moodle_path,
    generate_essay,
    generate_paragraph,
    write_files,
    write_zip,
)

PARTNER_PARAGRAPHS = {
    "Élan Alphé": ["a1", "shared", "a2", "a3", "a4", "paired", "a5"],
    "Łódź Beta": ["b1", "b2", "b3", "b4", "shared", "b5", "paired"],
}


def write_class(directory, references_directory):
    write_files(references_directory, {"reading.txt": generate_essay(5, 6, 7)})
    texts = {name: generate_essay(*seeds) for name, seeds in PARTNER_PARAGRAPHS.items()}
    texts["Élan Alphé"] += (
        f"\n“{generate_paragraph(5)}” (Author, 2020).\n\n{generate_paragraph(8)}\n\n"
        f"{generate_paragraph(6)[:-1]} (Author, 2020)."
    )
    files = create_moodle_files(
        **texts, gammathird=generate_essay("third", "shared", "c"), Honest=generate_essay("own")
    )
    files[format_moodle_path("Unread Delta", 9, "essay.pdf")] = "damaged"
    return write_zip(directory / "class.zip", files)
