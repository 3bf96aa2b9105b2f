"""The part of CSS that decides whether text is visible: style sheets, selectors and the cascade."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

_PROPERTIES = frozenset(
    [
        *("display", "visibility", "opacity", "color", "font", "font-size"),
        *("background", "background-color", "background-image", "text-shadow"),
        *("position", "left", "top", "right", "margin-left", "margin-top", "text-indent"),
        *("width", "height", "max-width", "max-height", "overflow", "clip", "clip-path"),
        *("transform", "animation", "animation-name", "-webkit-text-fill-color"),
    ]
)
_REVEALING_PROPERTIES = frozenset(["display", "visibility", "opacity", "height", "max-height"])
_COLOR_PROPERTIES = frozenset(["color", "background", "background-color", "background-image"])
_MAX_AT_RULE_DEPTH = 8
_MAX_VARIABLE_CHARS = 200
_SIMPLE_SELECTOR = re.compile(r"""([.#]?)([\w-]++)|\[([\w-]++)(?:=["']?([^"'\]]*+)["']?)?\]|(\*)""")
_COMBINATOR = re.compile(r"\s*+([>+~])\s*+|\s++")
_PSEUDO_SELECTOR = re.compile(r"::?[\w-]++(?:\([^()]*+\))?|\[[\w-]++[~|^$*]=[^\]]*+\]")
_PSEUDO_ELEMENT = re.compile(r"::|:(?:before|after|first-l)")
_USER_ACTION = re.compile(r":(?:hover|focus|active|visited)")
_VARIABLE = re.compile(r"var\(\s*+(--[\w-]++)\s*+\)")
_UNCONDITIONAL_MEDIA = ("", "all", "screen", "only screen")
UNKNOWN_VALUE = "unknown"
REVEALABLE = "revealable"  # a key of `Declarations`: in some state, a rule may show the element

type Declarations = dict[str, str]
# "p", "#id", ".class", "[name" and "[name=value". An element matches any subset of its own.
type Features = frozenset[str]


class _Declaration(NamedTuple):
    name: str
    value: str
    is_important: bool


class _Rule(NamedTuple):
    priority: tuple[int, int, int, int]  # the specificity, then the index in the style sheet
    subject: Features
    ancestors: tuple[tuple[Features, bool], ...]  # innermost first, with True for a parent
    declarations: Sequence[_Declaration]


def get_features(tag: str, attributes: Mapping[str, str]) -> Features:
    features = [tag, *(f".{name}" for name in attributes.get("class", "").split())]
    for name, value in attributes.items():
        features += (f"[{name}", f"#{value}" if name == "id" else f"[{name}={value}")
    return frozenset(features)


@lru_cache(1024)
def _parse_declarations(source: str) -> Sequence[_Declaration]:
    import tinycss2  # most HTML has no CSS

    return [
        _Declaration(
            node.lower_name, tinycss2.serialize(node.value).strip().lower(), node.important
        )
        for node in tinycss2.parse_blocks_contents(source, skip_comments=True)
        if isinstance(node, tinycss2.ast.Declaration)
        and (node.lower_name in _PROPERTIES or node.name.startswith("--"))
    ]


def _parse_rules(source: str, is_conditional: bool, depth: int) -> Iterator[tuple[str, str, bool]]:
    """Yield each selector, its declarations, and whether it applies only on some screens."""
    import tinycss2

    for node in tinycss2.parse_stylesheet(source, skip_comments=True, skip_whitespace=True):
        if isinstance(node, tinycss2.ast.QualifiedRule):
            content = tinycss2.serialize(node.content)
            for selector in re.split(r",(?![^()]{0,200}\))", tinycss2.serialize(node.prelude)):
                yield selector.strip(), content, is_conditional
        elif isinstance(node, tinycss2.ast.AtRule) and node.content and depth < _MAX_AT_RULE_DEPTH:
            query = tinycss2.serialize(node.prelude).strip().lower()
            if node.lower_at_keyword in ("media", "supports", "layer") and query != "print":
                has_condition = (
                    node.lower_at_keyword != "layer" and query not in _UNCONDITIONAL_MEDIA
                )
                content = tinycss2.serialize(node.content)
                yield from _parse_rules(content, is_conditional or has_condition, depth + 1)


def _parse_compound(selector: str) -> Features | None:
    if _SIMPLE_SELECTOR.sub("", selector):
        return None
    features = []
    for prefix, name, attribute, value, _ in _SIMPLE_SELECTOR.findall(selector):
        if attribute:
            features.append(f"[{attribute}={value}" if value else f"[{attribute}")
        elif name:
            features.append(prefix + name if prefix else name.lower())
    return frozenset(features)


def _weaken_declarations(
    declarations: Iterable[_Declaration], selector: str
) -> Iterator[_Declaration]:
    """Replace the declarations of a rule that may or may not apply. They never hide text."""
    for name, value, _ in declarations:
        if name in _REVEALING_PROPERTIES and value not in ("none", "hidden", "0"):
            yield _Declaration(REVEALABLE, value, True)
        elif name in _COLOR_PROPERTIES and not _USER_ACTION.search(selector):
            yield _Declaration(name, UNKNOWN_VALUE, False)


class Stylesheet:
    def __init__(self, source: str) -> None:
        self._rules_by_feature = defaultdict[str, list[_Rule]](list)
        self._variables: dict[str, str] = {}
        self.selected_features: set[str] = set()  # those that some selector tests
        try:
            for index, rule in enumerate(_parse_rules(source, False, 0) if source else ()):
                self._add_rule(index, *rule)
        except RecursionError:  # from nested brackets; the text stays visible
            self._rules_by_feature.clear()

    @property
    def has_rules(self) -> bool:
        return bool(self._rules_by_feature)

    def _add_rule(self, index: int, selector: str, content: str, is_conditional: bool) -> None:
        declarations = _parse_declarations(content)
        for name, value, _ in declarations:
            if name.startswith("--"):  # its value is known only if it is the same everywhere
                is_constant = self._variables.get(name, value) == value
                is_known = is_constant and len(value) <= _MAX_VARIABLE_CHARS
                self._variables[name] = value if is_known else UNKNOWN_VALUE
        selector = selector.replace(":root", "html")
        if _PSEUDO_ELEMENT.search(selector):  # it may be drawn behind the element's text
            declarations = [d for d in declarations if d.name.startswith("background")]
        plain_selector = _PSEUDO_SELECTOR.sub("*", selector)
        parts = _COMBINATOR.split(plain_selector)[::-1]
        compounds = [c for part in parts[::2] if (c := _parse_compound(part)) is not None]
        if len(compounds) != len(parts[::2]):
            return
        self.selected_features.update(*compounds)
        ancestors = tuple(zip(compounds[1:], (part == ">" for part in parts[1::2]), strict=True))
        has_sibling = "+" in parts or "~" in parts
        if is_conditional or has_sibling or plain_selector != selector:
            declarations = list(_weaken_declarations(declarations, selector))
            ancestors = () if has_sibling else ancestors
        prefixes = [feature[0] for compound in compounds for feature in compound]
        id_count, class_count = prefixes.count("#"), prefixes.count(".") + prefixes.count("[")
        priority = id_count, class_count, len(prefixes) - id_count - class_count, index
        if declarations:
            rule = _Rule(priority, compounds[0], ancestors, declarations)
            self._rules_by_feature[min(compounds[0], default="")].append(rule)
        if len(compounds[0]) > 1 and any(d.name in _REVEALING_PROPERTIES for d in declarations):
            self._add_state_rules(priority, compounds[0], declarations)

    def _add_state_rules(
        self,
        priority: tuple[int, int, int, int],
        subject: Features,
        declarations: Sequence[_Declaration],
    ) -> None:
        """`.tab.active { display: block }` means that a script can show any `.tab`."""
        classes = [feature for feature in subject if feature[0] == "."]
        weakened = [d for d in _weaken_declarations(declarations, "") if d.name == REVEALABLE]
        for name in classes if len(classes) > 1 and weakened else ():
            self._rules_by_feature[name].append(_Rule(priority, frozenset([name]), (), weakened))

    def compute_declarations(
        self, features: Features, ancestors: Sequence[Features], style_attribute: str
    ) -> Declarations:
        """Return the winning declarations, by ascending priority. `ancestors` start at the root."""
        rules = sorted(
            (
                rule
                for feature in ("", *features)
                for rule in self._rules_by_feature.get(feature, ())
                if rule.subject <= features and _matches_ancestors(rule, ancestors)
            ),
            key=lambda rule: rule.priority,
        )
        declarations = [declaration for rule in rules for declaration in rule.declarations]
        if style_attribute:
            with suppress(RecursionError):  # from nested brackets
                declarations += _parse_declarations(style_attribute)
        values: Declarations = {}
        for name, value, _ in sorted(declarations, key=lambda d: d.is_important):
            values.pop(name, None)
            values[name] = _VARIABLE.sub(self._get_variable, value) if "var(" in value else value
        return values

    def _get_variable(self, reference: re.Match[str]) -> str:
        return self._variables.get(reference[1], UNKNOWN_VALUE)


def _matches_ancestors(rule: _Rule, ancestors: Sequence[Features]) -> bool:
    index = len(ancestors) - 1
    for required, is_parent in rule.ancestors:
        while index >= 0 and not is_parent and not required <= ancestors[index]:
            index -= 1
        if index < 0 or not required <= ancestors[index]:
            return False
        index -= 1
    return True


@lru_cache(8)
def parse_stylesheet(source: str) -> Stylesheet:
    """Equal sources give the same object, so parser states that hold it compare equal."""
    return Stylesheet(source)
