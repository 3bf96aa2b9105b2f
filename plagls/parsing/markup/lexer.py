"""The table-driven lexer of all markup formats, and the actions that their rules share."""

import re
from collections.abc import Callable, Hashable, Iterable
from io import StringIO
from typing import NamedTuple, cast

from plagls.parsing.document import INLINE_MASK, Annotation, AnnotationKind, MaskedText
from plagls.parsing.incremental import INITIAL_STATE

UNLIMITED = -1
_MAX_SCOPE_DEPTH = 24  # deeper scopes are ignored, which bounds the size of the parser state
_MAX_LABEL_CHARS = 1000

_PARAGRAPH_SEPARATOR = "\N{PARAGRAPH SEPARATOR}"  # replaces a blank line in a 1-character range
_PENDING_INLINE_MASK = "\0"  # becomes INLINE_MASK inside a word, and a space elsewhere
_PENDING_MASK_IN_WORD = re.compile(
    rf"\0(?<=[\w\u0300-\u036f'’{INLINE_MASK}-]\0)\0*+(?=[\w'’{INLINE_MASK}-])"
)
_EMPTY_LINE = re.compile(r"\n[ \t]++(?=\n)")


class LexerScope(NamedTuple):
    """A markup construct that is open at the current offset."""

    name: str  # if `is_masked`, the regular expression that ends the scope
    kind: AnnotationKind | None = None
    label: str = ""
    is_masked: bool = False
    max_blank_lines: int = 0  # error recovery: an unclosed scope ends after this many


class BlockScanner:
    """The state of masking one block. In `text`, which rules match, every line ending is LF."""

    def __init__(self, block: str, state: Hashable) -> None:
        self.text = _normalize_line_endings(block)
        self.offset = 0
        self.is_first_block = state == INITIAL_STATE
        inherited_scopes = () if self.is_first_block else cast("tuple[LexerScope, ...]", state)
        self.scopes = [(scope, 0) for scope in inherited_scopes]  # each with its start offset
        self._raw = block
        self._edits: list[tuple[int, str]] = []  # later edits overwrite earlier ones
        self._paragraph_breaks: list[tuple[int, int]] = []
        self._annotations: list[Annotation] = []

    def mask_separator(self, start: int, end: int) -> None:
        """Mask a range that separates words."""
        self._edits.append((start, " " * (end - start)))

    def mask_inline(self, start: int, end: int) -> None:
        """Mask a range without splitting a word that surrounds it."""
        self._edits.append((start, _PENDING_INLINE_MASK * (end - start)))

    def substitute_text(self, start: int, end: int, replacement: str) -> None:
        """Overwrite an entity or command with `replacement`, padded to the same length."""
        if replacement.isspace():
            self.mask_separator(start, end)
        elif self.text[end : end + 1].isalnum():
            self._edits.append((start, replacement.ljust(end - start, INLINE_MASK)[: end - start]))
        else:  # right-aligned, so that the word's span includes the whole entity or command
            self._edits.append((start, replacement.rjust(end - start, INLINE_MASK)[: end - start]))

    def mask_paragraph_break(self, start: int, end: int) -> None:
        """Mask a range that separates paragraphs."""
        self.mask_separator(start, min(end, len(self.text)))
        break_start = start - 1 if self.text[start - 1 : start] == "\n" else start
        self._paragraph_breaks.append((break_start, end))

    def add_annotation(self, kind: AnnotationKind, start: int, end: int, label: str = "") -> None:
        self._annotations.append(Annotation(kind, start, end, label[:_MAX_LABEL_CHARS]))

    def find_line_end(self, start: int) -> int:
        end = self.text.find("\n", start)
        return len(self.text) if end < 0 else end

    def has_open_scope(self, name: str) -> bool:
        return any(scope.name == name for scope, _ in self.scopes)

    def open_scope(self, scope: LexerScope, start: int) -> None:
        if len(self.scopes) < _MAX_SCOPE_DEPTH or scope.is_masked:
            self.scopes.append((scope, start))

    def close_scope(self, name: str, end: int) -> LexerScope | None:
        """Close and return the innermost scope named `name`, or return None if none is open."""
        for depth in reversed(range(len(self.scopes))):
            if self.scopes[depth][0].name == name:
                scope, start = self.scopes.pop(depth)
                self._annotate_scope(scope, start, end)
                return scope
        return None

    def _annotate_scope(self, scope: LexerScope, start: int, end: int) -> None:
        while end > start and self.text[end - 1].isspace():
            end -= 1
        if scope.kind is None or end <= start:
            return
        self.add_annotation(scope.kind, start, end, scope.label)
        if scope.kind is AnnotationKind.NOTE and not scope.label:
            # An inline note has no separate reference, so it is also the citation.
            note_text = self.text[start : min(end, start + _MAX_LABEL_CHARS)]
            self.add_annotation(AnnotationKind.CITATION, start, end, note_text)

    def mask_to_scope_end(self) -> None:
        """Mask up to the end of the innermost scope, or of the block if the scope stays open."""
        end_pattern = self.scopes[-1][0].name
        end_match = re.compile(end_pattern, re.MULTILINE).search(self.text, self.offset)
        end = end_match.end() if end_match else len(self.text.rstrip())
        self.mask_separator(self.offset, max(self.offset, end))
        self.offset = end if end_match else len(self.text)
        if end_match:
            self.close_scope(end_pattern, end)

    def build_result(self) -> tuple[MaskedText, Hashable]:
        """Return the masked block, and the parser state for the next block."""
        for scope, start in self.scopes:
            self._annotate_scope(scope, start, len(self.text))
        content_end = len(self.text.rstrip())
        state = [scope for scope, _ in self.scopes]
        if self.text.count("\n", content_end) > 1:
            state = [
                scope._replace(max_blank_lines=max(UNLIMITED, scope.max_blank_lines - 1))
                for scope in state
                if scope.max_blank_lines
            ]
        annotations = tuple(
            sorted(self._annotations, key=lambda annotation: (annotation.start, -annotation.end))
        )
        masked = (
            self._build_masked_text(content_end)
            if self._edits or self._paragraph_breaks
            else self._raw
        )
        return MaskedText(self._raw, masked, annotations), tuple(state)

    def _build_masked_text(self, content_end: int) -> str:
        masked = _apply_edits(self._raw, self._edits)
        masked = _PENDING_MASK_IN_WORD.sub(lambda run: INLINE_MASK * len(run[0]), masked)
        masked = masked.replace(_PENDING_INLINE_MASK, " ")
        # A line that contains only inline markup must not become a paragraph break.
        lines = _EMPTY_LINE.finditer(_normalize_line_endings(masked), 0, content_end + 1)
        edits = [(line.start() + 1, " " * len(line[0])) for line in lines]
        for start, end in self._paragraph_breaks:
            length = min(end, len(masked)) - start
            edits.append(
                (start, _PARAGRAPH_SEPARATOR if length == 1 else "\n\n".ljust(length)[:length])
            )
        return _apply_edits(masked, edits)[:content_end] + self._raw[content_end:]


def _normalize_line_endings(text: str) -> str:
    """Convert line endings to LF without changing offsets."""
    return text.replace("\r\n", " \n").replace("\r", "\n")


def _apply_edits(text: str, edits: list[tuple[int, str]]) -> str:
    buffer = StringIO(text, newline="")
    for start, replacement in edits:
        buffer.seek(start)
        buffer.write(replacement)
    return buffer.getvalue()


def split_names(names: str) -> frozenset[str]:
    return frozenset(names.split())


LexerAction = Callable[[BlockScanner, re.Match[str]], None]
LINE_START = ""  # the trigger of a rule that is tried at the start of each line


class LexerRule(NamedTuple):
    """Runs `action` if `pattern` matches at one of the characters in `triggers`.

    Lexing resumes at `scanner.offset`, which is the end of the match unless `action` changes it.
    """

    triggers: str
    pattern: str
    action: LexerAction


class Lexer:
    """A `BlockParser`. `rules` are tried in order, and their patterns must run in linear time."""

    def __init__(self, rules: Iterable[LexerRule]) -> None:
        self._rules: dict[str, list[tuple[re.Pattern[str], LexerAction]]] = {LINE_START: []}
        for triggers, pattern, action in rules:
            for trigger in triggers or [LINE_START]:
                compiled = re.compile(pattern, re.MULTILINE)
                self._rules.setdefault(trigger, []).append((compiled, action))
        line_end = "\n" if self._rules[LINE_START] else ""
        self._find_next_trigger = re.compile(
            f"[{re.escape(''.join(self._rules) + line_end)}]"
        ).search

    def __call__(self, block: str, state: Hashable) -> tuple[MaskedText, Hashable]:
        scanner = BlockScanner(block, state)
        text = scanner.text
        last_line_start = -1
        while scanner.offset < len(text):
            if scanner.scopes and scanner.scopes[-1][0].is_masked:
                scanner.mask_to_scope_end()
            elif scanner.offset > last_line_start and (
                scanner.offset == 0 or text[scanner.offset - 1] == "\n"
            ):
                last_line_start = scanner.offset
                self.apply_rules(scanner, LINE_START)
            elif trigger := self._find_next_trigger(text, scanner.offset):
                scanner.offset = trigger.start()
                self.apply_rules(scanner, trigger[0])
                scanner.offset = max(scanner.offset, trigger.end())
            else:
                break
        return scanner.build_result()

    def apply_rules(self, scanner: BlockScanner, trigger: str) -> None:
        """Run the first rule for `trigger` that matches at `scanner.offset`."""
        for pattern, action in self._rules.get(trigger, ()):
            if match := pattern.match(scanner.text, scanner.offset):
                scanner.offset = match.end()
                action(scanner, match)
                return


def keep_match(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Consume `match` as prose, so that later rules cannot match inside it."""


def mask_separator(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())


def mask_inline(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_inline(*match.span())


def mask_paragraph_break(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())


def unescape_character(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.substitute_text(*match.span(), match[0][1])


def mask_formula(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_separator(*match.span())
    scanner.add_annotation(AnnotationKind.FORMULA, *match.span())


def mask_citation(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Mask `match`, and annotate it as a citation whose label is the group `key`."""
    scanner.mask_separator(*match.span())
    scanner.add_annotation(AnnotationKind.CITATION, *match.span(), match["key"])


def handle_heading_line(scanner: BlockScanner, match: re.Match[str]) -> None:
    """Mask the heading marker `match`, and annotate the heading up to the end of the line."""
    end = scanner.find_line_end(match.end())
    scanner.mask_paragraph_break(*match.span())
    scanner.mask_paragraph_break(end, end + 1)
    scanner.add_annotation(AnnotationKind.HEADING, match.start(), end)


def handle_list_item(scanner: BlockScanner, match: re.Match[str]) -> None:
    scanner.mask_paragraph_break(*match.span())
    if not scanner.has_open_scope("list"):
        scanner.open_scope(LexerScope("list", AnnotationKind.LIST), match.start())


def mask_until(
    end_pattern: str, kind: AnnotationKind | None = None, max_blank_lines: int = UNLIMITED
) -> LexerAction:
    """Return an action that masks from its match to the end of a match of `end_pattern`."""

    def run_action(scanner: BlockScanner, match: re.Match[str]) -> None:
        scanner.mask_separator(*match.span())
        scanner.open_scope(
            LexerScope(end_pattern, kind, is_masked=True, max_blank_lines=max_blank_lines),
            match.start(),
        )

    return run_action
