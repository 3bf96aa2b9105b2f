"""Machine-translates two learner essays a prompt: python -m benchmarks.meaning_essays DIR FILE

The other essays on a prompt are then honest texts on the topic of a source in another language.
This needs `torch` and `transformers`, which the project does not depend on, and 3 CPU minutes.
"""

import argparse
import json
from importlib import import_module
from itertools import batched
from pathlib import Path
from typing import Any

from benchmarks.meaning_trials import list_sentences, read_essays_by_prompt

_MODEL = "google-t5/t5-small"
_LANGUAGES = ("German", "French")
_SENTENCE_COUNTS = range(15, 31)  # of a selected essay
_MIN_ESSAYS_PER_PROMPT = 16
_SENTENCES_PER_BATCH = 32
_MAX_LENGTH_RATIO = 1.6  # of output tokens to input tokens


def translate_sentences(sentences: list[str], language: str) -> dict[str, str]:
    transformers = import_module("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(_MODEL)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(_MODEL).eval()
    translations: dict[str, str] = {}
    for batch in batched(sorted(set(sentences), key=len), _SENTENCES_PER_BATCH, strict=False):
        prompts = [f"translate English to {language}: {sentence}" for sentence in batch]
        inputs = tokenizer(prompts, return_tensors="pt", padding=True)
        max_tokens = int(inputs["input_ids"].shape[1] * _MAX_LENGTH_RATIO)
        outputs = model.generate(**inputs, max_new_tokens=max_tokens, num_beams=1)
        texts = tokenizer.batch_decode(outputs, skip_special_tokens=True)
        translations.update(zip(batch, texts, strict=True))
    return translations


def select_essay(essays: list[dict[str, Any]], rank: int) -> dict[str, Any]:
    """Prefer proficient writers, whose text translates best."""
    ranked = sorted(essays, key=lambda essay: -essay["proficiency"])
    return [e for e in ranked if len(list_sentences(e["text"])) in _SENTENCE_COUNTS][rank]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    groups = read_essays_by_prompt(args.data).values()
    texts_by_id = {}
    for rank, language in enumerate(_LANGUAGES):
        essays = [select_essay(g, rank) for g in groups if len(g) >= _MIN_ESSAYS_PER_PROMPT]
        sentences = {essay["id"]: list_sentences(essay["text"]) for essay in essays}
        translations = translate_sentences([s for v in sentences.values() for s in v], language)
        for essay_id, originals in sentences.items():
            texts_by_id[essay_id] = "\n".join(translations[sentence] for sentence in originals)
    args.output.write_text(json.dumps(texts_by_id))


if __name__ == "__main__":
    main()
