"""Write plagls/analysis/stop_words.json: uv run --group training python -m training.stop_words

A stop word is on stopwordsiso's list and among wordfreq's most frequent words. Either alone is too
broad: the first contains "research" and "results", the second "people" and "time".
"""

import json

import stopwordsiso

from plagls.analysis.language_detection import STOP_WORDS_PATH
from plagls.analysis.tokenizer import hash_words
from plagls.analysis.word_frequencies import LANGUAGES_WITHOUT_FREQUENCIES, load_frequency_bands

# English is first, so that it wins a tie in language detection.
LANGUAGES = """en ar bg ca cs da de el eo es et eu fa fi fr ga he hi hu hy id it ja ko lt ne nl no
    pl pt ro ru sk sl sr st sv ta th tr uk yi zh"""
MAX_CANDIDATE_WORDS = 160
MAX_FREQUENCY_ONLY_WORDS = 60  # for a language that stopwordsiso lacks
MAX_AMBIGUOUS_WORD_RANK = 8000  # in English
# Fragments of contractions and elisions, and languages that neither source covers.
EXTRA_STOP_WORDS = {
    "en": "s t d m ll re ve don didn doesn isn wasn each such both between within upon however "
    "thus therefore whether although whom whose itself themselves himself herself shall might "
    "must during against under among since until nor",
    "fr": "l d qu n s c j m",
    "it": "l dell all nell un d",
    "ne": "र छ को मा ले पनि हो यो त्यो छन् थियो गर्न लागि भने तर वा एक गरेको भएको हुन्छ उनी यस छैन नै",
    "yi": "די דער דאס און איז אין פון צו מיט ניט נישט ער זי עס איך מיר זיי אויף האט זיך דעם אז ווי",
    "sr": "и је да се у на за од са су не који која али као што то из по ће био било или све",
}
ENGLISH_CONTENT_WORDS = "new good work world year years home man great long right state day"


def get_frequent_words(language, word_count):
    return [word for band in load_frequency_bands(language) for word in band][:word_count]


def build_stop_list(language):
    """Return the sorted stop words of `language`. Each is exactly one token."""
    iso_words = stopwordsiso.stopwords("hr" if language == "sr" else language)
    if language in LANGUAGES_WITHOUT_FREQUENCIES:
        candidates = sorted(iso_words, key=lambda word: (len(word), word))[:MAX_CANDIDATE_WORDS]
    elif iso_words:
        candidates = iso_words.intersection(get_frequent_words(language, MAX_CANDIDATE_WORDS))
    else:
        candidates = get_frequent_words(language, MAX_FREQUENCY_ONLY_WORDS)
    candidates = {word for word in candidates if not word.isdigit()}
    if language == "en":
        candidates -= set(ENGLISH_CONTENT_WORDS.split())
    words = sorted(candidates | set(EXTRA_STOP_WORDS.get(language, "").split()))
    return [word for word, token_hash in zip(words, hash_words(words), strict=True) if token_hash]


def find_ambiguous_words(stop_lists):
    """Return the non-English stop words that fold to a frequent English content word."""
    english_stop_words = set(stop_lists["en"])
    content_words = [
        word
        for word in get_frequent_words("en", MAX_AMBIGUOUS_WORD_RANK)
        if len(word) > 2 and word not in english_stop_words
    ]
    content_hashes = set(hash_words(content_words).tolist())
    words = sorted(set().union(*stop_lists.values()) - english_stop_words)
    hashes = hash_words(words).tolist()
    return [
        word for word, word_hash in zip(words, hashes, strict=True) if word_hash in content_hashes
    ]


def main():
    stop_lists = {language: build_stop_list(language) for language in LANGUAGES.split()}
    contents = {
        "credit": "Chosen with stopwords-iso (MIT) and wordfreq (Robyn Speer, CC BY-SA 4.0).",
        "languages": {language: " ".join(words) for language, words in stop_lists.items()},
        "ambiguous": " ".join(find_ambiguous_words(stop_lists)),
    }
    text = json.dumps(contents, ensure_ascii=False, indent=1)
    STOP_WORDS_PATH.write_text(f"{text}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
