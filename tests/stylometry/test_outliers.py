import re
from collections import Counter
from math import hypot
from statistics import fmean, pstdev

import pytest

from plagls.config.style_baseline import FEATURE_SPACES
from plagls.core.errors import PlaglsError
from plagls.detection.baselines.zechner_intrinsic.feature_spaces import (
    PENN_TAGS,
    PRONOUNS,
    SNOWBALL_STOP_WORDS,
    SentenceFeatureCounter,
)


def normalize_vector(vector):
    return [value / (hypot(*vector) or 1) for value in vector]


def get_window(items, center, size):
    return items[max(0, center - size // 2) : center + size // 2 + 1]


@pytest.mark.parametrize(("window", "smoothing", "epsilon"), [(0, 0, 1), (4, 2, 1.5), (8, 12, 1)])
def test_rule_matches_reference_implementation(samples, window, smoothing, epsilon):
    text = samples.insert_passage(samples.column)
    sentences = re.split(r"(?<=[.?!])\s+", text)
    vectors = []
    for index in range(len(sentences)):
        window_text = " ".join(get_window(sentences, index, window)).lower()
        words = Counter(re.findall("[a-z]+", window_text))
        punctuation = normalize_vector([window_text.count(mark) for mark in ".,?!:;()-"])
        vectors.append(
            normalize_vector(
                punctuation + normalize_vector([words[word] for word in PRONOUNS.split()])
            )
        )
    mean = normalize_vector([fmean(column) for column in zip(*vectors, strict=True)])
    unsmoothed = [sum(a * b for a, b in zip(vector, mean, strict=True)) for vector in vectors]
    values = [fmean(get_window(unsmoothed, index, smoothing)) for index in range(len(unsmoothed))]
    threshold = fmean(values) - epsilon * pstdev(values)
    marked = " ".join(s if v < threshold else "|" for s, v in zip(sentences, values, strict=True))

    parameters = {"window": window, "smoothing": smoothing, "epsilon": epsilon}
    options = {
        "style": "outliers",
        "outliers": parameters | {"spaces": ["punctuation", "pronouns"]},
    }
    curve = samples.analyze_style(text, **options).curve
    assert curve.values.tolist() == pytest.approx(values)
    assert curve.threshold == pytest.approx(threshold)
    assert samples.get_flagged_words(text, **options) == [
        r.split() for r in marked.split("|") if r.strip()
    ]


def test_feature_spaces_match_the_paper():
    counts = SentenceFeatureCounter(FEATURE_SPACES).count_features(
        ["She doesn’t trust the zyzzyva, but I’m calm."]
    )

    def get_present_items(space, names):
        return {name for name, count in zip(names.split(), counts[space][0], strict=True) if count}

    assert get_present_items("pronouns", PRONOUNS) == {"she", "i"}
    assert get_present_items("stop-words", SNOWBALL_STOP_WORDS) == {
        "she",
        "doesn't",
        "the",
        "but",
        "i'm",
    }
    assert get_present_items("tags", PENN_TAGS) >= {"PRP", "VBZ", "RB", "DT", "NN", "CC", "VBP"}
    assert counts["punctuation"].sum() == 2
    assert counts["frequency"][0, [0, -1]].tolist() == [1, 1]  # "the" and "zyzzyva"


@pytest.mark.parametrize("spaces", [*([space] for space in FEATURE_SPACES), FEATURE_SPACES, None])
def test_each_space_gives_inserted_passage_lower_similarity(samples, spaces):
    text = samples.insert_passage(samples.column) + f"\n\n{samples.report}" * 3
    curve = samples.analyze_style(text, style="outliers", outliers={"spaces": spaces}).curve
    in_passage = (curve.starts >= text.index("You don't")) & (curve.ends <= text.index("The edge"))
    assert curve.values[in_passage].mean() < curve.values[~in_passage].mean()


def test_higher_sensitivity_flags_more(samples):
    text = samples.insert_passage(samples.column) + f"\n\n{samples.report}" * 3
    low, normal, high = (
        sum(map(len, samples.get_flagged_words(text, style="outliers", sensitivity=sensitivity)))
        for sensitivity in ("low", "normal", "high")
    )
    assert 0 < low < normal < high


def test_identical_sentences_have_no_outlier(samples):
    assert samples.get_flagged_words("It is the same, as we said. " * 50, style="outliers") == []


@pytest.mark.parametrize("parameters", [{"spaces": []}, {"spaces": ["verbs"]}, {"window": -1}])
def test_error_names_invalid_parameter(samples, parameters):
    with pytest.raises(PlaglsError, match=f"outliers.{next(iter(parameters))}"):
        samples.analyze_style(samples.report, outliers=parameters)
