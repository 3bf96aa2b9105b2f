"""Carries hidden text through line and paragraph layout as one placeholder character per run."""

import re
from typing import NamedTuple

from plagls.core.errors import PlaglsError
from plagls.parsing.document import HiddenReason
from plagls.parsing.extractors.text_builder import TextBuilder

_FIRST_CODE_POINT, _LAST_CODE_POINT = 0x40000, 0xDFFFF  # Unicode's unassigned planes 4 to 13
PLACEHOLDER = re.compile(f"([{chr(_FIRST_CODE_POINT)}-{chr(_LAST_CODE_POINT)}])")


class HiddenRun(NamedTuple):
    text: str
    reason: HiddenReason
    leaves_gap: bool = True  # whether the reader sees a space in its position


class HiddenRunTable:
    """The distinct hidden runs of one document."""

    def __init__(self) -> None:
        self._placeholders: dict[HiddenRun, str] = {}
        self._runs: dict[str, HiddenRun] = {}

    def intern_run(self, run: HiddenRun) -> str:
        """Return the placeholder of `run`."""
        if run not in self._placeholders:
            code_point = _FIRST_CODE_POINT + len(self._runs)
            if code_point > _LAST_CODE_POINT:
                raise PlaglsError(
                    f"over the limit of {len(self._runs):,} hidden passages; split it into parts"
                )
            self._placeholders[run] = chr(code_point)
            self._runs[chr(code_point)] = run
        return self._placeholders[run]

    def expand_placeholders(self, placeholders: str) -> str:
        return "".join(self._runs[placeholder].text for placeholder in placeholders)

    def write_text(self, builder: TextBuilder, text: str) -> None:
        """Write `text`, with each placeholder expanded to hidden text."""
        for index, fragment in enumerate(PLACEHOLDER.split(text) if self._runs else [text]):
            if index % 2 and (run := self._runs.get(fragment)):
                builder.write_hidden_text(run.text, run.reason, leaves_gap=run.leaves_gap)
            else:
                builder.write_text(fragment)
