"""Resolving, downloading and converting a model, and the errors of each step."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.detection.semantic.detector import SemanticDetector
from plagls.detection.semantic.model import EmbeddingModel
from plagls.index.reader import IndexReader


def load_encoder(directory):
    return EmbeddingModel.from_settings(Settings(meaning_model=str(directory))).load(print)


def run_reference_bert(directory, ids):
    """Run the model in floating point, as BERT is defined."""
    weights = load_file(directory / "model.safetensors")
    config = json.loads((directory / "config.json").read_text())

    def apply_dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def apply_layer_norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": np.arange(len(ids)), "token_type": 0}
    x = sum(
        weights[f"embeddings.{name}_embeddings.weight"][indices] for name, indices in rows.items()
    )
    x = apply_layer_norm(x, "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
        q, k, v = (
            np.split(
                apply_dense(x, f"{layer}.attention.self.{role}"), config["num_attention_heads"], 1
            )
            for role in ("query", "key", "value")
        )
        heads = zip(q, k, v, strict=True)
        attended = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in heads])
        x = apply_layer_norm(
            x + apply_dense(attended, f"{layer}.attention.output.dense"),
            f"{layer}.attention.output",
        )
        intermediate = apply_dense(x, f"{layer}.intermediate.dense")
        intermediate *= (1 + erf(intermediate / 2**0.5)) / 2
        x = apply_layer_norm(
            x + apply_dense(intermediate, f"{layer}.output.dense"), f"{layer}.output"
        )
    return x.mean(axis=0)


def test_the_converted_model_agrees_with_the_reference_implementation(small_model):
    actual = load_encoder(small_model).embed_text("c a f e")[0].astype(float)
    expected = run_reference_bert(small_model, [1, 5, 3, 8, 7, 2])
    assert actual @ expected / np.linalg.norm(actual) / np.linalg.norm(expected) > 0.998


def test_a_sentence_longer_than_the_context_window_is_not_truncated(small_model):
    encoder = load_encoder(small_model)
    one, other = (encoder.embed_text("tide " * 40 + end * 40) for end in ("up ", "ox "))
    assert one.tolist() != other.tolist()


def test_a_missing_extra_error_includes_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "safetensors", None)
    with pytest.raises(PlaglsError, match=r"`meaning` extra. Run: .*pip install .*safetensors$"):
        SemanticDetector(Settings()).update(IndexReader.from_documents({}))


def test_a_missing_extra_error_on_python_3_15_names_python_3_14(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.setattr(sys, "version_info", (3, 15, 0))
    with pytest.raises(PlaglsError, match=r"uv tool install --python 3\.14"):
        SemanticDetector(Settings()).update(IndexReader.from_documents({}))


def test_a_missing_or_incomplete_directory_error_includes_the_command(small_model):
    with pytest.raises(
        PlaglsError, match=r"neither a directory.*hf download .*--local-dir \"./none\""
    ):
        SemanticDetector(Settings(root=str(small_model), meaning_model="./none")).create_session()
    (small_model / "tokenizer.json").unlink()
    with pytest.raises(PlaglsError, match=r"lacks tokenizer.json.*hf download"):
        SemanticDetector(
            Settings(root=str(small_model.parent), meaning_model="model")
        ).create_session()


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("model.safetensors", "version https://git-lfs.example/spec/v1"),
        ("tokenizer.json", "{"),
        ("config.json", '{"model_type": "mpnet"}'),
        ("1_Pooling/config.json", '{"pooling_mode_cls_token": true}'),
        ("modules.json", '[{"type": "models.Dense"}]'),
    ],
)
def test_a_corrupt_or_unsupported_model_is_rejected(small_model, file, content):
    (small_model / file).write_text(content)
    with pytest.raises(PlaglsError, match="corrupt, or is not a sentence-transformers BERT"):
        SemanticDetector(Settings(meaning_model=str(small_model))).update(
            IndexReader.from_documents({})
        )


@pytest.mark.parametrize("file", ["layers.msgpack", "tokens.npy", "tokenizer.json"])
def test_a_corrupt_conversion_is_rebuilt(small_model, file):
    model = EmbeddingModel.from_settings(Settings(meaning_model=str(small_model)))
    before = model.load(print).embed_text("tides turn")
    (converted,) = (small_model.parent / "cache").rglob(file)
    converted.write_bytes(converted.read_bytes()[:200])
    assert model.load(print).embed_text("tides turn").tolist() == before.tolist()


def test_a_half_zeroed_token_table_is_converted_again(small_model):
    model = EmbeddingModel.from_settings(Settings(meaning_model=str(small_model)))
    model.load(print)
    (path,) = (small_model.parent / "cache").rglob("tokens.npy")
    expected = path.read_bytes()
    path.write_bytes(expected[: len(expected) // 2].ljust(len(expected), b"\0"))
    model.load(print)
    assert path.read_bytes() == expected


@pytest.fixture
def update_from_mock_hub(small_model):
    """Runs an update against a local mock of Hugging Face, which has one model."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self)
            path = small_model / self.path.removeprefix("/example/small/resolve/main/").lstrip("/")
            body = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", "0" * 40)
            self.send_header("ETag", f'"{len(body)}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    script = """if True:
        import sys
        from plagls.config import Settings
        from plagls.detection.semantic.detector import SemanticDetector
        from plagls.index.reader import IndexReader
        detector = SemanticDetector(Settings(meaning_model=sys.argv[1]))
        detector.update(IndexReader.from_documents({}), print)
    """

    def update(name, cache="cache"):
        requests.clear()
        environment = {key: value for key, value in os.environ.items() if "HF_" not in key} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(small_model.parent / "hub"),
            "HF_TOKEN": "placeholder",
            "NO_PROXY": "127.0.0.1",
            "PLAGLS_CACHE_DIR": str(small_model.parent / cache),
        }
        command = [sys.executable, "-c", script, name]
        return subprocess.run(command, env=environment, capture_output=True, text=True), requests

    yield update
    server.shutdown()
    server.server_close()


def test_a_model_is_downloaded_once_with_progress_and_anonymously(
    update_from_mock_hub, small_model
):
    process, requests = update_from_mock_hub("example/small")
    size = (small_model / "model.safetensors").stat().st_size
    assert (process.stdout.splitlines()[-1], process.stderr) == (f"{size} {size}", "")
    for request in requests:
        assert request.path.startswith("/example/small/")
        assert "Authorization" not in list(map(str.title, request.headers))
    process, requests = update_from_mock_hub("example/small", cache="emptied")
    assert (process.returncode, requests) == (0, [])


def test_a_failed_download_error_includes_the_command(update_from_mock_hub):
    process, _ = update_from_mock_hub("example/absent")
    assert "PlaglsError: Could not download" in process.stderr
    assert "hf download example/absent config.json" in process.stderr
