"""Checks one submission against course material, prior submissions and its classmates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import JOINED
from plagls.collusion.classmate_search import ClassmateSearch
from plagls.collusion.context import ComparisonContext
from plagls.collusion.finding_weigher import FindingWeigher
from plagls.collusion.paraphrases import find_class_paraphrases
from plagls.collusion.passage_context import PerTokenMask
from plagls.collusion.weighted_finding import WeightedFinding
from plagls.core.arrays import find_true_ranges
from plagls.core.authors import Author
from plagls.core.findings import Finding, SourceKind
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span
from plagls.detection.detector import Query
from plagls.engine.document_analysis import check_document
from plagls.engine.snapshot import SnapshotProvider
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet

# Inside a match with course material, an exact run of this length is the material's wording.
_MIN_MATERIAL_RUN_WORDS = 4


class SubmissionResult(NamedTuple):
    word_count: int
    classmate_findings: list[WeightedFinding]
    prior_findings: list[WeightedFinding]  # with other students' work among the references
    own_findings: list[WeightedFinding]
    material_findings: list[WeightedFinding]  # including style shifts
    common_mask: PerTokenMask  # common text that no template or finding explains
    common_spans: list[Span]
    common_word_count: int
    notices: Sequence[str]
    is_complete: bool  # False if a detector failed
    unchecked_works: Sequence[str] = ()


def check_submission(context: ComparisonContext, doc_id: int) -> SubmissionResult:
    return _SubmissionChecker(context, doc_id).check_all_sources()


class _SubmissionChecker:
    def __init__(self, context: ComparisonContext, doc_id: int) -> None:
        self._context = context
        self._doc_id = doc_id
        self._submission = context.submissions[doc_id]
        # Without metadata, `check_document` does not tell kinds of submission apart. The
        # partition does, and is more precise, because it includes groups and duplicates.
        self._document = replace(self._submission.document, metadata=DocumentMetadata())
        self._tokens = context.tokens[doc_id]
        self._common = context.common_masks[doc_id]
        self._is_template = self._mark_template_tokens()
        self._weigher = FindingWeigher(
            context, doc_id, self._is_template | self._common.is_widespread
        )
        self._notices = [*self._document.list_notices(), *self._submission.project.notices]
        self._is_complete = True
        self._unchecked_works: Sequence[str] = ()

    def check_all_sources(self) -> SubmissionResult:
        # Course material comes first, because it sets the masks that the other checks read.
        material_findings = list(self._check_course_material())
        self._weigher.is_excluded |= self._common.is_common
        run_check = partial(self._run_check, self._context.class_provider)
        search = ClassmateSearch(self._context, self._doc_id, self._weigher, run_check)
        classmate_findings = self._add_paraphrases(list(search.find_findings()))
        doc_ids_by_kind = self._context.partition.classify_submissions(
            self._submission.path, self._context.course_provider.snapshot.submissions
        )
        own_ids = doc_ids_by_kind.get(SourceKind.OWN, NO_DOC_IDS)
        findings_by_kind = {
            kind: self._check_prior_submissions(doc_ids, kind, own_ids)
            for kind, doc_ids in doc_ids_by_kind.items()
        }
        own_findings = findings_by_kind.pop(SourceKind.OWN, [])
        is_common = self._common.is_common & ~self._weigher.is_derived
        return SubmissionResult(
            self._tokens.count_words(),
            classmate_findings,
            [weighted for findings in findings_by_kind.values() for weighted in findings],
            own_findings,
            material_findings,
            is_common & ~self._is_template,
            self._get_spans(is_common),
            int(np.count_nonzero(self._tokens.flags[is_common] & JOINED == 0)),
            self._notices,
            self._is_complete,
            self._unchecked_works,
        )

    def _mark_template_tokens(self) -> PerTokenMask:
        mask = np.zeros(len(self._tokens), np.bool_)
        if matcher := self._context.course_provider.snapshot.template_matcher:
            index = self._context.course_provider.snapshot.index
            query = Query(self._document.text, self._tokens, index)
            for span in matcher.find_spans(matcher.create_session(), query):
                mask[self._tokens.find_range(span)] = True
        return mask

    def _get_spans(self, mask: PerTokenMask) -> list[Span]:
        return [
            self._tokens.get_span(self._document.text.masked, start, end)
            for start, end in find_true_ranges(mask).tolist()
        ]

    def _check_course_material(self) -> Iterator[WeightedFinding]:
        material_ids = self._context.partition.course_material
        provider = self._context.course_provider
        if not material_ids and provider.snapshot.settings.style == "off":
            return
        is_counted = ~self._weigher.is_excluded
        for finding in self._run_check(provider, material_ids):
            token_range = self._tokens.find_range(finding.span)
            if finding.source:
                self._weigher.is_derived[token_range] = True
                self._weigher.is_excluded[token_range] |= self._weigher.mark_exact_runs(
                    finding, provider.snapshot.index, _MIN_MATERIAL_RUN_WORDS
                )
            if weighted := self._weigher.filter_short_finding(finding, is_counted[token_range]):
                yield weighted

    def _check_prior_submissions(
        self, doc_ids: DocIdSet, kind: SourceKind, own_ids: DocIdSet
    ) -> list[WeightedFinding]:
        provider = self._context.course_provider
        if kind is SourceKind.EARLIER and own_ids:
            # Given the author's own work, the check drops a source that postdates that work.
            checked = self._run_check(provider, doc_ids | own_ids, self._submission.author)
            findings = [f for f in checked if f.source and not f.source.kind.is_informational]
        else:
            findings = [f for f in self._run_check(provider, doc_ids) if f.source]
        return self._weigher.weigh_findings(findings, provider, kind)

    def _add_paraphrases(self, findings: list[WeightedFinding]) -> list[WeightedFinding]:
        """Return `findings` with their paraphrased words counted, and the other paraphrases."""
        context = self._context
        if not (detector := context.course_provider.snapshot.paraphrase_detector):
            return findings
        provider = context.class_provider
        excluded_ids = DocIdSet.from_ids(context.collaborator_ids[self._doc_id])
        query = Query(self._document.text, self._tokens, provider.snapshot.index, excluded_ids)
        # Independent paraphrases of the same material are paraphrases of each other.
        excluded_spans = self._get_spans(self._weigher.is_excluded | self._weigher.is_derived)
        detectors = list(filter(None, (detector, context.semantic_detector)))
        paraphrases = find_class_paraphrases(
            detectors, query, excluded_spans, (w.finding for w in findings), context.is_common_text
        )
        if paraphrases.failures:
            self._notices += (failure.format_notice() for failure in paraphrases.failures)
            self._is_complete = False
        counted = self._weigher.weigh_findings(paraphrases.findings, provider, SourceKind.CLASSMATE)
        for weighted in findings:
            spans = paraphrases.spans_by_path.get(context.submissions[weighted.source_doc_id].path)
            counted.append(weighted.count_paraphrased_words(self._tokens, spans or ()))
        return counted

    def _run_check(
        self, provider: SnapshotProvider, doc_ids: DocIdSet, author: Author | None = None
    ) -> Sequence[Finding]:
        """Check against the references `doc_ids` only."""
        document = self._document
        if author:
            document = replace(document, metadata=document.metadata.with_submitter(author))
        result = check_document(
            provider,
            "",
            document,
            provider.snapshot.doc_ids - doc_ids,
            roster=self._context.partition.roster,
            excluded_spans=self._get_spans(self._weigher.is_excluded),
            load_catalog=self._submission.project.load_catalog,
        )
        self._notices = list(dict.fromkeys([*self._notices, *result.notices]))
        if provider is self._context.course_provider:
            self._unchecked_works = result.unchecked_works
        if not result.is_complete:
            self._is_complete = False
        # `add_hidden_text_findings` reports hidden text once, given the matches of all the checks.
        return [finding for finding in result.findings if not finding.hidden_text]
