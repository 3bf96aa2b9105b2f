"""What the lexical detector finds, and with which boundaries and sources."""

import unicodedata

import pytest
from engine.passages import (
    BEES,
    COAST,
    ESTUARIES,
    GLACIERS,
    MUDFLATS,
    ORIGINAL_AFTER,
    ORIGINAL_BEFORE,
    TIDES,
    generate_sentences,
)

# One test asserts its presence, so those that assert its absence cannot go stale.
OBFUSCATION_NOTICE = "Letters were swapped for look-alikes"
REWORDED = (
    "Two bulges of water are dragged around the planet by the moon, so each harbour meets them "
    "daily. The incoming flood is funnelled by narrow estuaries and climbs rivers as a wave that "
    "surfers can ride inland."
)


@pytest.fixture(autouse=True)
def add_references(course):
    course.add_reference("coast.txt", COAST)
    course.add_reference("bees.txt", f"Insects can talk. {BEES} Nobody believed it at first.")
    course.add_reference("ice.txt", f"Mountains wear down. {GLACIERS} Lakes fill what is left.")


def test_one_copied_sentence_is_found_with_its_source(course):
    [finding] = course.assert_findings(
        f"{ORIGINAL_BEFORE} <copied>{ESTUARIES}</copied> {ORIGINAL_AFTER}"
    )
    source = finding["source"]
    assert (source["path"], source["text"]) == ("references/coast.txt", ESTUARIES)
    assert COAST[source["start"] : source["end"]] == ESTUARIES


def test_consecutive_sentences_are_one_finding(course):
    course.assert_findings(
        f"{ORIGINAL_BEFORE} <copied>{TIDES} {ESTUARIES} {MUDFLATS}</copied> {ORIGINAL_AFTER}"
    )


def test_a_copy_inside_a_sentence_is_bounded_by_its_words(course):
    fragment = (
        "wading birds probe the exposed mudflats for worms and shellfish that have burrowed away"
    )
    course.assert_findings(
        f"{ORIGINAL_BEFORE} On our holidays <copied>{fragment}</copied> while uncle slept. "
        f"{ORIGINAL_AFTER}"
    )


def test_a_reworded_passage_is_found(course):
    course.assert_findings(f"{ORIGINAL_BEFORE} <reworded>{REWORDED}</reworded> {ORIGINAL_AFTER}")


def test_a_sentence_with_reordered_and_deleted_words_is_found(course):
    edited = (
        "As a breaking wave, surfers ride for miles narrow estuaries funnel the flood until it."
    )
    course.assert_findings(f"{ORIGINAL_BEFORE} <reworded>{edited}</reworded> {ORIGINAL_AFTER}")


def test_adjacent_copies_each_have_their_own_source(course):
    assert course.get_source_names(f"{TIDES} {BEES} {GLACIERS}") == [
        "coast.txt",
        "bees.txt",
        "ice.txt",
    ]


def test_original_text_on_the_same_topic_is_not_flagged(course):
    original = (
        "I have never understood why the moon should matter to a harbour. Our river is too wide "
        "for any wave, though the birds seem to know when the water will go out."
    )
    course.assert_findings(original)
    course.assert_findings(f"<copied>{TIDES} {ESTUARIES} {MUDFLATS}</copied> {original}")


def test_a_reworded_passage_does_not_extend_to_a_paragraph_on_the_same_topic(course):
    course.assert_findings(
        f"<reworded>{REWORDED}</reworded>\n\nSailors in our town like a quiet shore in winter."
    )


def test_other_sources_are_listed_not_repeated(course):
    course.add_reference("notes.txt", f"From the lecture. {ESTUARIES} See the slides.")
    [finding] = course.assert_findings(f"{ORIGINAL_BEFORE} <copied>{TIDES} {ESTUARIES}</copied>")
    assert finding["source"]["path"] == "references/coast.txt"
    assert [source["path"] for source in finding["other_sources"]] == ["references/notes.txt"]


def test_a_paragraph_that_hundreds_of_references_share_is_still_found(course):
    for seed in range(300):
        course.add_reference(
            f"many/{seed:03}.txt",
            f"{generate_sentences(seed, 1)[0]} {ORIGINAL_BEFORE} {ORIGINAL_AFTER}",
        )
    assert course.get_source_names(f"{ORIGINAL_BEFORE} {ORIGINAL_AFTER}") == ["000.txt"]


def test_a_citation_that_matches_the_title_page_does_not_widen_the_source(course):
    course.add_reference(
        "coast.txt", f"Harbour Pilots Guild, 2019\n\n{' '.join(generate_sentences(1, 3))} {TIDES}"
    )
    [finding] = course.get_findings(
        f'{ORIGINAL_BEFORE} "{TIDES[:-1]}" (Harbour Pilots Guild, 2019). {ORIGINAL_AFTER}'
    )
    assert (finding["severity"], finding["source"]["text"]) == ("hint", TIDES)


@pytest.mark.parametrize(
    ("transform", "expects_notice"),
    [
        (lambda text: text.translate(str.maketrans("eoac", "еоас")), True),
        (lambda text: text.translate(str.maketrans("ovu", "ονυ")), True),
        (lambda text: text.replace("n", "\u200bn"), True),
        (lambda text: text.replace("fl", "ﬂ"), False),
        (lambda text: text.replace("ing", "\N{SOFT HYPHEN}ing"), False),
        (
            lambda text: text.replace("incoming", "in-\ncoming").replace(
                "surfers", "sur-\r\n fers"
            ),
            False,
        ),
        (lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"), False),
        (str.upper, False),
    ],
)
def test_character_variants_still_match(course, transform, expects_notice):
    [finding] = course.assert_findings(
        f"{ORIGINAL_BEFORE} <copied>{transform(ESTUARIES)}</copied> {ORIGINAL_AFTER}"
    )
    assert (OBFUSCATION_NOTICE in finding["message"]) == expects_notice, finding["message"]


SENTENCE_BY_LANGUAGE = {
    "de": "Die alten Fischer flickten jeden Abend ihre zerrissenen Netze, während über dem Hafen "
    "die Möwen nach Abfällen suchten.",
    "fr": "Les vieux pêcheurs réparaient chaque soir leurs filets déchirés, pendant que les "
    "mouettes cherchaient des déchets près du quai.",
    "ru": "Старые рыбаки каждый вечер чинили порванные сети, пока чайки искали над гаванью "
    "остатки вчерашнего улова.",
    "el": "Οι γέροι ψαράδες μπάλωναν κάθε βράδυ τα σκισμένα δίχτυα τους, ενώ οι γλάροι έψαχναν "
    "υπολείμματα πάνω από το λιμάνι.",
    "ar": "كان الصيادون المسنون يصلحون شباكهم الممزقة كل مساء بينما "
    "تبحث النوارس عن بقايا الطعام فوق الميناء.",
    "he": "הדייגים הזקנים תיקנו בכל ערב את הרשתות הקרועות שלהם בזמן שהשחפים חיפשו שאריות מעל הנמל.",
    "hi": "बूढ़े मछुआरे हर शाम अपने फटे हुए जाल ठीक करते थे जबकि समुद्री पक्षी बंदरगाह के ऊपर बचा हुआ खाना ढूँढते थे।",
    "ko": "늙은 어부들은 매일 저녁 찢어진 그물을 고쳤고 "
    "갈매기들은 항구 위에서 남은 먹이를 찾아 날아다녔다.",
    "zh": "年老的渔民每天傍晚都在修补破损的渔网，海鸥则在港口上空寻找剩下的食物。",
    "ja": "年老いた漁師たちは毎晩破れた網を直し、カモメは港の上で残り物を探していた。",
    "th": "ชาวประมงสูงวัยซ่อมอวนที่ขาดทุกเย็นในขณะที่นกนางนวลบินหาเศษอาหารเหนือท่าเรือเก่าของหมู่บ้าน",
}


@pytest.mark.parametrize("language", SENTENCE_BY_LANGUAGE)
def test_a_copy_is_found_in_any_script_among_other_languages(course, language):
    course.add_reference(
        "mixed.txt", "\n\n".join([*generate_sentences(1, 9), *SENTENCE_BY_LANGUAGE.values()])
    )
    for form in ("NFC", "NFD"):
        sentence = unicodedata.normalize(form, SENTENCE_BY_LANGUAGE[language])
        [finding] = course.assert_findings(
            f"{ORIGINAL_BEFORE}\n\n<copied>{sentence}</copied>\n\n{ORIGINAL_AFTER}"
        )
        assert finding["source"]["text"] == SENTENCE_BY_LANGUAGE[language]
        assert OBFUSCATION_NOTICE not in finding["message"]


def test_other_inflections_match_by_stemming(course):
    course.add_reference(
        "fischer.txt", f"Es war ein kalter Winter. {SENTENCE_BY_LANGUAGE['de']} Dann kam das Eis."
    )
    inflected = (
        "Der alte Fischer flickte jeden Abend sein zerrissenes Netz, während über dem Hafen eine "
        "Möwe nach Abfall suchte."
    )
    course.assert_findings(
        f"Ich wohne nicht am Meer. <reworded>{inflected}</reworded> Das ist lange her."
    )


@pytest.mark.parametrize(
    "phrase",
    [
        "the United Nations Educational, Scientific and Cultural Organization Institute for "
        "Lifelong Learning in Hamburg and the International Bureau of Education",
        "on the other hand, it is important to note that there is",
    ],
)
def test_names_and_stock_phrases_are_not_findings(course, phrase):
    course.add_reference("report.txt", f"Funding came late, as {phrase} reported nothing. {BEES}")
    course.assert_findings(
        f"{ORIGINAL_BEFORE} My aunt wrote to say {phrase} a vacancy. {ORIGINAL_AFTER}"
    )


def test_template_text_is_subtracted_from_a_match(course):
    course.write_file("plagls.toml", 'templates = ["prompts"]')
    course.write_file("prompts/week-1.md", f"# Task\n\n{TIDES} Discuss.")
    course.assert_findings(f"{TIDES} <copied>{ESTUARIES} {MUDFLATS}</copied> {ORIGINAL_AFTER}")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_remainder_after_template_subtraction_has_its_own_source_line(course, line_end):
    course.add_reference("coast.txt", line_end.join((TIDES, ESTUARIES, MUDFLATS)))
    course.write_file("plagls.toml", 'templates = ["prompt.txt"]')
    course.write_file("prompt.txt", TIDES)
    [finding] = course.assert_findings(f"{TIDES} <copied>{ESTUARIES} {MUDFLATS}</copied>")
    assert finding["source"]["line"] == 2
    assert finding["source"]["text"] == f"{ESTUARIES}{line_end}{MUDFLATS}"


def test_the_remainder_maps_into_a_source_whose_markup_adds_tokens(course):
    linked = MUDFLATS.replace("worms", "[worms](https://example.org/worms)")
    course.add_reference("coast.txt", ORIGINAL_BEFORE)
    course.add_reference("coast.md", f"{TIDES} {ESTUARIES} {linked}")
    course.write_file("plagls.toml", 'templates = ["prompt.txt"]')
    course.write_file("prompt.txt", TIDES)
    [finding] = course.assert_findings(f"{TIDES} <copied>{ESTUARIES} {MUDFLATS}</copied>")
    assert finding["source"]["text"] == f"{ESTUARIES} {linked}"


def test_markdown_that_is_not_prose_is_not_matched(course):
    draft = f"---\nnote: {TIDES}\n---\n\n```\n{BEES}\n```\n\n<copied>{GLACIERS}</copied>\n"
    course.assert_findings(draft, name="essay.md")


def test_every_sensitivity_finds_a_verbatim_copy(course):
    for sensitivity in ("low", "normal", "high"):
        course.assert_findings(
            f"{ORIGINAL_BEFORE} <copied>{BEES}</copied> {ORIGINAL_AFTER}",
            "--sensitivity",
            sensitivity,
        )


def test_a_long_copy_is_one_finding(course):
    book = " ".join(generate_sentences(7, 1500))
    course.add_reference("book.txt", book)
    [finding] = course.assert_findings(
        f"{ORIGINAL_BEFORE}\n\n<copied>{book}</copied>\n\n{ORIGINAL_AFTER}", "--style", "off"
    )
    assert finding["source"]["text"] == book
