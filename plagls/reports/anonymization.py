"""Replaces students' names with pseudonyms. `services.source_access` does all redaction."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath

from msgspec import structs

from plagls.analysis.language_detection import get_multilingual_stop_set
from plagls.analysis.segmentation import analyze_text
from plagls.collusion.results import ClassComparison, CommonPassage, PairMatch
from plagls.core.attribution_faults import Misquotation, WrongCitation
from plagls.core.authors import Author, IdScope
from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding, Source
from plagls.core.metadata import DocumentMetadata
from plagls.engine.result import CheckReport, Result
from plagls.parsing.document import AnnotationKind, MaskedText
from plagls.services.source_access import redact_notices

_MASK_CHARACTER = "█"
_WORD = re.compile(r"\w+")
_NAME_PART = re.compile(r"[^\W_]+")
_EMAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,255}\w")
_MAX_NAME_WORDS = 5
_MIN_ID_CHARS = 5  # a shorter number could be a year or a count
_MAX_SUFFIX_CHARS = len(".html")  # a longer suffix could be part of a name

type _Owner = Author | str  # a file without an author is its own owner, identified by its path


def anonymize_report(report: CheckReport) -> CheckReport:
    pseudonymizer = _Pseudonymizer(report.results)
    return CheckReport(
        list(map(pseudonymizer.anonymize_result, report.results)),
        pseudonymizer.anonymize_skipped(report.skipped, {}),
        report.scope,
        redact_notices(report.notices),
    )


def anonymize_comparison(comparison: ClassComparison) -> ClassComparison:
    """A student's number is their rank in `comparison`, so the named report is the lookup table."""
    pseudonymizer = _Pseudonymizer(
        comparison.results, comparison.skipped_file_authors.values(), comparison.aliases
    )
    pseudonyms = pseudonymizer.pseudonyms
    groups = dict.fromkeys(student.group for student in comparison.students if student.group)
    group_pseudonyms = {group: f"Group {number}" for number, group in enumerate(groups, 1)}
    students = [
        replace(
            student,
            author=pseudonyms[student.author],
            group=group_pseudonyms.get(student.group, ""),
            results=list(map(pseudonymizer.anonymize_result, student.results)),
        )
        for student in comparison.students
    ]
    pairs = [
        replace(
            pair,
            authors=(pseudonyms[pair.authors[0]], pseudonyms[pair.authors[1]]),
            matches=[
                PairMatch(pseudonymizer.anonymize_path(path), pseudonymizer.anonymize_finding(f))
                for path, f in pair.matches
            ],
        )
        for pair in comparison.pairs
    ]
    common_passages = [
        CommonPassage(
            pseudonymizer.masker.mask_names(text),
            # In order of number, since `authors` is in alphabetical order.
            tuple(pseudonym for owner, pseudonym in pseudonyms.items() if owner in authors),
            is_ambiguous,
        )
        for text, authors, is_ambiguous in comparison.common_passages
    ]
    return ClassComparison(
        students,
        pairs,
        common_passages,
        {pseudonymizer.anonymize_path(p): spans for p, spans in comparison.common_spans.items()},
        pseudonymizer.anonymize_skipped(comparison.skipped, comparison.skipped_file_authors),
        comparison.scope,
        redact_notices(comparison.notices),
        skipped_file_authors={
            pseudonymizer.anonymize_path(path, author): pseudonyms[author]
            for path, author in comparison.skipped_file_authors.items()
        },
        has_unknown_source=comparison.has_unknown_source,
    )


def _get_owner(result: Result) -> _Owner:
    return result.document.metadata.submitted_by or result.path


class _NameMasker:
    """Masks names, ids and email addresses character by character, which preserves offsets."""

    def __init__(self, owners: Iterable[_Owner]) -> None:
        name_parts: set[str] = set()
        joined_names: set[str] = set()
        for owner in owners:
            name = owner.name if isinstance(owner, Author) else PurePath(owner).stem
            parts = _NAME_PART.findall(name.casefold())
            if len(parts) > 1:
                joined_names.add("".join(parts))
            name_parts.update(part for part in parts if len(part) > 1 and not part.isdecimal())
            if (
                isinstance(owner, Author)
                and owner.id.scope is IdScope.ACCOUNT
                and len(owner.id.key) >= _MIN_ID_CHARS
            ):
                name_parts.add(owner.id.key.casefold())
        self._full_names = joined_names | name_parts
        # Stop words such as "Will" and "An" are masked only as part of a full name.
        stop_set = get_multilingual_stop_set()
        self._name_parts = {
            part for part in name_parts if not stop_set.contains(analyze_text(part).hashes).all()
        }

    def mask_names(self, text: str) -> str:
        characters = list(_EMAIL_ADDRESS.sub(lambda match: _MASK_CHARACTER * len(match[0]), text))
        window: list[re.Match[str]] = []  # the last consecutive words that are not in lower case
        for word in _WORD.finditer(text):
            folded = word[0].casefold()
            if word[0].islower() and folded.isalpha():
                window = []
                continue
            window = [*window[1 - _MAX_NAME_WORDS :], word]
            name_words = [word] if folded in self._name_parts else []
            for start in range(len(window) - 1):
                if self._is_full_name([match[0].casefold() for match in window[start:]]):
                    name_words += window[start:]
            for match in name_words:
                characters[match.start() : match.end()] = _MASK_CHARACTER * len(match[0])
        return "".join(characters)

    def _is_full_name(self, words: list[str]) -> bool:
        # Canvas writes a name as one word with the family name first, so try every rotation.
        return any("".join(words[i:] + words[:i]) in self._full_names for i in range(len(words)))


class _Pseudonymizer:
    """Numbers students and their files, in order of first occurrence."""

    def __init__(
        self,
        results: Collection[Result],
        other_authors: Iterable[Author] = (),
        aliases: Iterable[Author] = (),
    ) -> None:
        source_authors = [
            author
            for result in results
            for finding in result.findings
            for source in finding.sources
            if (author := source.metadata.submitted_by)
        ]
        owners = dict.fromkeys([*map(_get_owner, results), *other_authors, *source_authors])
        self.pseudonyms: dict[_Owner, Author] = {
            owner: Author.from_name(f"Student {number}") for number, owner in enumerate(owners, 1)
        }
        self.masker = _NameMasker([*owners, *aliases])
        self._source_paths = {s.path for r in results for f in r.findings for s in f.sources}
        self._paths: dict[str, str] = {}
        self._file_counts = Counter[_Owner | None]()
        for result in results:
            self.anonymize_path(result.path, _get_owner(result))

    def anonymize_path(self, path: str, owner: _Owner | None = None) -> str:
        """Return the pseudonym of `path`. `owner` is used only on the first call for a path."""
        if path not in self._paths:
            self._file_counts[owner] += 1
            directory = f"{self.pseudonyms[owner].name}/" if owner else ""
            suffix = PurePath(path).suffix
            if len(suffix) > _MAX_SUFFIX_CHARS:
                suffix = ""
            self._paths[path] = f"{directory}file {self._file_counts[owner]}{suffix}"
        return self._paths[path]

    def anonymize_finding(self, finding: Finding) -> Finding:
        other_sources = tuple(map(self._anonymize_source, finding.other_sources))
        finding = replace(finding, other_sources=other_sources)
        if hidden := finding.hidden_text:
            excerpt = self.masker.mask_names(hidden.excerpt)
            return replace(finding, hidden_text=hidden._replace(excerpt=excerpt))
        source = finding.source and self._anonymize_source(finding.source)
        fault = finding.attribution_fault
        if isinstance(fault, WrongCitation):
            fault = structs.replace(fault, cited_text=self.masker.mask_names(fault.cited_text))
        elif isinstance(fault, Misquotation):
            differences = (
                difference._replace(quoted_text=self.masker.mask_names(difference.quoted_text))
                for difference in fault.differences
            )
            fault = Misquotation(tuple(differences))
        return replace(finding, source=source, attribution_fault=fault)

    def anonymize_result(self, result: Result) -> Result:
        owner = _get_owner(result)
        text = MaskedText.from_plain_text("")  # no report shows a file that is in no finding
        if result.findings or result.path in self._source_paths:
            original = result.document.text
            raw = self.masker.mask_names(original.raw)
            has_markup = original.masked != original.raw
            text = MaskedText(raw, self.masker.mask_names(original.masked) if has_markup else raw)
            # The label of a citation is free text, which may contain a name.
            annotations = (
                a
                if a.kind in (AnnotationKind.HIDDEN, AnnotationKind.TABLE_CELL)
                else a._replace(label="")
                for a in original.annotations
            )
            text = text._replace(annotations=tuple(annotations))
        metadata = DocumentMetadata().with_submitter(self.pseudonyms[owner])
        return replace(
            result,
            path=self.anonymize_path(result.path, owner),
            root_path=result.root_path and self.anonymize_path(result.root_path, owner),
            document=replace(result.document, text=text, metadata=metadata),
            findings=list(map(self.anonymize_finding, result.findings)),
            unchecked_works=list(map(self.masker.mask_names, result.unchecked_works)),
        )

    def anonymize_skipped(
        self, skipped: Sequence[SkippedFile], author_by_path: Mapping[str, Author]
    ) -> list[SkippedFile]:
        return [
            SkippedFile(
                self.anonymize_path(path, author_by_path.get(path)), reason.replace(path, "it")
            )
            for path, reason in skipped
        ]

    def _anonymize_source(self, source: Source) -> Source:
        """Return `source` itself if it is redacted or is course material."""
        author = source.metadata.submitted_by
        if source.path is None or not (author or source.path in self._paths):
            return source
        metadata = DocumentMetadata()
        if author:
            metadata = metadata.with_submitter(self.pseudonyms[author])
        return replace(
            source,
            path=self.anonymize_path(source.path, author),
            text=self.masker.mask_names(source.text or ""),
            metadata=metadata,
        )
