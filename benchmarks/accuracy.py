"""The lexical detector's accuracy: python -m benchmarks.accuracy --data DIR [EXPERIMENT...]

For figures on held-out documents, train with `--hold-out N --out FILE`, and pass `--half N
--weights FILE` here.
"""

import argparse
import os
import random
import re
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks.corpora import create_large_reference_directory
from plagls import Checker
from plagls.config import Settings
from plagls.core.authors import Author
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span, merge_spans
from plagls.detection.lexical import token_classifier
from plagls.engine.document_analysis import check_document
from plagls.engine.snapshot import InMemorySnapshotProvider
from plagls.evaluation.breakdown import score_kinds
from plagls.evaluation.pan import convert_to_cases, read_annotations
from plagls.evaluation.text_alignment import DocumentPair, align_pairs, parse_paths
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from plagls.parsing.registry import parse_document
from training.corpora import get_author_id, get_fold, read_text

# A sentence of 15 to 36 words inside a paragraph, with no names, numbers or quotations.
PLAIN_SENTENCE_PATTERN = re.compile(r"(?<=[a-z]{3}\. )[A-Z][a-z]*(?:,? [a-z]+){14,35}\.(?= [A-Z])")


@dataclass
class AccuracyContext:
    data_directory: Path
    settings: Settings
    fold: int | None  # the fold to evaluate on; None for all documents

    def is_evaluated(self, file_name):
        return self.fold in (None, get_fold(file_name))

    def list_evaluated_paths(self, relative_directory):
        paths = sorted((self.data_directory / relative_directory).iterdir())
        return [path for path in paths if self.is_evaluated(path.name)]

    def index_directory(self, relative_directory):
        """Return a snapshot provider whose references are the files in `relative_directory`."""
        paths = (self.data_directory / relative_directory).iterdir()
        documents = {path.name: create_submission(path.name, read_text(path)) for path in paths}
        return InMemorySnapshotProvider(self.settings, IndexReader.from_documents(documents))

    def read_pan_annotations(self):
        annotations = read_annotations(self.data_directory / "pan13")
        return [item for item in annotations if self.is_evaluated(item.document)]


def create_submission(file_name, text):
    metadata = DocumentMetadata(submitted_by=Author.from_name(get_author_id(file_name)))
    return ParsedDocument(MaskedText.from_plain_text(text), metadata)


def check_submission(provider, file_name, text):
    """Return the findings in `text`, ignoring references by the author of `file_name`."""
    return check_document(provider, "", create_submission(file_name, text)).findings


def compute_coverage(findings, span):
    """Return the fraction of the characters of `span` that `findings` cover."""
    flagged_spans = merge_spans(finding.span for finding in findings)
    return sum(flagged.get_overlap(span) for flagged in flagged_spans) / (span.end - span.start)


def compute_flagged_fraction(provider, text, start_offset=0):
    document = parse_document("text.txt", text.encode("utf-8-sig"))
    findings = check_document(provider, "", document).findings
    return compute_coverage(findings, Span(start_offset, len(text.rstrip())))


def measure_text_alignment(context):
    """PAN 2013's text-alignment task."""
    annotations = context.read_pan_annotations()
    directory = context.data_directory / "pan13"
    stems = (item.path.stem.replace("-source", " source").split() for item in annotations)
    pairs = [
        DocumentPair(directory / f"susp/{query_stem}.txt", directory / f"src/{source_stem}.txt")
        for query_stem, source_stem in stems
    ]
    documents, _ = parse_paths(path for pair in pairs for path in pair)
    detections = [
        case
        for pair, matches in align_pairs(context.settings, pairs, documents)
        for case in convert_to_cases(pair[0].name, matches)
    ]
    scores = score_kinds(annotations, detections)
    for obfuscation, score in scores.items():
        if "no-plagiarism" not in obfuscation:
            yield f"plagdet, {obfuscation}", score.plagdet
    *_, overall_score = scores.values()
    yield "precision", overall_score.precision
    yield "recall", overall_score.recall
    yield "granularity", overall_score.granularity


def measure_short_answers(context):
    provider = context.index_directory("answers/sources")
    fractions_by_category = {}
    for category in ("cut", "light", "heavy", "non"):
        paths = sorted((context.data_directory / "answers/answers" / category).iterdir())
        fractions = {path: compute_flagged_fraction(provider, read_text(path)) for path in paths}
        fractions_by_category[category] = fractions
        yield f"{category}: fraction flagged", mean(fractions.values())
    # How far does a finding extend into an original answer that follows a borrowed one?
    for category in ("cut", "light", "heavy"):
        fractions = fractions_by_category[category]
        # A file's stem ends with its question's letter. The most flagged answer is stored last.
        prefix_by_question = {
            path.stem[-1]: f"{read_text(path)}\n\n" for path in sorted(fractions, key=fractions.get)
        }
        original_fractions = []
        for path in fractions_by_category["non"]:
            prefix = prefix_by_question[path.stem[-1]]
            text = prefix + read_text(path)
            original_fractions.append(compute_flagged_fraction(provider, text, len(prefix)))
        yield f"original text after a {category} answer: fraction flagged", mean(original_fractions)


def measure_rewrites(context):
    provider = context.index_directory("rewrites/originals")
    texts = map(read_text, context.list_evaluated_paths("rewrites/rewritten"))
    yield "fraction flagged", mean(compute_flagged_fraction(provider, text) for text in texts)


def extract_8grams(text):
    words = re.findall(r"\w+", text.lower())
    return set(zip(*(words[start:] for start in range(8)), strict=False))


def measure_false_positives(context):
    """Check each paper against all papers of the other students."""
    provider = context.index_directory("papers/text")

    def has_false_positive(path):
        text = read_text(path)
        return any(
            extract_8grams(finding.span.get_text(text)).isdisjoint(
                extract_8grams(finding.source.text)
            )
            for finding in check_submission(provider, path.name, text)
        )

    paths = context.list_evaluated_paths("papers/text")
    yield "papers with a finding that shares no word 8-gram", mean(map(has_false_positive, paths))


def obfuscate_sentence(sentence):
    """Delete every sixth word of `sentence`, and swap its halves."""
    words = [word for position, word in enumerate(sentence[:-1].split(), 1) if position % 6]
    middle = len(words) // 2
    return " ".join(words[middle:] + words[:middle]).capitalize() + "."


def measure_single_sentences(context):
    """Insert one sentence of another student into a paragraph of each paper."""
    provider = context.index_directory("papers/text")
    rng = random.Random(2)
    paths = context.list_evaluated_paths("papers/text")
    candidates = [
        (get_author_id(path.name), sentence)
        for path in paths
        for sentence in PLAIN_SENTENCE_PATTERN.findall(read_text(path))
    ]
    overhang_chars = []
    transforms = {"copied": str, "halves swapped, a sixth dropped": obfuscate_sentence}
    for label, transform in transforms.items():
        coverages = []
        for path in paths * 2:
            text = read_text(path)
            offsets = [match.start() for match in PLAIN_SENTENCE_PATTERN.finditer(text)]
            author_id, sentence = rng.choice(candidates)
            if not offsets or author_id == get_author_id(path.name):
                continue
            offset = rng.choice(offsets)
            sentence = transform(sentence)
            span = Span(offset, offset + len(sentence))
            text = f"{text[:offset]}{sentence} {text[offset:]}"
            findings = check_submission(provider, path.name, text)
            findings = [finding for finding in findings if finding.span.get_overlap(span)]
            coverages.append(compute_coverage(findings, span))
            overhang_chars += (max(offset - f.span.start, f.span.end - span.end) for f in findings)
        yield f"{label}: recall", mean(coverage >= 0.8 for coverage in coverages)
    yield "findings that overhang by over 15 characters", mean(n > 15 for n in overhang_chars)


def measure_retrieval(context):
    """Search for PAN's passages in 92 MB of references, with no source given."""
    with tempfile.TemporaryDirectory() as workspace:
        os.environ["PLAGLS_CACHE_DIR"] = f"{workspace}/cache"
        references = create_large_reference_directory(context.data_directory, Path(workspace))
        sensitivity = context.settings.sensitivity
        checker = Checker.for_folders(references, style="off", sensitivity=sensitivity)
        cases_by_document = defaultdict(list)
        for item in context.read_pan_annotations():
            cases_by_document[item.document] += item.cases
        coverages = []
        for name, cases in sorted(cases_by_document.items())[::4]:
            findings = checker.check_file(
                context.data_directory / f"pan13/susp/{name}.txt"
            ).findings
            coverages += (compute_coverage(findings, case.span) for case in cases)
        recall = mean(coverage >= 0.5 for coverage in coverages)
        yield "passages at least half flagged, in every fourth document", recall
        fractions = [
            compute_coverage(checker.check_text(text).findings, Span(0, len(text.rstrip())))
            for text in map(read_text, context.list_evaluated_paths("papers/text"))
        ]
        yield "original papers: % flagged", 100 * mean(fractions)


# Each yields (label, value).
EXPERIMENTS = {
    "alignment": measure_text_alignment,
    "answers": measure_short_answers,
    "rewrites": measure_rewrites,
    "false-positives": measure_false_positives,
    "sentences": measure_single_sentences,
    "retrieval": measure_retrieval,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", choices=EXPERIMENTS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sensitivity", default="normal")
    parser.add_argument("--half", type=int, choices=(0, 1))
    parser.add_argument("--weights", type=Path, default=token_classifier.WEIGHTS_PATH)
    args = parser.parse_args()
    token_classifier.WEIGHTS_PATH = args.weights
    settings = Settings(style="off", sensitivity=args.sensitivity)
    context = AccuracyContext(args.data, settings, args.half)
    for name in args.experiments or EXPERIMENTS:
        for label, value in EXPERIMENTS[name](context):
            print(f"{name:17}{label:62}{value:7.3f}", flush=True)


if __name__ == "__main__":
    main()
