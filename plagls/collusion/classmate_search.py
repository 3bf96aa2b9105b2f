"""Finds what one submission shares with each of its classmates, apart from paraphrases."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from plagls.collusion.context import ComparisonContext
from plagls.collusion.exact_matches import ExactFindingFactory, find_exact_passages
from plagls.collusion.finding_weigher import FindingWeigher
from plagls.collusion.weighted_finding import WeightedFinding
from plagls.core.findings import Finding, SourceKind
from plagls.detection.matching import AlignedPassage
from plagls.index.doc_id_set import DocIdSet

# Of the classmates that share a long run with a file. It keeps a ring's detector work linear.
_MAX_ALIGNED_PARTNERS = 3
# In a larger ring, alignment adds nothing for a partner that has this much of the file verbatim.
_MIN_DUPLICATE_FRACTION = 0.95


class ClassmateSearch:
    def __init__(
        self,
        context: ComparisonContext,
        doc_id: int,
        weigher: FindingWeigher,
        run_check: Callable[[DocIdSet], Sequence[Finding]],
    ) -> None:
        """`run_check` runs the detectors against some files of the class."""
        self._context = context
        self._doc_id = doc_id
        self._text = context.submissions[doc_id].document.text
        self._tokens = context.tokens[doc_id]
        self._index = context.class_provider.snapshot.index
        self._weigher = weigher
        self._run_check = run_check
        self._exact_factory = ExactFindingFactory(self._text, self._tokens, self._index)

    def find_findings(self) -> Iterator[WeightedFinding]:
        """A check assigns a passage to its best source only, so repeat it without those sources."""
        partner_ids = self._context.long_run_ids[self._doc_id]
        yield from self._check_partners(partner_ids)
        remaining_ids = self._context.candidate_ids[self._doc_id] - partner_ids
        while remaining_ids and (findings := self._check_against(remaining_ids)):
            source_ids = {weighted.source_doc_id for weighted in findings}
            remaining_ids -= source_ids
            if len(source_ids) == 1:
                yield from findings
            else:
                for source_id in sorted(source_ids):
                    yield from self._check_against({source_id})

    def _check_partners(self, partner_ids: set[int]) -> Iterator[WeightedFinding]:
        """Partners with the same text are checked once."""
        ids_by_text = defaultdict(list)
        for source_id in sorted(partner_ids):
            ids_by_text[self._context.text_ids[source_id]].append(source_id)
        partners = [(ids, self._find_exact_passages(ids[0])) for ids in ids_by_text.values()]
        # Alignment adds the most for the partners that share the least verbatim.
        partners.sort(key=lambda partner: sum(p.span.end - p.span.start for p in partner[1]))
        is_large_ring = len(partner_ids) > _MAX_ALIGNED_PARTNERS
        for rank, ((source_id, *copy_ids), passages) in enumerate(partners):
            findings = []
            if rank < _MAX_ALIGNED_PARTNERS and not (
                is_large_ring and self._is_duplicate(passages)
            ):
                findings = self._check_against({source_id})
            if not any(w.wording and w.wording.has_long_run for w in findings):
                findings = self._add_exact_findings(findings, passages)
            yield from findings
            for copy_id in copy_ids:
                yield from (self._replace_source(weighted, copy_id) for weighted in findings)

    def _is_duplicate(self, passages: Sequence[AlignedPassage]) -> bool:
        is_counted = ~self._weigher.is_excluded
        shared_count = sum(is_counted[self._tokens.find_range(p.span)].sum() for p in passages)
        return bool(shared_count >= _MIN_DUPLICATE_FRACTION * is_counted.sum())

    def _replace_source(self, weighted: WeightedFinding, doc_id: int) -> WeightedFinding:
        """Move the source of `weighted` to `doc_id`, which has the same text."""
        old = weighted.finding.source
        assert old
        source = replace(self._index.read_source(doc_id, old.span), kind=old.kind, text=old.text)
        finding = replace(weighted.finding, source=source)
        return weighted._replace(finding=finding, source_doc_id=doc_id)

    def _find_exact_passages(self, source_id: int) -> list[AlignedPassage]:
        return find_exact_passages(
            self._text,
            self._tokens,
            self._weigher.is_excluded,
            source_id,
            self._context.submissions[source_id].document.text,
            self._context.tokens[source_id],
        )

    def _add_exact_findings(
        self, findings: list[WeightedFinding], passages: Sequence[AlignedPassage]
    ) -> list[WeightedFinding]:
        """Return `findings`, and those of the `passages` that overlap none of them."""
        exact_findings = [
            finding
            for passage in passages
            if not any(passage.span.get_overlap(w.finding.span) for w in findings)
            for finding in self._exact_factory.create_findings(passage)
        ]
        return findings + self._weigh_findings(exact_findings)

    def _check_against(self, classmate_ids: set[int]) -> list[WeightedFinding]:
        findings = self._run_check(DocIdSet.from_ids(classmate_ids))
        return self._weigh_findings([replace(finding, other_sources=()) for finding in findings])

    def _weigh_findings(self, findings: Sequence[Finding]) -> list[WeightedFinding]:
        provider = self._context.class_provider
        return self._weigher.weigh_findings(findings, provider, SourceKind.CLASSMATE)
