"""Loads the two networks into ONNX Runtime."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import onnxruntime

from eyeseg.errors import InputError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights")
NETWORKS = ("locator", "segmenter")


class Network:
    def __init__(self, path: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            version = json.loads(path.with_suffix(".json").read_bytes())["format_version"]
            graph = path.read_bytes()
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(path, f"is not a model that `eyeseg train` wrote ({error})") from error
        if version > FORMAT_VERSION:
            raise InputError(path, f"has format version {version}, which needs a newer eyeseg")
        self.sha256 = hashlib.sha256(graph).hexdigest()

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """The outputs for one picture of the shape (height, width, channels)."""
        return [output[0] for output in self._session.run(None, {"images": image[None]})]


@dataclass(frozen=True)
class Model:
    name: str
    locator: Network
    segmenter: Network


def load_model(model: str | PathLike[str] | None = None, threads: int = 1) -> Model:
    """`model` is "default", or a folder from `eyeseg train`. A network that the folder lacks is the shipped one."""
    if threads < 1:
        raise ValueError(f"threads must be 1 or more, not {threads}")
    if model is None or model == "default":
        return Model("default", *(_network(SHIPPED / f"{name}.onnx", threads, 0) for name in NETWORKS))
    paths = [Path(model).absolute() / f"{name}.onnx" for name in NETWORKS]
    if not any(path.is_file() for path in paths):
        raise InputError(model, "is neither 'default' nor a folder with locator.onnx or segmenter.onnx")
    paths = [path if path.is_file() else SHIPPED / path.name for path in paths]
    return Model(str(model), *(_network(path, threads, path.stat().st_mtime_ns) for path in paths))


@lru_cache(maxsize=8)
def _network(path: Path, threads: int, modified_ns: int) -> Network:
    """`modified_ns` is only part of the cache's key, so that a model that was trained again is loaded again."""
    return Network(path, threads)
