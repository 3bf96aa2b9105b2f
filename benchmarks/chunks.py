"""Dice as a sparse product and as a double loop: python -m benchmarks.chunks --data DIR"""

import argparse
import time
from itertools import pairwise
from pathlib import Path

from scipy.sparse import csr_array

from plagls.analysis.segmentation import analyze_text
from plagls.config.search_baselines import ChunkSettings
from plagls.detection.baselines.bag_of_words import concatenate_bags
from plagls.detection.baselines.chunks.chunking import build_chunk_sets
from plagls.detection.baselines.chunks.detector import DICE_THRESHOLDS
from plagls.detection.baselines.chunks.dice import ChunkIndex
from plagls.evaluation.text_alignment import parse_paths


def load_chunk_matrix(paths: list[Path]) -> csr_array:
    texts = [document.text.masked for document in parse_paths(paths)[0].values()]
    return concatenate_bags(
        [build_chunk_sets(text, analyze_text(text), ChunkSettings()) for text in texts]
    ).weights


def convert_to_sets(chunks: csr_array) -> list[set[int]]:
    return [set(chunks.indices[start:end].tolist()) for start, end in pairwise(chunks.indptr)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    corpus = parser.parse_args().data / "pan13"
    threshold = DICE_THRESHOLDS["normal"]
    sources = load_chunk_matrix(sorted((corpus / "src").iterdir()))
    queries = load_chunk_matrix(sorted((corpus / "susp").iterdir())[:20])[::8]
    print(f"{queries.shape[0]} chunks against {sources.shape[0]}")
    chunk_index = ChunkIndex(sources)
    query_sets = convert_to_sets(queries)
    source_sets = convert_to_sets(sources)

    start = time.process_time()
    hit_count = sum(len(dice) for _, _, dice in chunk_index.find_similar_pairs(queries, threshold))
    print(f"sparse product: {hit_count} similar pairs in {time.process_time() - start:.3f} CPU s")
    start = time.process_time()
    hit_count = sum(
        2 * len(a & b) / (len(a) + len(b)) >= threshold for a in query_sets for b in source_sets
    )
    print(f"double loop: {hit_count} similar pairs in {time.process_time() - start:.3f} CPU s")


if __name__ == "__main__":
    main()
