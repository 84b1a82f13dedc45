"""Loads a model's networks into ONNX Runtime."""

import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
import onnxruntime

from eyeseg.errors import InputError
from eyeseg.framing import Framing
from eyeseg.outliner import Outliner, nested

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("weights")
SHIPPED_MODELS = {"default": SHIPPED, "minenet": SHIPPED / "minenet"}
ROLES = ("locator", "segmenter", "refiner", "outliner")
DEFAULT_FILES = {role: SHIPPED / f"{role}.onnx" for role in ROLES[:3]}


class Network:
    def __init__(self, path: Path, threads: int) -> None:
        self._path = path
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            self.manifest = json.loads(path.with_suffix(".json").read_bytes())
            version = self.manifest["format_version"]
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

    def as_outliner(self) -> Outliner:
        try:
            kind, output = self.manifest["input"], self.manifest["output"]
            framing = Framing(kind, **self.manifest[kind])
        except (KeyError, TypeError) as error:
            raise InputError(self._path.with_suffix(".json"), f"does not describe an outliner ({error})") from error
        if output == "softmax":
            return Outliner(framing, lambda image: nested(self(image)[0]))
        return Outliner(framing, lambda image: self(image)[0])


@dataclass(frozen=True)
class Model:
    name: str
    sha256: dict[str, str]  # by role
    locator: Network
    segmenter: Network
    refiner: Network | None
    outliner: Outliner | None


def load_model(model: str | PathLike[str] | None = None, threads: int = 1) -> Model:
    """`model` is a shipped model's name, or a folder from `eyeseg train`."""
    if threads < 1:
        raise ValueError(f"threads must be 1 or more, not {threads}")
    name = "default" if model is None else model
    networks = {role: load_network(path, threads) for role, path in network_files(name).items()}
    outliner = networks["outliner"].as_outliner() if "outliner" in networks else None
    hashes = {role: network.sha256 for role, network in networks.items()}
    return Model(str(name), hashes, networks["locator"], networks["segmenter"], networks.get("refiner"), outliner)


def model_folder(model: str | PathLike[str]) -> Path:
    """A user's own model in a folder named minenet comes before the shipped one."""
    if model != "default" and _files_in(folder := Path(model).absolute()):
        return folder
    if model in SHIPPED_MODELS:
        return SHIPPED_MODELS[str(model)]
    raise InputError(model, f"is neither a shipped model ({', '.join(SHIPPED_MODELS)}) nor a folder with a trained one")


def network_files(model: str | PathLike[str]) -> dict[str, Path]:
    """By role. What the model lacks is the shipped network, but no shipped refiner overrules a model's own pupils."""
    own = {} if model == "default" else _files_in(model_folder(model))
    draws = "segmenter" in own or "outliner" in own
    return {role: path for role, path in DEFAULT_FILES.items() if role != "refiner" or not draws} | own


def _files_in(folder: Path) -> dict[str, Path]:
    return {role: path for role in ROLES if (path := folder / f"{role}.onnx").is_file()}


def load_network(path: Path, threads: int) -> Network:
    return _network(path, threads, 0 if path in DEFAULT_FILES.values() else path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _network(path: Path, threads: int, modified_ns: int) -> Network:
    """`modified_ns` is only part of the cache's key, so that a model that was trained again is loaded again."""
    return Network(path, threads)
