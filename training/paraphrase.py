"""Trains the paraphrase detector's gate and sentence classifier.

    uv run --group training python -m training.paraphrase --data DIR

It never sees the test originals, the humanizer corpus, the learner essays or the student papers.
"""

import argparse
import math
import random
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.collusion.ngrams import hash_ngrams
from plagls.detection.paraphrase import network
from plagls.detection.paraphrase.network import NetworkInput
from plagls.detection.paraphrase.search import DocumentSearch
from plagls.index.doc_id_set import NO_DOC_IDS
from training.paraphrase_examples import (
    Course,
    CourseGenerator,
    Draft,
    Original,
    is_validation_original,
    read_background,
    read_training_originals,
)

SMALL_COURSE_COUNT = 2600
LARGE_COURSE_DRAFT_COUNT = 2500
TRAINING_GATE_LOGIT = -3.0
COPIED_RUN_TOKENS = 8  # "own" text that shares such a run has a common source, and no label
GATE_WIDTH, WORD_WIDTH, POOLED_WIDTH, STATE_WIDTH, VALUE_WIDTH = 48, 40, 24, 64, 16
EPOCH_COUNT = 8
BATCH_REGIONS = 48
LEARNING_RATE = 4e-3
NEGATIVE_WEIGHT = 2.0

type Weights = dict[str, torch.Tensor]


class SearchedDraft(NamedTuple):
    course: Course
    tokens: TokenSequence
    search: DocumentSearch
    sentence_originals: np.ndarray  # (sentences,) the original that each one rewrites, or -1

    def get_labels(self, sentence_indices: np.ndarray, doc_ids: np.ndarray) -> np.ndarray:
        pairs = zip(self.sentence_originals[sentence_indices], doc_ids, strict=True)
        return np.array([o in self.course.originals_by_doc_id[i] for o, i in pairs], np.float32)


class Example(NamedTuple):
    inputs: NetworkInput
    labels: np.ndarray  # (sentences,)
    loss_weights: np.ndarray


def search_draft(course: Course, draft: Draft) -> SearchedDraft:
    tokens = analyze_text(draft.text)
    search = DocumentSearch(tokens, course.reader, NO_DOC_IDS)
    bounds = search.sentence_bounds
    middles = tokens.starts[(bounds[:-1] + bounds[1:]) // 2]
    originals = np.full(len(middles), -1)
    for span, original_index in draft.borrowed:
        originals[(span.start <= middles) & (middles < span.end)] = original_index
    return SearchedDraft(course, tokens, search, originals)


def search_courses(
    originals: Sequence[Original], background: Sequence[str], scale: float, seed: int
) -> list[SearchedDraft]:
    generator = CourseGenerator(originals, seed)
    draft_count = round(scale * LARGE_COURSE_DRAFT_COUNT)
    courses = [
        generator.generate_large_course(draft_count, background),
        generator.generate_large_course(draft_count),
        generator.generate_large_course(draft_count),
        *generator.generate_small_courses(round(scale * SMALL_COURSE_COUNT)),
    ]
    return [search_draft(c, draft) for c in courses for draft in c.drafts if len(draft.text) > 40]


def create_examples(drafts: Sequence[SearchedDraft], gate: dict) -> Iterator[Example]:
    for draft in drafts:
        for region in draft.search.find_regions(gate, TRAINING_GATE_LOGIT):
            if not (aligned := draft.search.align_region(region)):
                continue
            query = aligned.query
            indices = region.start_sentence + query.words.sentence_indices
            labels = draft.get_labels(indices, np.full(len(indices), region.doc_id))
            is_run = np.isin(
                hash_ngrams(query.tokens.hashes, COPIED_RUN_TOKENS),
                hash_ngrams(aligned.source.tokens.hashes, COPIED_RUN_TOKENS),
            )
            copied = query.sentence_bounds.searchsorted(np.flatnonzero(is_run), "right") - 1
            is_copied = np.isin(query.words.sentence_indices, copied)
            loss_weights = np.where(labels > 0, 1, np.where(is_copied, 0, NEGATIVE_WEIGHT))
            inputs = network.create_network_input(aligned.features)
            inputs = inputs._replace(words=inputs.words.astype(np.float16))
            yield Example(inputs, labels, loss_weights.astype(np.float32))


def create_weights(shapes: dict[str, tuple[int, ...]]) -> Weights:
    weights = {
        name: torch.zeros(shape) if "bias" in name else torch.randn(shape) / math.sqrt(2 * shape[0])
        for name, shape in shapes.items()
    }
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def minimize_loss(weights: Weights, losses: Iterator[torch.Tensor], step_count: int) -> dict:
    optimizer = torch.optim.AdamW(weights.values(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, step_count)
    for _, loss in zip(range(step_count), losses, strict=False):
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


def train_gate(drafts: Sequence[SearchedDraft]) -> dict:
    anchors = [draft.search.anchors for draft in drafts]
    features = torch.from_numpy(np.concatenate([a.features for a in anchors]))
    labels = torch.from_numpy(
        np.concatenate(
            [
                d.get_labels(a.sentence_indices, a.doc_ids)
                for d, a in zip(drafts, anchors, strict=True)
            ]
        )
    )
    mean, deviation = features.mean(0), features.std(0)
    features = (features - mean) / deviation
    weights = create_weights(
        {
            "gate_input": (features.shape[1], GATE_WIDTH),
            "gate_bias": (GATE_WIDTH,),
            "gate_output": (GATE_WIDTH,),
            "gate_output_bias": (1,),
        }
    )

    def generate_losses() -> Iterator[torch.Tensor]:
        while True:
            rows = torch.randint(len(labels), (1024,))
            logits = network.compute_gate_logits(weights, features[rows])
            yield torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[rows])

    gate = minimize_loss(weights, generate_losses(), 2500)
    gate["gate_input"] = gate["gate_input"] / deviation.numpy()[:, None]
    gate["gate_bias"] = gate["gate_bias"] - mean.numpy() @ gate["gate_input"]
    return gate


def pool_means(values: torch.Tensor, starts: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
    counts = (ends - starts).flatten()
    offsets = counts.cumsum(0) - counts
    rows = (starts.flatten() - offsets).repeat_interleave(counts)
    rows += torch.arange(len(rows))
    means = torch.nn.functional.embedding_bag(rows, values, offsets, mode="mean")
    return means.reshape(len(starts), -1)


def collate_examples(examples: Sequence[Example]) -> list[torch.Tensor]:
    parts = []
    word_offset = sentence_offset = 0
    for inputs, labels, loss_weights in examples:
        word_ranges = inputs.word_starts + word_offset, inputs.word_ends + word_offset
        context = inputs.context_starts + sentence_offset, inputs.context_ends + sentence_offset
        parts.append((inputs.words, inputs.sentences, *word_ranges, *context, labels, loss_weights))
        word_offset += len(inputs.words)
        sentence_offset += len(labels)
    columns = zip(*parts, strict=True)
    return [torch.from_numpy(np.concatenate(column)) for column in columns]


def compute_loss(weights: Weights, batch: list[torch.Tensor]) -> torch.Tensor:
    words, *others, labels, loss_weights = batch
    inputs = NetworkInput(words.float(), *others)
    logits = network.compute_sentence_logits(weights, inputs, pool_means)
    return torch.nn.functional.binary_cross_entropy_with_logits(logits, labels, loss_weights)


def train_classifier(examples: list[Example], validation: list[Example]) -> dict:
    shapes = {
        "word_input": (examples[0].inputs.words.shape[1], WORD_WIDTH),
        "word_input_bias": (WORD_WIDTH,),
        "word_hidden": (WORD_WIDTH, POOLED_WIDTH),
        "word_hidden_bias": (POOLED_WIDTH,),
        "word_means": (POOLED_WIDTH, STATE_WIDTH),
        "word_sums": (POOLED_WIDTH, STATE_WIDTH),
        "input": (examples[0].inputs.sentences.shape[1], STATE_WIDTH),
        "input_bias": (STATE_WIDTH,),
        "output": (STATE_WIDTH,),
        "output_bias": (1,),
    }
    for layer in range(network.CONTEXT_LAYER_COUNT):
        shapes |= {
            f"value{layer}": (STATE_WIDTH, VALUE_WIDTH),
            f"state{layer}": (STATE_WIDTH, STATE_WIDTH),
            f"context{layer}": (network.CONTEXT_RANGE_COUNT * VALUE_WIDTH, STATE_WIDTH),
            f"bias{layer}": (STATE_WIDTH,),
            f"residual{layer}": (STATE_WIDTH, STATE_WIDTH),
        }
    weights = create_weights(shapes)
    validation_batch = collate_examples(validation)
    rng = random.Random(0)

    def generate_losses() -> Iterator[torch.Tensor]:
        for epoch in range(EPOCH_COUNT):
            with torch.no_grad():
                loss = compute_loss(weights, validation_batch)
            print(f"epoch {epoch}: validation loss {loss:.4f}")
            rng.shuffle(examples)
            for batch in batched(examples, BATCH_REGIONS, strict=False):
                yield compute_loss(weights, collate_examples(batch))

    return minimize_loss(
        weights, generate_losses(), EPOCH_COUNT * math.ceil(len(examples) / BATCH_REGIONS)
    )


def train_networks(originals: Sequence[Original], background: Sequence[str]) -> dict:
    torch.manual_seed(0)
    training = [original for original in originals if not is_validation_original(original)]
    drafts = search_courses(training, background, 1, seed=0)
    validation = search_courses(list(filter(is_validation_original, originals)), (), 0.08, seed=1)
    gate = train_gate(drafts)
    return gate | train_classifier(
        list(create_examples(drafts, gate)), list(create_examples(validation, gate))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=network.WEIGHTS_PATH)
    args = parser.parse_args()
    weights = train_networks(read_training_originals(args.data), read_background(args.data))
    np.savez(args.out, **weights)


if __name__ == "__main__":
    main()
