"""Compares a class, by checking each submission against one in-memory index of all of them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec import structs

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.collusion.aggregation import aggregate_pairs, aggregate_students
from plagls.collusion.candidates import find_candidate_pairs
from plagls.collusion.common_text import (
    MIN_COMMON_RUN_WORDS,
    MIN_LONG_RUN_WORDS,
    find_common_ranges,
    find_common_tokens,
    find_long_run_pairs,
)
from plagls.collusion.context import ComparisonContext
from plagls.collusion.corpus_partition import CorpusPartition, partition_corpus
from plagls.collusion.evidence import hash_bigrams
from plagls.collusion.hidden_text import add_hidden_text_findings
from plagls.collusion.ngrams import OwnerCounts
from plagls.collusion.parsed_submissions import ParsedSubmission, parse_submissions, require_author
from plagls.collusion.passage_context import PerTokenMask, count_words
from plagls.collusion.prior_work import filter_prior_findings
from plagls.collusion.results import ClassComparison, CommonPassage
from plagls.collusion.submission_checker import check_submission
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.parallel import Cluster, map_parallel
from plagls.core.progress import ProgressCallback
from plagls.core.roster import Roster
from plagls.detection.registry import create_semantic_detector
from plagls.engine.result import ClassScope
from plagls.engine.snapshot import InMemorySnapshotProvider, SnapshotProvider
from plagls.engine.templates import Templates
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.index.reader import IndexReader
from plagls.lms.submission import Submission


def compare_submissions(
    files: Sequence[Submission],
    skipped_files: Sequence[SkippedFile],
    course_provider: SnapshotProvider,
    roster: Roster,
    progress: ProgressCallback,
    cluster: Cluster | None = None,
    ignored_ids: DocIdSet = NO_DOC_IDS,
) -> ClassComparison:
    """Compare `files`, which must all have an author, with each other and with the references.

    The result lists `skipped_files`, followed by the `files` that fail to parse. The
    submissions `ignored_ids` among the references are not compared with.
    """
    submissions, unparsed = parse_submissions(files, roster, progress)
    if not submissions:
        message = "there is no readable submission to compare."
        if failures := [*unparsed, *skipped_files]:
            message += f" {failures[0].path}: {failures[0].reason}."
        raise PlaglsError(message)
    paths = {submission.path for submission in submissions}
    partition = partition_corpus(
        course_provider.snapshot,
        [file for file in files if file.display_path in paths],
        roster,
        ignored_ids,
    )
    tokens = [analyze_text(submission.document.text.masked) for submission in submissions]
    identical_ids = _find_equivalence_classes([t.hashes.tobytes() for t in tokens])
    collaborator_ids = _find_equivalence_classes([s.group or s.author for s in submissions])
    # A group is one owner of its wording, and so are students whose files are all identical.
    owner_classes = _find_equivalence_classes(
        [frozenset(min(identical_ids[i]) for i in doc_ids) for doc_ids in collaborator_ids]
    )
    owner_ids = list(map(min, owner_classes))
    context = _create_context(
        submissions, tokens, collaborator_ids, owner_ids, course_provider, partition
    )
    results = []
    has_model = course_provider.snapshot.settings.meaning
    for result in map_parallel(
        check_submission, context, range(len(submissions)), cluster=cluster, share_memory=has_model
    ):
        results.append(result)
        progress(len(results), len(submissions))
    bigrams = list(map(hash_bigrams, tokens))
    pairs, ambiguous_passages, has_unknown_source = aggregate_pairs(
        submissions, results, identical_ids, owner_ids, OwnerCounts(bigrams, owner_ids)
    )
    results = filter_prior_findings(
        submissions, results, bigrams, owner_ids, course_provider.snapshot.index
    )
    students = add_hidden_text_findings(
        aggregate_students(submissions, results, pairs, roster),
        course_provider.snapshot.template_text,
    )
    common_passages = _find_common_passages(submissions, tokens, [r.common_mask for r in results])
    return ClassComparison(
        students=students,
        pairs=pairs,
        common_passages=sorted(
            common_passages + ambiguous_passages,
            key=lambda passage: (not passage.is_ambiguous, -len(passage.authors)),
        ),
        common_spans={s.path: r.common_spans for s, r in zip(submissions, results, strict=True)},
        skipped=[*skipped_files, *unparsed],
        scope=ClassScope(
            len(submissions),
            len(students),
            len(partition.prior_submissions),
            len(partition.course_material),
        ),
        notices=(),
        skipped_file_authors={
            file.display_path: roster.resolve_author(require_author(file))
            for file in files
            if file.display_path not in paths
        },
        has_unknown_source=has_unknown_source,
        aliases=[a for a in map(require_author, files) if roster.resolve_author(a) != a],
    )


def _find_equivalence_classes(keys: Sequence[Hashable]) -> list[frozenset[int]]:
    """Return, for each of `keys`, the indices of all the keys that equal it."""
    indices_by_key = defaultdict(list)
    for index, key in enumerate(keys):
        indices_by_key[key].append(index)
    classes = {key: frozenset(indices) for key, indices in indices_by_key.items()}
    return [classes[key] for key in keys]


def _create_context(
    submissions: Sequence[ParsedSubmission],
    tokens: Sequence[TokenSequence],
    collaborator_ids: Sequence[frozenset[int]],
    owner_ids: Sequence[int],
    course_provider: SnapshotProvider,
    partition: CorpusPartition,
) -> ComparisonContext:
    common_masks = find_common_tokens([s.document.text for s in submissions], tokens, owner_ids)
    index = IndexReader.from_documents({s.path: s.document for s in submissions})

    def build_adjacency_sets(pairs: set[tuple[int, int]]) -> list[set[int]]:
        neighbors = [set[int]() for _ in submissions]
        for first_id, second_id in pairs:
            if second_id not in collaborator_ids[first_id]:
                neighbors[first_id].add(second_id)
                neighbors[second_id].add(first_id)
        return neighbors

    settings = course_provider.snapshot.settings
    long_run_pairs = find_long_run_pairs(
        [t.hashes for t in tokens], [masks.is_common for masks in common_masks]
    )
    candidate_pairs = long_run_pairs | find_candidate_pairs(index, settings.sensitivity)
    # Template text reaches each check as excluded spans.
    class_settings = structs.replace(settings, style="off", meaning=False, templates=())
    return ComparisonContext(
        course_provider,
        partition,
        InMemorySnapshotProvider(
            class_settings,
            index,
            Templates(documents=course_provider.snapshot.template_documents),
            finds_paraphrases=False,  # `collusion.paraphrases` searches the whole class at once
        ),
        submissions,
        tokens,
        common_masks,
        list(map(min, _find_equivalence_classes([s.document.text for s in submissions]))),
        collaborator_ids,
        build_adjacency_sets(candidate_pairs),
        build_adjacency_sets(long_run_pairs),
        create_semantic_detector(settings) if settings.meaning else None,
    )


def _find_common_passages(
    submissions: Sequence[ParsedSubmission],
    tokens: Sequence[TokenSequence],
    common_masks: Sequence[PerTokenMask],
) -> list[CommonPassage]:
    passages = []
    for doc_id, start, end, doc_ids in find_common_ranges([t.hashes for t in tokens], common_masks):
        authors = sorted({submissions[i].author for i in doc_ids}, key=lambda a: a.label)
        if end - start >= MIN_COMMON_RUN_WORDS and len(authors) > 1:
            submission = submissions[doc_id]
            span = tokens[doc_id].get_span(submission.document.text.masked, start, end)
            is_long = count_words(tokens[doc_id][start:end]) >= MIN_LONG_RUN_WORDS
            passages.append(
                CommonPassage(submission.get_passage_text(span), tuple(authors), is_long)
            )
    return passages
