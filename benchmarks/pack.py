"""Copies a trained model into the package, small enough that all shipped weights stay under 12 MB.

    python benchmarks/pack.py MODEL src/eyeseg/weights/NAME

The kernels to train on from are stored in 16 bits. With `--eight-bit`, those of an outliner's graph are stored in 8
bits. The runtime widens them when it loads the graph, so it still computes in 32.
"""

import argparse
import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array
from safetensors.numpy import load_file, save_file

from eyeseg.lab.datasets.collection import SEEN_FILE


def store_in_eight_bits(graph: onnx.GraphProto) -> None:
    for stored in [one for one in graph.initializer if len(one.dims) == 4 and one.data_type == onnx.TensorProto.FLOAT]:
        name, kernels = stored.name, to_array(stored)
        step = np.abs(kernels).max((1, 2, 3), keepdims=True).clip(1e-12) / 127
        stored.CopyFrom(from_array((kernels / step).round().astype(np.int8), f"{name}.levels"))
        graph.initializer.append(from_array(step, f"{name}.step"))
        graph.node.insert(0, make_node("Mul", [f"{name}.wide", f"{name}.step"], [name]))
        graph.node.insert(0, make_node("Cast", [f"{name}.levels"], [f"{name}.wide"], to=onnx.TensorProto.FLOAT))


def pack(model: Path, out: Path, eight_bit: bool) -> None:
    out.mkdir(exist_ok=True)
    shutil.copyfile(model / SEEN_FILE, out / SEEN_FILE)
    for source in model.glob("*.onnx"):
        network, target = onnx.load(source), out / source.name
        if eight_bit:
            store_in_eight_bits(network.graph)
        onnx.save(network, target)
        manifest = json.loads(source.with_suffix(".json").read_bytes())
        manifest["sha256"] = hashlib.sha256(target.read_bytes()).hexdigest()
        target.with_suffix(".json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        weights = load_file(source.with_suffix(".safetensors"))
        halved = {name: value.astype(np.float16) if value.ndim > 1 else value for name, value in weights.items()}
        save_file(halved, target.with_suffix(".safetensors"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--eight-bit", action="store_true")
    args = parser.parse_args()
    pack(args.model, args.out, args.eight_bit)
