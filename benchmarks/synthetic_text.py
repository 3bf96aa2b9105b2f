"""Any amount of new text with realistic word statistics, for benchmarks of large indexes."""

import numpy as np

from plagls.core.arrays import concatenate_ranges
from training.corpora import read_text

# No benchmark searches these corpora for sources, so the text contains nothing that is sought.
SOURCE_CORPORA = ("essays", "journalists", "pan11-intrinsic", "pan18-style-change", "pan24-style")
MAX_FRAGMENT_WORDS = 4
TOPIC_WORDS = 4000
TOPIC_FRACTION = 0.5
FILES_PER_DIRECTORY = 1000


class TextGenerator:
    """Concatenates fragments of one to four consecutive words of 8 million words of real prose.

    Words and short phrases therefore have their real frequencies. Half of a text's fragments come
    from one range of TOPIC_WORDS, so that it has a subject and repeats that subject's terms.
    """

    def __init__(self, data_directory, seed=0):
        paths = sorted(p for name in SOURCE_CORPORA for p in (data_directory / name).rglob("*.txt"))
        text = "".join(" ".join(read_text(path).split()) + " " for path in paths)
        self._bytes = np.frombuffer(text.encode(errors="replace"), np.uint8)
        self._word_starts = np.append(0, np.flatnonzero(self._bytes == ord(" ")) + 1)
        self._rng = np.random.default_rng(seed)

    def generate_text(self, size_bytes):
        """Return about `size_bytes` of UTF-8, in paragraphs."""
        word_count = len(self._word_starts) - MAX_FRAGMENT_WORDS
        mean_fragment_bytes = (MAX_FRAGMENT_WORDS + 1) / 2 * len(self._bytes) / word_count
        count = int(size_bytes / mean_fragment_bytes) + 1
        topic_start = self._rng.integers(word_count - TOPIC_WORDS)
        first_words = np.where(
            self._rng.random(count) < TOPIC_FRACTION,
            topic_start + self._rng.integers(TOPIC_WORDS, size=count),
            self._rng.integers(word_count, size=count),
        )
        starts = self._word_starts[first_words]
        ends = self._word_starts[
            first_words + self._rng.integers(MAX_FRAGMENT_WORDS, size=count) + 1
        ]
        text = self._bytes[concatenate_ranges(starts, ends - starts)].tobytes().decode()
        return text.replace("s. ", "s.\n\n")  # about every fifth sentence

    def write_files(self, directory, file_count, size_bytes, suffix=""):
        for index in range(file_count):
            path = directory / f"{index // FILES_PER_DIRECTORY}/{index}.txt"
            path.parent.mkdir(exist_ok=True, parents=True)
            path.write_text(self.generate_text(size_bytes) + suffix, "utf-8")
