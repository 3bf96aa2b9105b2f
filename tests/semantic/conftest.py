import json
import platform
from importlib.util import find_spec

import numpy as np
import pytest

WIDTH = 32
LAYER_COUNT = 2
HEAD_COUNT = 4
LETTERS = "abcdefghijklmnopqrstuvwxyz"


class SkippedModule(pytest.Module):
    """Reports a test module as skipped without importing it."""

    def collect(self):
        pytest.skip(
            f"{self.path.name} needs the `meaning` extra, which is not installed on Python "
            f"{platform.python_version()}; onnxruntime has no build for 3.15"
        )


def pytest_pycollect_makemodule(module_path, parent):
    if find_spec("onnxruntime") is None:
        return SkippedModule.from_parent(parent, path=module_path)
    return None


def _generate_weights(token_count):
    rng = np.random.default_rng(1)
    shapes = {
        "embeddings.word_embeddings.weight": (token_count, WIDTH),
        "embeddings.position_embeddings.weight": (128, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
    }
    norms = ["embeddings"]
    for layer in (f"encoder.layer.{index}" for index in range(LAYER_COUNT)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        square_matrices = ("self.query", "self.key", "self.value", "output.dense")
        dense = {f"attention.{name}": (WIDTH, WIDTH) for name in square_matrices}
        dense |= {"intermediate.dense": (2 * WIDTH, WIDTH), "output.dense": (WIDTH, 2 * WIDTH)}
        for name, shape in dense.items():
            shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
    shapes |= {f"{n}.LayerNorm.{part}": (WIDTH,) for n in norms for part in ("weight", "bias")}
    return {
        name: rng.normal(name.endswith("LayerNorm.weight"), 0.25, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


@pytest.fixture
def small_model(tmp_path, monkeypatch):
    """The directory of a BERT model with random weights and one token per letter."""
    from safetensors.numpy import save_file  # in the optional `meaning` extra

    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    directory = tmp_path / "model"
    (directory / "1_Pooling").mkdir(parents=True)
    tokens = ["[UNK]", "[CLS]", "[SEP]", *LETTERS, *(f"##{letter}" for letter in LETTERS)]
    model = {
        "type": "WordPiece",
        "vocab": {token: index for index, token in enumerate(tokens)},
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    files = {
        "tokenizer.json": {
            "version": "1.0",
            "model": model,
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        },
        "config.json": {
            "model_type": "bert",
            "hidden_act": "gelu",
            "hidden_size": WIDTH,
            "num_hidden_layers": LAYER_COUNT,
            "num_attention_heads": HEAD_COUNT,
            "layer_norm_eps": 1e-12,
        },
        "modules.json": [{"type": "models.Transformer"}, {"type": "models.Pooling"}],
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
    }
    for name, content in files.items():
        (directory / name).write_text(json.dumps(content))
    save_file(_generate_weights(len(tokens)), directory / "model.safetensors")
    return directory
