"""Resolves a sentence embedding model, downloads it if necessary, and caches its conversion."""

import hashlib
import io
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from filelock import FileLock
from xxhash import xxh3_64

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.core.filesystem import create_private_directory, get_cache_directory, write_atomically
from plagls.core.progress import ProgressCallback
from plagls.detection.semantic.encoder import (
    GRAPHS_FILE,
    TOKENIZER_FILE,
    TOKENS_FILE,
    SentenceEncoder,
)

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_CONVERSION_VERSION = 1  # increment when a converted model would give different vectors
_CONFIG_FILE = "config.json"
_MODULES_FILE = "modules.json"
_POOLING_FILE = "1_Pooling/config.json"
_WEIGHTS_FILE = "model.safetensors"
_REQUIRED_FILES = (_CONFIG_FILE, _MODULES_FILE, _POOLING_FILE, TOKENIZER_FILE, _WEIGHTS_FILE)
_CHECKSUM_FILE = "checksum"
_MAX_LOADED_MODELS = 2
_HUB_NAME_PATTERN = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_PACKAGES_BY_MODULE = {
    "huggingface_hub": "huggingface-hub",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime",
    "safetensors": "safetensors",
    "tokenizers": "tokenizers",
}


def require_semantic_packages() -> None:
    """Raise PlaglsError, with an install command, unless the `meaning` extra is installed."""
    if missing := [
        package for module, package in _PACKAGES_BY_MODULE.items() if not find_spec(module)
    ]:
        if "onnxruntime" in missing and sys.version_info >= (3, 15):
            raise PlaglsError(
                "Matching by meaning needs the `meaning` extra, and its onnxruntime needs Python "
                '3.14. In a clone of plagls, run: uv tool install --python 3.14 ".[meaning]"'
            )
        names = " ".join(missing)
        command = (
            f'"{sys.executable}" -m pip install {names}'
            if find_spec("pip")
            else f'uv pip install --python "{sys.executable}" {names}'
        )
        raise PlaglsError(f"Matching by meaning needs the `meaning` extra. Run: {command}")


@dataclass(frozen=True, slots=True)
class EmbeddingModel:
    name: str
    directory: Path | None  # None for a model on Hugging Face
    cache_key: str  # a cache key that changes whenever the vectors might

    @classmethod
    def from_settings(cls, settings: Settings) -> EmbeddingModel:
        name = settings.meaning_model or DEFAULT_MODEL
        directory = None
        file_signatures = []
        if settings.meaning_model and settings.resolve_path(name).is_dir():
            directory = settings.resolve_path(name)
            name = str(directory)
            if missing_files := [
                file_name for file_name in _REQUIRED_FILES if not (directory / file_name).is_file()
            ]:
                raise PlaglsError(
                    f"The model directory {directory} lacks {', '.join(missing_files)}. "
                    f"To complete it, run: {_format_download_command(DEFAULT_MODEL, directory)}"
                )
            stats = [(directory / file_name).stat() for file_name in _REQUIRED_FILES]
            file_signatures = [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        elif not _HUB_NAME_PATTERN.fullmatch(name):
            raise PlaglsError(
                f"meaning_model: {name} is neither a directory nor a Hugging Face name. "
                "To download the default model there, "
                f"run: {_format_download_command(DEFAULT_MODEL, name)}"
            )
        key = hashlib.sha256(
            repr((_CONVERSION_VERSION, name, file_signatures)).encode()
        ).hexdigest()[:16]
        return cls(name, directory, key)

    @property
    def _output_directory(self) -> Path:
        return get_cache_directory() / "models" / self.cache_key

    def load(self, progress: ProgressCallback) -> SentenceEncoder:
        """Load the cached conversion. The original files are read only to create it."""
        output_directory = create_private_directory(self._output_directory)
        with FileLock(output_directory / "lock", mode=0o600):
            return self.load_converted() or self._convert_and_load(output_directory, progress)

    def load_converted(self) -> SentenceEncoder | None:
        """Return None if there is no valid conversion. This never downloads or waits for one."""
        directory = self._output_directory
        # For a missing or incompatible file, each of three libraries raises its own errors.
        with suppress(Exception):
            checksum = (directory / _CHECKSUM_FILE).read_bytes()
            if checksum == _compute_checksum(directory):
                return _open_encoder(directory, checksum)
        return None

    def _convert_and_load(
        self, output_directory: Path, progress: ProgressCallback
    ) -> SentenceEncoder:
        from safetensors import SafetensorError

        from plagls.detection.semantic.onnx_export import export_model, read_architecture

        def fetch_file(file_name: str) -> Path:
            return (
                self.directory / file_name
                if self.directory
                else _download_file(self.name, file_name, progress)
            )

        try:
            # The architecture is validated first, because the weights are a large download.
            architecture = read_architecture(
                fetch_file(_CONFIG_FILE), fetch_file(_MODULES_FILE), fetch_file(_POOLING_FILE)
            )
            tokenizer = fetch_file(TOKENIZER_FILE).read_bytes()
            files = export_model(fetch_file(_WEIGHTS_FILE), architecture) | {
                TOKENIZER_FILE: tokenizer
            }
            for name, data in files.items():
                write_atomically(output_directory / name, data)
            checksum = _compute_checksum(output_directory)
            _open_encoder.cache_clear()  # a cached encoder may map a corrupt file
            encoder = _open_encoder(output_directory, checksum)
            write_atomically(output_directory / _CHECKSUM_FILE, checksum)
            return encoder
        except (msgspec.DecodeError, SafetensorError, TypeError, ValueError) as error:
            raise PlaglsError(
                f"The model {self.name} is corrupt, or is not a sentence-transformers BERT "
                f"with mean pooling ({error}). Download it again, or change meaning_model."
            ) from None


@lru_cache(_MAX_LOADED_MODELS)
def _open_encoder(directory: Path, _checksum: bytes) -> SentenceEncoder:
    """All detectors in a process, and in the workers that it forks, share one encoder."""
    return SentenceEncoder(directory)


def _compute_checksum(directory: Path) -> bytes:
    """Return the XXH3 digests of a converted model's files, concatenated."""
    checksum = b""
    for name in (GRAPHS_FILE, TOKENS_FILE, TOKENIZER_FILE):
        digest = xxh3_64()
        with (directory / name).open("rb") as stream:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
        checksum += digest.digest()
    return checksum


def _format_download_command(name: str, directory: str | Path) -> str:
    return f'hf download {name} {" ".join(_REQUIRED_FILES)} --local-dir "{directory}"'


def _download_file(name: str, file_name: str, progress: ProgressCallback) -> Path:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read on import
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from tqdm import tqdm  # type: ignore[import-untyped]

    class ProgressAdapter(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # otherwise tqdm leaks a monitor thread

        def __init__(self, **options: object) -> None:
            super().__init__(**options | {"file": io.StringIO(), "disable": False})

        def display(self, *_: object, **__: object) -> None:
            if file_name == _WEIGHTS_FILE and self.total:
                progress(int(self.n), int(self.total))

    try:
        if isinstance(cached_path := try_to_load_from_cache(name, file_name), str):
            return Path(cached_path)
        return Path(hf_hub_download(name, file_name, token=False, tqdm_class=ProgressAdapter))
    except Exception as error:  # the hub, its HTTP client and its transfer library share no class
        raise PlaglsError(
            f"Could not download {file_name} of {name} from Hugging Face "
            f"({type(error).__name__}). Check the name and the connection, or run "
            f"`{_format_download_command(name, 'model')}` "
            'on another machine, copy that directory here, and set meaning_model = "./model".'
        ) from None
