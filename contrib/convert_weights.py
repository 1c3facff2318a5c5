#!/usr/bin/env python3
"""Converts a Detectron2 .pkl or a PyTorch .pth checkpoint to safetensors, for dlbench --weights.

Only tensors and arrays are unpickled, unless --trust lets the file run its own code.
"""

import argparse
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

WRAPPERS = ("model", "state_dict", "best_model_state_dict", "model_state_dict")
ARRAY_PARTS = {"ndarray", "dtype", "_reconstruct", "scalar", "_frombuffer"}
# torchvision 0.13 wrapped RetinaNet's convolutions; dlbench has MLPerf's older names.
NEWER_BLOCK = re.compile(r"(fpn\.(?:inner|layer)_blocks\.\d+)\.0\.")
NEWER_TOWER = re.compile(r"(_head\.conv\.)(\d+)\.0\.")


class ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        of_arrays = module.partition(".")[0] == "numpy" and name in ARRAY_PARTS
        if of_arrays or (module, name) in {("collections", "OrderedDict"), ("_codecs", "encode")}:
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it wants to run {module}.{name}")


def load(path: Path, trust: bool) -> object:
    if path.suffix != ".pkl":
        return torch.load(path, map_location="cpu", weights_only=not trust)
    with path.open("rb") as file:
        return (pickle.Unpickler if trust else ArraysOnly)(file, encoding="latin1").load()


def usual_name(name: str) -> str:
    name = NEWER_BLOCK.sub(r"\1.", name.removeprefix("module."))
    return NEWER_TOWER.sub(lambda found: f"{found[1]}{2 * int(found[2])}.", name)


def tensors_of(checkpoint: object) -> dict[str, Any]:
    if isinstance(checkpoint, torch.nn.Module):
        checkpoint = checkpoint.state_dict()
    if not isinstance(checkpoint, dict):
        return {}
    for key in WRAPPERS:
        if key in checkpoint:
            return tensors_of(checkpoint[key])
    arrays = {k: v for k, v in checkpoint.items() if isinstance(v, np.ndarray | torch.Tensor)}
    tensors = {usual_name(k): torch.as_tensor(v).clone().contiguous() for k, v in arrays.items()}
    return {k: v.float() if v.dtype == torch.float64 else v for k, v in tensors.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("output", type=Path, help="such as model.safetensors")
    parser.add_argument("--trust", action="store_true", help="for a whole pickled model")
    arguments = parser.parse_args()
    if arguments.output.exists():
        parser.error(f"{arguments.output} exists; remove it or name another file")
    try:
        tensors = tensors_of(load(arguments.checkpoint, arguments.trust))
    except pickle.UnpicklingError as error:
        cause = str(error).splitlines()[0]
        parser.error(f"{arguments.checkpoint}: {cause}; if you trust the file, add --trust")
    except (OSError, EOFError, RuntimeError, ImportError) as error:
        parser.error(f"{arguments.checkpoint}: {error}")
    if not tensors:
        parser.error(f"{arguments.checkpoint} holds no tensors, nor any of the keys {WRAPPERS}")
    save_file(tensors, arguments.output, {"format": "pt"})
    print(f"{arguments.output}: {len(tensors)} tensors")


if __name__ == "__main__":
    main()
