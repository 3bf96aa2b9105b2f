"""Training examples for the token classifier: the detector's own candidate regions, labelled."""

import random
import re
from collections import defaultdict
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import analyze_text
from plagls.core.spans import Span
from plagls.detection.lexical.alignment import extract_region_features
from plagls.detection.lexical.candidate_regions import find_regions
from plagls.detection.lexical.features import TokenFeatures
from plagls.detection.lexical.seeds import SeedFinder
from plagls.evaluation.pan import read_annotations
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from training.corpora import get_author_id, read_text

ORIGINAL, BORROWED, SUMMARY, UNLABELLED = 0, 1, 2, -1  # token labels
MIN_SEED_SUPPORTS = (1.9, 2.4, 2.4, 3.2)  # sampled, because the threshold affects region shapes
# Texts that share a run of this length have a common source, even if no annotation says so.
MIN_UNLABELLED_RUN_TOKENS = 12
UNLABELLED_MARGIN_TOKENS = 20
MAX_NEGATIVES_PER_PAPER = 30
SUMMARY_OVERSAMPLING = 3  # PAN has few summaries
ENGLISH_INSERTION_COUNT = 9000
MULTILINGUAL_INSERTION_COUNT = 1200
PARAPHRASE_COUNT = 2500


class LabelledRegion(NamedTuple):
    features: TokenFeatures
    labels: np.ndarray  # (tokens,)


class LabelledPassage(NamedTuple):
    span: Span
    source_span: Span | None  # None if it is not annotated
    label: int = BORROWED


class PassageContext(NamedTuple):
    """The text on each side of a passage."""

    before: str
    after: str

    def wrap_passage(self, passage):
        return self.before + passage + self.after

    def get_span(self, passage):
        """Return the span of `passage` in `wrap_passage(passage)`, without trailing whitespace."""
        return Span(len(self.before), len(self.before) + len(passage.rstrip()))


def build_index(text_by_name):
    return IndexReader.from_documents(
        {
            name: ParsedDocument(MaskedText.from_plain_text(text))
            for name, text in text_by_name.items()
        }
    )


def label_regions(
    text, reader, passages, rng, excluded_doc_ids=NO_DOC_IDS, min_supports=MIN_SEED_SUPPORTS
):
    """Yield each candidate region of `text` in `reader`, labelled from the true `passages`."""
    tokens = analyze_text(text)
    seeds = SeedFinder(reader, excluded_doc_ids, rng.choice(min_supports)).find_seeds(tokens)
    for region in find_regions(seeds, tokens):
        query_tokens = tokens[region.start_token : region.end_token]
        excerpt = reader.read_excerpt(region.doc_id, region.start_block, region.end_block)
        source_tokens = excerpt.tokens.shift_by(excerpt.offset)
        features = extract_region_features(text, query_tokens, excerpt).tokens
        is_unlabelled = features.run_lengths >= MIN_UNLABELLED_RUN_TOKENS
        if not passages:
            margin = UNLABELLED_MARGIN_TOKENS
            is_unlabelled = np.convolve(is_unlabelled, np.ones(2 * margin + 1))[margin:-margin] > 0
        labels = np.where(is_unlabelled, UNLABELLED, ORIGINAL).astype(np.int8)
        source_labels = labels[len(query_tokens) :]
        for passage in passages:
            query_range = query_tokens.find_range(passage.span)
            source_range = slice(0, len(source_tokens))
            if passage.source_span:
                source_range = source_tokens.find_range(passage.source_span)
            if query_range.start < query_range.stop and source_range.start < source_range.stop:
                labels[query_range] = passage.label
                source_labels[source_range] = BORROWED if passage.source_span else UNLABELLED
        yield LabelledRegion(features._replace(matrix=features.matrix.astype(np.float16)), labels)


def generate_pan_examples(data_directory, is_training_file, rng):
    directory = data_directory / "pan13"
    for path in sorted(directory.glob("0*/*.xml")):
        stems = path.stem.replace("-source", " source").split()
        query_name, source_name = (f"{stem}.txt" for stem in stems)
        if not is_training_file(query_name):
            continue
        is_summary = "summary" in path.parent.name
        passages = [
            LabelledPassage(case.span, None, SUMMARY)
            if is_summary
            else LabelledPassage(case.span, case.source_span)
            for case in read_annotations(path)[0].cases
        ]
        reader = build_index({source_name: read_text(directory / "src" / source_name)})
        text = read_text(directory / "susp" / query_name)
        for _ in range(SUMMARY_OVERSAMPLING if is_summary else 1):
            yield from label_regions(text, reader, passages, rng)


def generate_negative_examples(paper_by_name, rng):
    """Yield hard negatives: the best-supported regions between papers of different students."""
    reader = build_index(paper_by_name)
    doc_ids_by_author = defaultdict(set)
    for doc_id, document in enumerate(reader.documents):
        doc_ids_by_author[get_author_id(document.path)].add(doc_id)
    for name, text in paper_by_name.items():
        own_doc_ids = DocIdSet.from_ids(doc_ids_by_author[get_author_id(name)])
        regions = label_regions(text, reader, [], rng, own_doc_ids, [min(MIN_SEED_SUPPORTS)])
        yield from islice(regions, MAX_NEGATIVES_PER_PAPER)


def generate_rewrite_examples(data_directory, is_training_file, rng):
    directory = data_directory / "rewrites"
    for path in sorted((directory / "rewritten").iterdir()):
        if is_training_file(path.name):
            reader = build_index({path.name: read_text(directory / "originals" / path.name)})
            text = read_text(path)
            yield from label_regions(text, reader, [LabelledPassage(Span(0, len(text)), None)], rng)


@cache
def split_sentences(text):
    """Return the sentences of `text`, each with its trailing whitespace."""
    tokens = analyze_text(text)
    bounds = pairwise(tokens.get_sentence_bounds().tolist())
    offsets = [tokens.get_span(text, start, end).start for start, end in bounds]
    return [text[start:end] for start, end in pairwise([*offsets, len(text)])]


def sample_edit_rate(max_rate, rng):
    rate = rng.random() * max_rate
    return rate if rng.random() < 0.6 else 0


def obfuscate_sentence(sentence, filler_words, max_edit_rate, rng):
    """Randomly delete, substitute and insert words of `sentence`, and shuffle its clauses."""
    deletion_rate, substitution_rate, insertion_rate = (
        sample_edit_rate(max_edit_rate, rng) for _ in range(3)
    )
    words = []
    for word in sentence.rstrip().rstrip(".").split():
        if rng.random() < insertion_rate / 2:
            words.append(rng.choice(filler_words))
        if rng.random() >= deletion_rate or not words:
            words.append(rng.choice(filler_words) if rng.random() < substitution_rate else word)
    split_count = min(len(words), rng.choice((0, 0, 1, 1, 2, 3)))
    split_indices = sorted(rng.sample(range(len(words)), split_count))
    clauses = [words[start:end] for start, end in pairwise([0, *split_indices, len(words)])]
    rng.shuffle(clauses)
    text = " ".join(word for clause in clauses for word in clause)
    return f"{text[:1].upper()}{text[1:]}. "


def sample_context(sentences, start, end, rng):
    """Return up to 8 sentences on each side of `sentences[start:end]`."""
    before_count, after_count = (rng.choice((0, 1, 1, 2, 3, 8, 8, 8, 8)) for _ in range(2))
    return PassageContext(
        "".join(sentences[max(0, start - before_count) : start]),
        "".join(sentences[end : end + after_count]),
    )


def substitute_topic_words(text, source_text, rng):
    """Replace words of `text` with words of `source_text`, as in original text on its topic."""
    topic_words = [word for word in source_text.split() if len(word) > 4 and word.isalpha()]
    rate = rng.random() * 0.45
    return re.sub(
        r"(?<= )[a-z]{4,}",
        lambda word: rng.choice(topic_words) if topic_words and rng.random() < rate else word[0],
        text,
    )


def label_insertion(passage, context, source_passage, source_context, rng):
    """Return the regions of `passage` in `context`, which derives from `source_passage`."""
    source_text = source_context.wrap_passage(source_passage)
    if rng.random() < 0.5:
        context = PassageContext(*(substitute_topic_words(t, source_text, rng) for t in context))
    if passage.endswith(". ") and rng.random() < 0.2:
        context = PassageContext(f"{context.before}\n\n", f"\n\n{context.after}")
    truth = LabelledPassage(context.get_span(passage), source_context.get_span(source_passage))
    reader = build_index({"source": source_text})
    return label_regions(context.wrap_passage(passage), reader, [truth], rng)


def sample_fragment(words, context, rng):
    """Return at least 12 consecutive `words`, and `context` extended by the other words."""
    start = rng.choice((0, rng.randrange(len(words) - 12)))
    end = rng.choice((len(words), rng.randint(start + 12, len(words))))
    before = context.before + " ".join([*words[:start], ""])
    after = " ".join(["", *words[end:], context.after])
    return " ".join(words[start:end]), PassageContext(before, after)


def add_sentence_frame(context, sentence, rng):
    """Extend `context` with both ends of `sentence`, so that a passage reads as a quotation."""
    words = sentence.split()
    split_index = rng.randint(0, 8)
    prefix = " ".join(words[:split_index])
    suffix = " ".join(words[split_index:][-rng.randint(1, 6) :])
    opening, closing = rng.choice(
        ((" ", " "), (', "', '" '), (' "', '" ('), (": ", ", "), (" ", " ("))
    )
    ending = rng.choice((closing + suffix, "."))
    return PassageContext(context.before + prefix + opening, f"{ending} {context.after}")


def generate_insertion_examples(text_groups, insertion_count, rng):
    """Insert passages of one text into another of its group: verbatim, quoted or obfuscated."""
    text_groups = [texts for texts in text_groups if len(texts) > 1]
    for texts in rng.choices(text_groups, list(map(len, text_groups)), k=insertion_count):
        query_sentences, source_sentences = map(split_sentences, rng.sample(texts, 2))
        index = rng.randrange(len(query_sentences))
        source_start = rng.randrange(len(source_sentences))
        source_end = source_start + rng.choice((1, 1, 1, 1, 1, 2, 2, 3, 4, 7))
        sentences = source_sentences[source_start:source_end]
        context = sample_context(query_sentences, index, index, rng)
        source_context = sample_context(source_sentences, source_start, source_end, rng)
        source_passage = "".join(sentences)
        strategy_sample = rng.random()
        words = source_passage.split()
        if len(analyze_text(source_passage)) < 9:
            continue
        if strategy_sample < 0.2 or len(words) < 13:
            passage = source_passage
        elif strategy_sample < 0.45:
            source_passage, source_context = sample_fragment(words, source_context, rng)
            context = add_sentence_frame(context, query_sentences[index], rng)
            passage = source_passage.rstrip(".")
        else:
            filler_words = "".join(query_sentences[max(0, index - 5) : index + 5]).split()
            max_rate = 0.3 if len(sentences) < 3 else 0.45
            if len(sentences) > 2 and rng.random() < 0.3:
                rng.shuffle(sentences)
            passage = "".join(obfuscate_sentence(s, filler_words, max_rate, rng) for s in sentences)
        yield from label_insertion(passage, context, source_passage, source_context, rng)


def generate_paraphrase_examples(data_directory, rng):
    """Concatenate human sentence paraphrases into passages."""
    columns = (
        read_text(data_directory / f"pan10-paraphrases/pan-train{suffix}").split("\n")
        for suffix in (".labels", "_s1.txt", "_s2.txt")
    )
    pairs = [
        [f"{sentence.strip().rstrip('.')}. " for sentence in pair]
        for label, *pair in zip(*columns, strict=True)
        if label.strip() == "1"
    ]
    for _ in range(PARAPHRASE_COUNT):
        selected_pairs = rng.sample(pairs, rng.choice((2, 2, 3, 4, 6)))
        source_passage, passage = map("".join, zip(*selected_pairs, strict=True))
        source_context, context = (
            sample_context([pair[column] for pair in rng.sample(pairs, 12)], 6, 6, rng)
            for column in (0, 1)
        )
        yield from label_insertion(passage, context, source_passage, source_context, rng)


def build_datasets(data_directory, is_training_file):
    """Return the examples by dataset name, from files whose name satisfies `is_training_file`."""

    def read_training_texts(directory):
        paths = sorted(directory.iterdir())
        return {path.name: read_text(path) for path in paths if is_training_file(path.name)}

    rng = random.Random(0)
    paper_by_name = read_training_texts(data_directory / "papers/text")
    papers_by_subject = defaultdict(list)
    for name, text in paper_by_name.items():
        papers_by_subject[name[:3]].append(text)
    language_groups = [
        list(read_training_texts(directory).values())
        for directory in sorted((data_directory / "translations").iterdir())
        if directory.is_dir()
    ]
    generators = {
        "pan13": generate_pan_examples(data_directory, is_training_file, rng),
        "negatives": generate_negative_examples(paper_by_name, rng),
        "rewrites": generate_rewrite_examples(data_directory, is_training_file, rng),
        "insertions": generate_insertion_examples(
            papers_by_subject.values(), ENGLISH_INSERTION_COUNT, rng
        ),
        "multilingual insertions": generate_insertion_examples(
            language_groups, MULTILINGUAL_INSERTION_COUNT, rng
        ),
        "paraphrases": generate_paraphrase_examples(data_directory, rng),
    }
    return {name: list(generator) for name, generator in generators.items()}
