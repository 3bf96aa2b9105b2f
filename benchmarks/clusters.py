"""Cluster balance and query cost: python -m benchmarks.clusters --data DIR"""

import argparse
import time
from pathlib import Path

import numpy as np

from plagls.analysis.segmentation import analyze_text
from plagls.config.search_baselines import ClusterSettings
from plagls.detection.baselines.bag_of_words import concatenate_bags
from plagls.detection.baselines.clusters.centroids import train_centroids
from plagls.detection.baselines.clusters.clustering import Clustering
from plagls.detection.baselines.clusters.vectors import build_sentence_vectors, compute_row_cosines
from plagls.evaluation.tables import format_table
from plagls.evaluation.text_alignment import parse_paths

QUERY_COUNT = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    documents, _ = parse_paths(sorted((parser.parse_args().data / "pan13" / "src").iterdir()))
    texts = (document.text.masked for document in documents.values())
    vectors = concatenate_bags(
        [build_sentence_vectors(analyze_text(text)) for text in texts]
    ).weights
    queries = vectors[np.random.default_rng(1).permutation(vectors.shape[0])[:QUERY_COUNT]]
    k = ClusterSettings().k
    print(f"{vectors.shape[0]} sentences, k = {k}; sizes are multiples of the mean")
    header = "l,smallest,largest,deviation,comparisons,l + 1.5k,copies found,build s,query ms"
    rows = [header.split(",")]
    for requested_count in (10, 50, 100, 200, 500):
        start_time = time.process_time()
        centroids = train_centroids(vectors, requested_count)
        clustering = Clustering(
            centroids, centroids.compute_sort_keys(vectors, nearest_count=1)[:, 0]
        )
        build_end_time = time.process_time()
        query_indices, source_indices = clustering.find_candidates(queries, k)
        matched = np.unique(
            query_indices[
                compute_row_cosines(queries, query_indices, vectors, source_indices) > 0.999
            ]
        )
        query_end_time = time.process_time()
        sizes = clustering.cluster_sizes / clustering.cluster_sizes.mean()
        comparisons = centroids.cluster_count + len(query_indices) / QUERY_COUNT
        values = (
            *(
                requested_count,
                sizes.min(),
                sizes.max(),
                sizes.std(),
                comparisons,
                requested_count + 1.5 * k,
            ),
            *(
                len(matched) / QUERY_COUNT,
                build_end_time - start_time,
                1e3 * (query_end_time - build_end_time) / QUERY_COUNT,
            ),
        )
        rows.append([f"{round(value, 2):g}" for value in values])
    print(format_table(rows, label_column_count=1), end="")


if __name__ == "__main__":
    main()
