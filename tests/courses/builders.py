"""Builders of texts, archives and LMS downloads."""

import io
import random
import zipfile

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
_STOP_WORDS = ["the", "of", "and", "in", "with", "a", "to", "for"]


def generate_paragraph(seed, sentence_count=6):
    """Return a paragraph of pseudo-words. Different seeds share only stop words."""
    rng = random.Random(seed)

    def generate_sentence():
        words = []
        for _ in range(4):
            words += ["".join(rng.choices(_SYLLABLES, k=4)) for _ in range(2)]
            words.append(rng.choice(_STOP_WORDS))
        return " ".join(words[:-1]).capitalize() + "."

    return " ".join(generate_sentence() for _ in range(sentence_count))


def generate_essay(*seeds):
    """Return one paragraph for each of `seeds`."""
    return "\n\n".join(map(generate_paragraph, seeds)) + "\n"


def create_zip_bytes(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_zip(path, files):
    path.write_bytes(create_zip_bytes(files))
    return path


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return directory


def read_visible_files(directory):
    """Return the content of each non-hidden file under `directory`, by relative path."""
    names = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {
        name.as_posix(): (directory / name).read_bytes()
        for name in names
        if not any(part.startswith(".") for part in name.parts)
    }


def format_moodle_path(name, participant_id, file="essay.txt"):
    """Return the path of a submitted file in a Moodle download."""
    return f"{name}_{participant_id}_assignsubmission_file/{file}"


def create_moodle_files(**texts):
    """Return the files of a Moodle download, with one essay for each student name."""
    return {format_moodle_path(name, n): text for n, (name, text) in enumerate(texts.items(), 1)}
