"""Loads a model's networks into ONNX Runtime."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np

from eyeseg.core.framing import Framing
from eyeseg.core.image import to_rgb
from eyeseg.errors import InputError, UsageError
from eyeseg.models.baseline import BaselineSegmenter, nested
from eyeseg.models.migration import Graph, migrated_graph, migrated_manifest
from eyeseg.models.runtime import onnxruntime

Device = Literal["cpu", "cuda"]

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parents[1] / "weights"
SHIPPED_MODELS = {"default": SHIPPED, "minenet": SHIPPED / "minenet", "scn": SHIPPED / "scn"}
ROLES = ("locator", "segmenter", "refiner", "outliner")
DEFAULT_FILES = {role: SHIPPED / f"{role}.onnx" for role in ROLES[:3]}
PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
# Patches in one call of the segmenter. On a CPU, more would overflow the cache, and gain nothing.
BATCH_SIZES = {"cpu": 4, "cuda": 32}
LARGE_INPUT = 1_000_000  # values
NO_MODEL = "is not a model that `eyeseg train` wrote"


def read_manifest(graph: Path) -> dict[str, Any]:
    """That of an ONNX file, in the current format but for its `format_version`."""
    try:
        manifest = json.loads(graph.with_suffix(".json").read_bytes())
        is_newer = manifest["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise InputError(graph, f"{NO_MODEL} ({error})") from error
    if is_newer:
        raise InputError(graph, f"has format version {manifest['format_version']}, which needs a newer eyeseg")
    return migrated_manifest(manifest, graph.stem)


class Network:
    def __init__(self, path: Path, threads: int, device: Device = "cpu") -> None:
        self._path, self._threads, self._provider = path, threads, PROVIDERS[device]
        self.manifest = read_manifest(path)
        try:
            self._graph = path.read_bytes()
        except OSError as error:
            raise InputError(path, f"{NO_MODEL} ({error})") from error
        self.sha256 = hashlib.sha256(self._graph).hexdigest()
        self._run: Graph = migrated_graph(self._outputs, self.manifest["format_version"], path.stem)
        if path not in DEFAULT_FILES.values() or device != "cpu":
            self._session  # noqa: B018 (what may fail does so now, and the rest waits until it is needed)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.enable_mem_pattern = self._path.stem != "locator"  # it would keep a plan for each size of frame
        if self._provider == PROVIDERS["cuda"]:
            onnxruntime.preload_dlls()  # CUDA and cuDNN, also from where pip puts them
            options.log_severity_level = 3  # it would warn that the graph's shapes are worked out on the CPU
        try:
            session = onnxruntime.InferenceSession(self._graph, options, providers=[self._provider])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(self._path, f"{NO_MODEL} ({error})") from error
        if self._provider not in session.get_providers():  # it falls back to the CPU, with only a line in its log
            raise UsageError(
                "CUDA could not be started. Check the driver, and the libraries that onnxruntime-gpu needs"
            )
        return session

    def _outputs(self, batch: np.ndarray) -> list[np.ndarray]:
        options = None
        if batch.size > LARGE_INPUT:  # or the memory for a rare, large input would be kept
            options = onnxruntime.RunOptions()
            options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
        return self._session.run(None, {"images": batch}, options)

    @cached_property
    def _takes(self) -> tuple[bool, bool]:
        """Whether the graph takes several pictures at once, and whether it takes grey ones."""
        pictures, _, _, channels = self._session.get_inputs()[0].shape
        return pictures != 1, channels != 3

    def __call__(self, image: np.ndarray) -> list[np.ndarray]:
        """The outputs for one grey or RGB picture."""
        image = image if self._takes[1] else to_rgb(image)
        batch = image[None, ..., None] if image.ndim == 2 else image[None]
        return [output[0] for output in self._run(batch)]

    def each(self, images: list[np.ndarray]) -> list[list[np.ndarray]]:
        """The same for several pictures, in one call if they are of one shape."""
        if len(images) < 2 or not all(self._takes) or len({image.shape for image in images}) > 1:
            return [self(image) for image in images]
        batch = np.array(images).reshape(len(images), *images[0].shape[:2], -1)
        return [list(outputs) for outputs in zip(*self._run(batch), strict=True)]

    def as_baseline(self) -> BaselineSegmenter:
        try:
            kind, output = self.manifest["input"], self.manifest["output"]
            framing = Framing(kind, **self.manifest[kind])
        except (KeyError, TypeError) as error:
            raise InputError(self._path.with_suffix(".json"), f"does not describe an outliner ({error})") from error
        if output == "softmax":
            return BaselineSegmenter(framing, lambda image: nested(self(image)[0]))
        return BaselineSegmenter(framing, lambda image: self(image)[0])


@dataclass(frozen=True)
class Model:
    name: str
    sha256: dict[str, str]  # by role
    locator: Network
    segmenter: Network
    refiner: Network | None
    baseline: BaselineSegmenter | None
    batch_size: int = 1

    @cached_property
    def calibration(self) -> dict[str, tuple[float, ...]]:
        """The logistic weights that turn these networks' outputs into probabilities, by what each judges."""
        manifests = (network.manifest for network in (self.segmenter, self.refiner) if network)
        return {name: tuple(own) for manifest in manifests for name, own in manifest["calibration"].items()}


def load_model(model: str | PathLike[str] | None = None, threads: int = 1, device: Device = "cpu") -> Model:
    """`model` is a shipped model's name, or a folder from `eyeseg train`."""
    if threads < 1:
        raise ValueError(f"threads must be 1 or more, not {threads}")
    if device not in PROVIDERS:
        raise ValueError(f"device must be 'cpu' or 'cuda', not {device!r}")
    if device == "cuda" and PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise UsageError(
            "this ONNX Runtime has no CUDA provider. "
            "Run: pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'"
        )
    name = "default" if model is None else model
    networks = {role: load_network(path, threads, device) for role, path in network_files(name).items()}
    baseline = networks["outliner"].as_baseline() if "outliner" in networks else None
    hashes = {role: network.sha256 for role, network in networks.items()}
    locator, segmenter, refiner = networks["locator"], networks["segmenter"], networks.get("refiner")
    return Model(str(name), hashes, locator, segmenter, refiner, baseline, BATCH_SIZES[device])


def model_folder(model: str | PathLike[str]) -> Path:
    """A user's own model in a folder named minenet or scn comes before the shipped one."""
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


def load_network(path: Path, threads: int, device: Device = "cpu") -> Network:
    return _network(path, threads, device, 0 if path in DEFAULT_FILES.values() else path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _network(path: Path, threads: int, device: Device, modified_ns: int) -> Network:
    """`modified_ns` is only part of the cache's key, so that a model that was trained again is loaded again."""
    return Network(path, threads, device)
