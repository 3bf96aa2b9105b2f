"""Exports a BERT model's safetensors weights as quantised ONNX graphs and a token table."""

import io
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

from plagls.detection.semantic.encoder import GRAPHS_FILE, TOKENS_FILE, quantize_rows

_RUNTIME_DOMAIN = "com.microsoft"  # the domain of ONNX Runtime's fused operators
# Seven bits, because processors without VNNI overflow when they sum 8-bit products.
_MAX_WEIGHT_CODE = 63
_TOKENS_PER_BATCH = 4096
_SUPPORTED_FEATURES = {
    "Transformer",
    "Pooling",
    "Normalize",
    "pooling_mode mean",
    "pooling_mode_mean_tokens True",
}


class BertArchitecture(msgspec.Struct):
    """The supported subset of the model's config.json."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float
    position_embedding_type: Literal["absolute"] = "absolute"


def read_architecture(
    config_path: Path, modules_path: Path, pooling_path: Path
) -> BertArchitecture:
    """Raise ValueError if the model uses a feature that the exported graphs do not implement."""
    modules = msgspec.json.decode(modules_path.read_bytes(), type=list[dict[str, Any]])
    modes = msgspec.json.decode(pooling_path.read_bytes(), type=dict[str, Any])
    features = {str(module.get("type")).rpartition(".")[2] for module in modules}
    features |= {f"{key} {mode}" for key, mode in modes.items() if "pooling_mode" in key and mode}
    if unsupported := features - _SUPPORTED_FEATURES:
        raise ValueError(f"it uses {', '.join(sorted(unsupported))}")
    return msgspec.json.decode(config_path.read_bytes(), type=BertArchitecture)


class _GraphBuilder:
    """Each `add_` method extends the graph, and returns the name of its output."""

    def __init__(self, weights: Any, architecture: BertArchitecture) -> None:
        self.weights = weights
        self.architecture = architecture
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def read_tensor(self, layer: str, part: str) -> NDArray[np.float32]:
        return np.array(self.weights.get_tensor(f"{layer}.{part}"), np.float32)

    def add_constant(self, array: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add_operator(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def add_dense(self, value: str, layer: str) -> str:
        codes, scales = quantize_rows(self.read_tensor(layer, "weight"), _MAX_WEIGHT_CODE)
        weights = self.add_constant(codes.T), self.add_constant(scales)
        bias = self.add_constant(self.read_tensor(layer, "bias"))
        return self.add_operator(
            "DynamicQuantizeMatMul", value, *weights, "", bias, domain=_RUNTIME_DOMAIN
        )

    def add_layer_norm(self, value: str, residual: str, layer: str) -> str:
        scale_and_bias = (
            self.add_constant(self.read_tensor(f"{layer}.LayerNorm", name))
            for name in ("weight", "bias")
        )
        total = self.add_operator("Add", value, residual)
        epsilon = self.architecture.layer_norm_eps
        return self.add_operator("LayerNormalization", total, *scale_and_bias, epsilon=epsilon)

    def add_encoder_layer(self, value: str, layer: str) -> str:
        projections = (
            self.add_dense(value, f"{layer}.attention.self.{name}")
            for name in ("query", "key", "value")
        )
        heads = self.architecture.num_attention_heads
        attended = self.add_operator(
            "MultiHeadAttention", *projections, domain=_RUNTIME_DOMAIN, num_heads=heads
        )
        attended = self.add_dense(attended, f"{layer}.attention.output.dense")
        value = self.add_layer_norm(attended, value, f"{layer}.attention.output")
        intermediate = self.add_operator(
            "Gelu", self.add_dense(value, f"{layer}.intermediate.dense"), domain=_RUNTIME_DOMAIN
        )
        return self.add_layer_norm(
            self.add_dense(intermediate, f"{layer}.output.dense"), value, f"{layer}.output"
        )


def _add_position_embeddings(graph: _GraphBuilder) -> str:
    """Add the position and token type embeddings to the `tokens` input, and normalise."""
    position_embeddings = graph.read_tensor("embeddings.position_embeddings", "weight")
    position_embeddings += graph.read_tensor("embeddings.token_type_embeddings", "weight")[0]
    length = graph.add_operator("Shape", "tokens", start=1, end=2)
    start = graph.add_constant(np.zeros(1, np.int64))
    sliced_embeddings = graph.add_operator(
        "Slice", graph.add_constant(position_embeddings), start, length
    )
    return graph.add_layer_norm("tokens", sliced_embeddings, "embeddings")


def _serialize_layer(graph: _GraphBuilder, layer_index: int) -> bytes:
    """Return one encoder layer as an ONNX model, with input and output (1, tokens, width)."""
    value = graph.add_encoder_layer(
        "tokens" if layer_index else _add_position_embeddings(graph), f"encoder.layer.{layer_index}"
    )
    shape: list[int | str] = [1, "length", graph.architecture.hidden_size]
    inputs = [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, shape)]
    output = helper.make_tensor_value_info(value, TensorProto.FLOAT, shape)
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


def _serialize_token_embeddings(weights: Any) -> bytes:
    """Return a .npy file. It is separate from the graphs, so that it can be memory-mapped."""
    rows = weights.get_slice("embeddings.word_embeddings.weight")
    token_count, width = rows.get_shape()
    table = np.empty(token_count, [("codes", np.int8, width), ("scale", np.float32)])
    for start in range(0, token_count, _TOKENS_PER_BATCH):
        part = slice(start, min(start + _TOKENS_PER_BATCH, token_count))
        table["codes"][part], table["scale"][part] = quantize_rows(rows[part].astype(np.float32))
    np.save(data := io.BytesIO(), table)
    return data.getvalue()


def export_model(weights_file: Path, architecture: BertArchitecture) -> dict[str, bytes]:
    """Return the files that an Encoder reads, by name, except for the tokenizer."""
    with safe_open(weights_file, "np") as weights:
        layer_indices = range(architecture.num_hidden_layers)
        graphs = [
            _serialize_layer(_GraphBuilder(weights, architecture), layer_index)
            for layer_index in layer_indices
        ]
        return {
            GRAPHS_FILE: msgspec.msgpack.encode(graphs),
            TOKENS_FILE: _serialize_token_embeddings(weights),
        }
