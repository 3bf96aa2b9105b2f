"""Weighs the matches with submissions among the references, as for classmates."""

from collections import defaultdict
from collections.abc import Sequence

from plagls.analysis.segmentation import analyze_text
from plagls.analysis.tokenizer import HashArray
from plagls.collusion.evidence import (
    Decision,
    PairWording,
    SharedWording,
    decide_pairs,
    hash_bigrams,
)
from plagls.collusion.ngrams import OwnerCounts
from plagls.collusion.parsed_submissions import ParsedSubmission
from plagls.collusion.submission_checker import SubmissionResult
from plagls.core.authors import Author
from plagls.index.reader import IndexReader


def filter_prior_findings(
    submissions: Sequence[ParsedSubmission],
    results: Sequence[SubmissionResult],
    bigrams: Sequence[HashArray],
    owner_ids: Sequence[int],
    index: IndexReader,
) -> list[SubmissionResult]:
    """Keep the `prior_findings` of each student and source author that would be a pair.

    Wording is weighed against the class and every reference that a finding names. The sequences
    have one element for each file of the class, and `index` is the course's.
    """

    def get_source_owner(doc_id: int) -> Author | int:
        return index.documents[doc_id].metadata.submitted_by or doc_id

    wordings: dict[tuple[Author, Author | int], list[SharedWording]] = defaultdict(list)
    paths = set()
    for submission, result in zip(submissions, results, strict=True):
        for finding, _, source_id, wording in result.prior_findings:
            paths |= {source.path or "" for source in finding.sources}
            if wording:
                wordings[submission.author, get_source_owner(source_id)].append(wording)
    if not wordings:
        return list(results)
    source_ids = sorted(i for i in map(index.find_doc_id, paths) if i is not None)
    id_by_owner = {get_source_owner(i): len(submissions) + n for n, i in enumerate(source_ids)}
    source_texts = (index.read_document(doc_id).text.masked for doc_id in source_ids)
    counts = OwnerCounts(
        [*bigrams, *(hash_bigrams(analyze_text(text)) for text in source_texts)],
        [*owner_ids, *(id_by_owner[get_source_owner(doc_id)] for doc_id in source_ids)],
    )
    decisions = decide_pairs(
        {key: PairWording([side]) for key, side in wordings.items()},
        counts,
        len({submission.author for submission in submissions}),
    ).by_pair
    return [
        result._replace(
            prior_findings=[
                weighted
                for weighted in result.prior_findings
                if decisions[submission.author, get_source_owner(weighted.source_doc_id)]
                is Decision.REPORTED
            ]
        )
        for submission, result in zip(submissions, results, strict=True)
    ]
