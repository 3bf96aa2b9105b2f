"""Proper names, and titles in title case.

They are detected in the source, whose capitals the writer of the checked document cannot change.
"""

import re
from collections.abc import Iterator

from plagls.analysis.word_segmentation import HAN_CHARS
from plagls.core.spans import Span
from plagls.detection.stock_wording.words import Word, find_word_range, split_sentences

_MAX_NAME_WORDS = 30  # a longer run of capitalized words is prose in title case
_MAX_CONNECTOR_WORDS = 3  # between two capitalized words of a name
_MAX_CAPITALIZED_STOP_WORD_FRACTION = 0.6  # of a sentence's; above it, capitals are a style
_CONNECTORS = frozenset(
    """a an the of for on in at to and or by from with against between into under over as s
    concerning regarding relating respecting de del della des du la le les el los las l d y e et en
    pour sur para por sobre contra da das do dos di dei degli delle per van voor för""".split()  # noqa: SIM905
)
# German capitalizes every noun, so only genitives and "für" continue a name.
_GERMAN_CONNECTORS = frozenset(("für", "des", "zur", "zum"))

_CHINESE_NAME_CHAR = f"(?:(?![的了是在把被将这那也都就从向并但而我你他她们])[{HAN_CHARS}])"
_JAPANESE_NAME_CHAR = f"[{HAN_CHARS}\u30a1-\u30fc]"
_NAME_SUFFIXES = """
    法 法典 法案 条例 條例 公约 公約 条约 条約 條約 协定 協定 宣言
    宪章 憲章 议定书 議定書 规定 規定 规则 規則 纲要 委员会 委員会 委員會 理事会
    理事會 大会 大會 会议 会議 會議 协会 協会 協會 学会 基金会 联合会 组织
    組織 机构 機構 大学 大學 学院 學院 研究所 研究院 研究科 科学院 法院 检察院
    裁判所 银行 銀行 公司 中心 办公室 センター 总局 管理局 总署 公署 部 省
    庁
"""
_NAME_SUFFIX = f"(?:{'|'.join(sorted(_NAME_SUFFIXES.split(), key=len, reverse=True))})"
_BRACKETED_TITLE = r"《[^《》。]{1,50}》|〈[^〈〉。]{1,50}〉|『[^『』。]{1,40}』"
# The kanji of 及び, 並びに and 又は match as part of the preceding name.
_JAPANESE_CONNECTOR = (
    "(?:の|びに?|(?<=又)は|および|における|に対する|に関する|に係る|による|のための|な|、)"
)
_UNSPACED_NAME_BY_LANGUAGE = {
    "zh": re.compile(rf"{_BRACKETED_TITLE}|{_CHINESE_NAME_CHAR}{{3,20}}{_NAME_SUFFIX}"),
    "ja": re.compile(
        rf"""{_BRACKETED_TITLE}
        |(?:{_JAPANESE_NAME_CHAR}{{1,12}}+{_JAPANESE_CONNECTOR}){{1,10}}
            (?<=する|係る|めの){_JAPANESE_NAME_CHAR}{{0,6}}(?:法律|法|条約|条例|協定|宣言|規約)
        |{_JAPANESE_NAME_CHAR}{{3,24}}{_NAME_SUFFIX}""",
        re.X,
    ),
}


def find_names(text: str, words: list[Word], language: str) -> Iterator[range]:
    """Yield the index range in `words` of each name of two words or more."""
    if (pattern := _UNSPACED_NAME_BY_LANGUAGE.get(language)) and words:
        for match in pattern.finditer(text, max(0, words[0].start - 1), words[-1].end + 1):
            name = find_word_range(words, Span(*match.span()))
            if name and words[name[-1]].end <= match.end():  # the suffix ends a word
                yield name
    connectors = _GERMAN_CONNECTORS if language == "de" else _CONNECTORS
    for sentence in split_sentences(words):
        stop_words = [words[index] for index in sentence[1:] if not words[index].is_content]
        capitalized_count = sum(word.is_capitalized for word in stop_words)
        if capitalized_count > _MAX_CAPITALIZED_STOP_WORD_FRACTION * len(stop_words) + 1:
            continue
        for run in _find_capitalized_runs(text, words, sentence, connectors):
            if 1 < len(run) <= _MAX_NAME_WORDS:
                yield from _split_at_punctuation(words, run)


def _find_capitalized_runs(
    text: str, words: list[Word], sentence: range, connectors: frozenset[str]
) -> Iterator[range]:
    """Yield runs of capitalized words, with their connectors and numbers."""
    start = end = 0
    for index in sentence:
        word = words[index]
        is_open = end > start
        if word.is_capitalized or (is_open and index == end and (word.has_digit or word.is_joined)):
            if not is_open:
                start = index
            end = index + 1
        elif is_open and index - end < _MAX_CONNECTOR_WORDS and word.has_digit:
            end = index + 1
        elif is_open and (
            index - end >= _MAX_CONNECTOR_WORDS or text[word.start : word.end] not in connectors
        ):
            yield range(start, end)
            start = end
    yield range(start, end)


def _split_at_punctuation(words: list[Word], run: range) -> Iterator[range]:
    """Split `run` before each word that follows punctuation: each name of a list is evidence."""
    starts = [
        index
        for index in run
        if index == run.start or (words[index].follows_punctuation and not words[index].has_digit)
    ]
    return map(range, starts, [*starts[1:], run.stop], strict=True)
