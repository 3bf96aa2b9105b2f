"""The summary at the top of a class report, which is the same in every format."""

from plagls.collusion.results import ClassComparison
from plagls.core.formatting import format_count

_UNKNOWN_SOURCE_NOTE = (
    "Many students use wording from one text that is not among the references, perhaps a reading. "
    "Shorter copies cannot be told apart from it: add it to the references and compare again."
)


def format_headline(comparison: ClassComparison) -> list[str]:
    """Return one or more paragraphs: the result, and then each thing that it leaves undecided."""
    paragraphs = []
    if comparison.pairs:
        paragraphs.append(_format_pair_counts(comparison))
    if unpaired_count := _count_unpaired_students_with_classmate_warnings(comparison):
        verb = "shares" if unpaired_count == 1 else "share"
        paragraphs.append(
            f"{format_count(unpaired_count, 'student')} {verb} text with a classmate's imported "
            "work that is not among these files."
        )
    if ambiguous := [passage for passage in comparison.common_passages if passage.is_ambiguous]:
        student_count = len({author for passage in ambiguous for author in passage.authors})
        paragraphs.append(
            f"{student_count} students share {format_count(len(ambiguous), 'long passage')} that "
            "may be the prompt, a reading or a copy: these cannot be told apart. Read the text "
            "below, which counts against nobody. If it is the prompt, list it in `templates`."
        )
    if not paragraphs:
        if comparison.common_passages or comparison.has_unknown_source:
            paragraphs.append("No pair was found, beyond wording that is common in the class.")
        else:
            paragraphs.append("No two students share text.")
    if unchecked_count := len(comparison.find_unchecked_students()):
        paragraphs.append(
            f"Not checked: {format_count(unchecked_count, 'student')} with no readable file."
        )
    if comparison.has_unknown_source:
        paragraphs.append(_UNKNOWN_SOURCE_NOTE)
    return paragraphs


def _count_unpaired_students_with_classmate_warnings(comparison: ClassComparison) -> int:
    """Their source is a reference, such as a withdrawn attempt, so it cannot form a pair."""
    paired_authors = {author for pair in comparison.pairs for author in pair.authors}
    return sum(
        student.shares.classmates > 0 and student.author not in paired_authors
        for student in comparison.students
    )


def _format_pair_counts(comparison: ClassComparison) -> str:
    student_count = len({author for pair in comparison.pairs for author in pair.authors})
    text = f"{student_count} students share text, in {format_count(len(comparison.pairs), 'pair')}."
    if rings := comparison.find_rings():
        sizes = ", ".join(str(len(ring.authors)) for ring in rings)
        text += (
            f" They include {format_count(len(rings), 'group')} of {sizes} students. A group's "
            "text cannot be told apart from a long prompt or handout: if it is one, list it in "
            "`templates`."
        )
    return text
