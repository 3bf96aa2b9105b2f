"""A teacher's decisions about matches, and the form target for making and undoing them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from plagls.core.findings import Finding

_DECISION_LABELS = {
    "dismiss": "Dismissed",
    "prompt": "Marked as the prompt",
    "exclude": "Source excluded",
}


class Decision(NamedTuple):
    id: str
    kind: str  # a key of _DECISION_LABELS
    reason: str = ""
    decided_by: str = ""
    decided_at: int | None = None  # Unix time, in seconds
    subject: str = ""  # an excerpt of the passage, or the name of the source

    @property
    def label(self) -> str:
        return _DECISION_LABELS[self.kind]


class ReviewState(NamedTuple):
    """The review data of one displayed passage."""

    keys: list[str]
    decision: Decision | None


@dataclass(frozen=True, slots=True)
class Review:
    """Each callable takes the path of a file and one of its findings.

    The forms POST `hidden_fields` to `action_url`, with `action` (a decision kind, or "undo"),
    `finding` (one or more keys), `reason`, `decision` (the id to undo) and `anchor` (element id).
    """

    get_decision: Callable[[str, Finding], Decision | None]
    decisions: Sequence[Decision] = ()
    action_url: str = ""  # empty if the reader may not make decisions
    hidden_fields: Mapping[str, str] = field(default_factory=dict)
    get_key: Callable[[str, Finding], str] = lambda _path, _finding: ""

    def get_state(self, matches: Iterable[tuple[str, Finding]]) -> ReviewState:
        """A passage has a decision only if each of its `matches` has one."""
        keys, decisions = [], []
        for path, finding in matches:
            keys.append(self.get_key(path, finding))
            decisions.append(self.get_decision(path, finding))
        return ReviewState(list(dict.fromkeys(keys)), decisions[0] if all(decisions) else None)


NO_REVIEW = Review(lambda _path, _finding: None)
