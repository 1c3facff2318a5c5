"""The peers, each in FP32 with its own optimisations on. Each gives a call that runs a core once
and returns its first output."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnxruntime
import openvino
import torch
from cores import Core
from onnxruntime.transformers import optimizer

Call = Callable[[], Any]


def export(core: Core, folder: Path) -> Path:
    path = folder / "model.onnx"
    names = [f"input_{i}" for i in range(len(core.arguments))]
    torch.onnx.export(
        core.module.eval(),
        core.arguments,
        str(path),
        input_names=names,
        opset_version=17,
        dynamo=False,
    )
    return path


def fuse_transformer(path: Path, config: dict[str, Any]) -> Path:
    model = optimizer.optimize_model(
        str(path), "bert", config["num_attention_heads"], config["hidden_size"], opt_level=0
    )
    fused = path.with_name("transformer.onnx")
    model.save_model_to_file(str(fused))
    return fused


def feed_of(core: Core, names: list[str]) -> dict[str, Any]:
    return {name: core.arguments[int(name.removeprefix("input_"))].numpy() for name in names}


def onnx_runtime(core: Core, path: Path, cpus: list[int]) -> Call:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(cpus)
    options.log_severity_level = 3
    if len(cpus) > 1:  # it numbers CPUs from 1, and the caller is its first thread
        others = ";".join(str(cpu + 1) for cpu in cpus[1:])
        options.add_session_config_entry("session.intra_op_thread_affinities", others)
    session = onnxruntime.InferenceSession(path, options)
    feed = feed_of(core, [given.name for given in session.get_inputs()])
    return lambda: session.run(None, feed)[0]


def open_vino(core: Core, path: Path, cpus: list[int]) -> Call:
    settings = {
        "INFERENCE_NUM_THREADS": len(cpus),
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": True,
    }
    model = openvino.Core().compile_model(path, "CPU", settings)
    request, feed = (
        model.create_infer_request(),
        feed_of(core, [given.any_name for given in model.inputs]),
    )
    return lambda: request.infer(feed, share_inputs=True, share_outputs=True)[0]


def pytorch(core: Core, frozen: bool) -> Call:
    """Eager, or traced and frozen with weights packed for oneDNN."""
    module = core.module.eval()
    if frozen:
        module = torch.jit.optimize_for_inference(
            torch.jit.trace(module, core.arguments, check_trace=False, strict=False)
        )

    def call() -> object:
        output = module(*core.arguments)
        return (output if isinstance(output, torch.Tensor) else output[0]).numpy()

    return call
