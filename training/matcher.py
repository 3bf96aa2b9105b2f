"""Train the token classifier: uv run --group training python -m training.matcher --data DIR

DIR contains the unpacked corpora that docs/accuracy.md lists. --hold-out excludes one of the two
folds, so that `python -m benchmarks.accuracy --half` can evaluate the weights on it.
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from plagls.detection.lexical.features import FEATURE_COUNT
from plagls.detection.lexical.token_classifier import (
    RANGE_ROWS_BY_LAYER,
    WEIGHTS_PATH,
    PoolingRanges,
    compute_logits,
    compute_pooling_ranges,
)
from training.corpora import get_fold
from training.matcher_examples import ORIGINAL, SUMMARY, UNLABELLED, build_datasets

STATE_WIDTH = 32
VALUE_WIDTH = 8
BATCH_TOKENS = 6000
LOSS_WEIGHT_BY_DATASET = {"negatives": 2.0}  # the default is 1
LOG_INTERVAL_STEPS = 500


def create_initial_weights():
    shapes = {
        "input": (FEATURE_COUNT, STATE_WIDTH),
        "input_bias": (STATE_WIDTH,),
        "output": (STATE_WIDTH, 2),
        "output_bias": (2,),
    }
    for layer, range_rows in enumerate(RANGE_ROWS_BY_LAYER):
        shapes |= {
            f"value{layer}": (STATE_WIDTH, VALUE_WIDTH),
            f"context{layer}": (len(range_rows) * VALUE_WIDTH, STATE_WIDTH),
            f"state{layer}": (STATE_WIDTH, STATE_WIDTH),
            f"residual{layer}": (STATE_WIDTH, STATE_WIDTH),
            f"bias{layer}": (STATE_WIDTH,),
        }
    weights = {}
    for name, shape in shapes.items():
        gain = 0.0 if "bias" in name else 0.8
        weights[name] = (torch.randn(shape) * gain / shape[0] ** 0.5).requires_grad_()
    return weights


def pool_means(values, starts, ends):
    """The differentiable counterpart of `token_classifier.compute_range_means`."""
    lengths = torch.from_numpy(np.maximum(ends - starts, 1).astype(np.float32))
    prefix_sums = pad(values.cumsum(0), (0, 0, 1, 0))
    end_sums = prefix_sums.index_select(0, torch.from_numpy(ends.ravel()))
    start_sums = prefix_sums.index_select(0, torch.from_numpy(starts.ravel()))
    return ((end_sums - start_sums) / lengths.reshape(-1, 1)).reshape(len(values), -1)


def compute_loss(weights, batch):
    """Return the weighted cross-entropy of `batch`, a list of (example, loss weight)."""
    ranges, targets, loss_weights = [], [], []
    offset = 0
    for (features, labels), example_weight in batch:
        ranges.append(np.array(compute_pooling_ranges(features)) + offset)
        offset += len(labels)
        is_borrowed = labels > ORIGINAL
        targets.append(np.stack((is_borrowed, labels == SUMMARY), 1))
        # The summary output is trained only on the query's borrowed tokens.
        is_query = np.arange(len(labels)) < features.query_length
        is_trained = np.stack((labels != UNLABELLED, is_query & is_borrowed), 1)
        loss_weights.append(np.where(is_trained, example_weight, 0))
    matrix = concatenate_to_tensor([example.features.matrix for example, _ in batch])
    logits = compute_logits(weights, matrix, PoolingRanges(*np.concatenate(ranges, 2)), pool_means)
    loss = binary_cross_entropy_with_logits(
        logits, concatenate_to_tensor(targets), concatenate_to_tensor(loss_weights), reduction="sum"
    )
    return loss / BATCH_TOKENS


def concatenate_to_tensor(arrays):
    return torch.from_numpy(np.concatenate(arrays, dtype=np.float32))


def generate_batches(weighted_examples, rng):
    """Yield one shuffled epoch, without its last, partial batch."""
    batch = []
    token_count = 0
    for example, loss_weight in rng.sample(weighted_examples, len(weighted_examples)):
        batch.append((example, loss_weight))
        token_count += len(example.labels)
        if token_count >= BATCH_TOKENS:
            yield batch
            batch = []
            token_count = 0


def train_weights(datasets, epoch_count):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rng = random.Random(0)
    weights = create_initial_weights()
    weighted_examples = [
        (example, LOSS_WEIGHT_BY_DATASET.get(name, 1.0))
        for name, examples in datasets.items()
        for example in examples
    ]
    batches = [b for _ in range(epoch_count) for b in generate_batches(weighted_examples, rng)]
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.02)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, len(batches), pct_start=0.1)
    losses = []
    for step, batch in enumerate(batches, 1):
        optimizer.zero_grad()
        loss = compute_loss(weights, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        scheduler.step()
        losses.append(loss.item())
        if step % LOG_INTERVAL_STEPS == 0:
            mean_loss = np.mean(losses[-LOG_INTERVAL_STEPS:])
            print(f"step {step} of {len(batches)}: loss {mean_loss:.4f}", flush=True)
    return {name: value.detach().numpy().astype(np.float16) for name, value in weights.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--hold-out", type=int, choices=(0, 1))
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--out", type=Path, default=WEIGHTS_PATH)
    args = parser.parse_args()
    datasets = build_datasets(args.data, lambda file_name: get_fold(file_name) != args.hold_out)
    for name, examples in datasets.items():
        token_count = sum(len(example.labels) for example in examples)
        print(f"{name}: {len(examples)} regions, {token_count} tokens")
    np.savez(args.out, **train_weights(datasets, args.epochs))


if __name__ == "__main__":
    main()
