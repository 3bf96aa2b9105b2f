import re

from paraphrase.texts import LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE, embed_passage

from plagls.detection import index_scale


def test_a_paraphrase_is_traced_although_a_large_index_repeats_all_its_terms(course, monkeypatch):
    """The index counts as 1 GB. In such an index, even a rare word has hundreds of postings."""
    monkeypatch.setattr(index_scale, "_TRAINED_INDEX_TOKENS", 1)
    course.add_reference("lighthouse.txt", LIGHTHOUSE)
    words = re.findall(r"\w+", LIGHTHOUSE)
    for index in range(len(words)):
        phrase = " ".join(words[index : index + 3])
        course.add_reference(f"{index}.txt", f"{phrase} {'and so on ' * 6}" * 70)
    sources = course.get_source_names(embed_passage(LIGHTHOUSE_PARAPHRASE))
    assert sources == ["lighthouse.txt"]
