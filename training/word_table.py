"""Builds the paraphrase detector's word table from wordfreq and a static embedding model.

uv run --extra meaning python -m training.word_table
"""

import math

import numpy as np
import wordfreq
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from plagls.analysis.terms import get_lexicon
from plagls.analysis.tokenizer import hash_words
from plagls.detection.paraphrase.word_table import VECTOR_SCALE, WORD_TABLE_PATH, WordTable

MODEL = "minishlab/potion-base-8M"  # MIT licence; its dimensions are in order of variance
WORD_COUNT = 40_000
DIMENSIONS = 128
UNLISTED_SURPRISAL_BITS = 21.0
NUMBERS = [str(number) for number in (*range(10, 101), *range(1900, 2031))]  # wordfreq lists none


def build_word_table() -> WordTable:
    words = [word for word in wordfreq.top_n_list("en", WORD_COUNT) if word.isascii()] + NUMBERS
    hashes, first_indices = np.unique(hash_words(words), return_index=True)
    words = [words[index] for index in first_indices[hashes > 0]]
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    pieces = load_file(hf_hub_download(MODEL, "model.safetensors"))["embeddings"][:, :DIMENSIONS]
    vectors = np.zeros((len(words) + 1, DIMENSIONS))
    for row, word in enumerate(words):
        if not word.isdigit():  # similar numbers are different facts
            vector = pieces[tokenizer.encode(word, add_special_tokens=False).ids].sum(0)
            vectors[row] = vector / np.linalg.norm(vector)
    surprisal_bits = [-math.log2(wordfreq.word_frequency(word, "en")) for word in words]
    _, stem_ids = np.unique(list(map(get_lexicon("en").stem_word, words)), return_inverse=True)
    return WordTable(
        hashes[hashes > 0],
        np.array([*surprisal_bits, UNLISTED_SURPRISAL_BITS], np.float32),
        np.append(stem_ids, -1).astype(np.int32),
        np.rint(vectors * VECTOR_SCALE).clip(-127, 127).astype(np.int8),
    )


if __name__ == "__main__":
    np.savez(WORD_TABLE_PATH, **build_word_table()._asdict())
